/* shell.h: the command line without a server: load, run SQL, export, prompt. */
#pragma once

#include "server/cli/command.h"

tsp_status tsp_shell_run(tsp_memory *memory, const tsp_command *command, tsp_error *err);
