/* metadata.h: the members of a trace's "metadata" object become `json_metadata.KEY` rows. */
#pragma once

#include "core/import/json/scan.h"
#include "core/track/trackers.h"

/* `object` starts with its opening brace. If it is faulty, the members before the fault are kept.
 */
void tsp_json_add_metadata(tsp_trackers *trackers, tsp_json_scanner *scanner, tsp_str object);
