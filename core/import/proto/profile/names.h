/* names.h: gives frames the symbols and the original Java names that other packets carry, when the
 * load ends. What is still unnamed then is sought in this machine's files. */
#pragma once

#include "core/import/format.h"

/* For the ordered step. The mapping must have a build id, so that no wrong file is used. */
void tsp_seek_names_locally(const tsp_import *import, tsp_row mapping);
