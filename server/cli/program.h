/* program.h: reads a command line and does what that asks: all of main() for both programs. */
#pragma once

#include "server/cli/command.h"

typedef struct tsp_program {
  const char *name;
  /* As tsp_command_parse() and tsp_print_help(). */
  tsp_status (*parse)(tsp_memory *memory, int argc, char **argv, tsp_command *command,
                      tsp_error *err);
  tsp_status (*print_help)(const char *command, tsp_error *err);
} tsp_program;

/* Returns the exit code. */
int tsp_program_run(const tsp_program *program, int argc, char **argv);
