/* help.h: what --help and --version print, on standard output. */
#pragma once

#include "core/base/status.h"

/* `command` is a subcommand's name, or NULL for the whole program. */
tsp_status tsp_print_help(const char *command, tsp_error *err);

void tsp_print_version(void);
