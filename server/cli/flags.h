/* flags.h: every flag, declared once for the parser and the help. */
#pragma once

#include "server/cli/command.h"

typedef enum tsp_flag_group {
  TSP_FLAGS_QUERY = 1 << 0,
  TSP_FLAGS_OUTPUT = 1 << 1,
  TSP_FLAGS_SERVER = 1 << 2,
  TSP_FLAGS_EXPORT = 1 << 3,
  TSP_FLAGS_COMMON = 1 << 4,
  TSP_FLAGS_SYMBOLS = 1 << 5,
  TSP_FLAGS_CAPTURES = 1 << 6,
} tsp_flag_group;

typedef struct tsp_flag {
  int id;
  const char *letters; /* Its short forms. */
  const char *name;
  const char *alias; /* Its name in a subcommand, if that differs. Either works anywhere. */
  const char *value; /* What the help calls its value. NULL if it takes none. */
  tsp_flag_group group;
  const char *help;
} tsp_flag;

extern const tsp_flag tsp_flags[];
extern const size_t tsp_flag_count;

/* Sets in `command` what the flags say, and moves the other arguments, in order, to `argv[1]`
 * and on. Call it once, under a guard. */
tsp_status tsp_flags_parse(tsp_memory *memory, int argc, char **argv, tsp_command *command,
                           size_t *operand_count, tsp_error *err);
