/* command.h: what a command line asks for. Perfetto's two forms, flags alone and a subcommand with
 * flags, are read into the same struct. */
#pragma once

#include "core/base/array.h"
#include "core/export/profile_file.h"
#include "server/cli/print/printer.h"
#include "server/serve.h"

typedef enum tsp_action {
  TSP_ACTION_SHELL, /* Loads the trace, then runs SQL, exports and prompts, as far as asked to. */
  TSP_ACTION_SERVE_HTTP,
  TSP_ACTION_SERVE_STDIO,
  TSP_ACTION_HELP,
  TSP_ACTION_VERSION,
} tsp_action;

/* Text is borrowed from the arguments, and NULL when it was not given. */
typedef struct tsp_command {
  tsp_action action;
  const char *name;        /* The subcommand, or the one that help is wanted for. */
  tsp_serve_options serve; /* The shell takes its trace, load and session options from here too. */
  const char *sql, *sql_path;
  const char *export_path, *export_event;
  tsp_profile_format profile_format; /* TSP_PROFILE_NONE exports a SQLite database. */
  const char *timings_path;
  bool interactive;
  bool has_only_paths; /* "--" came before any operand, so none is a command. */
  tsp_print_options print;
  TSP_ARRAY(const char *) origins;           /* What `serve.origins` points to. */
  TSP_ARRAY(tsp_clock_offset) clock_offsets; /* The same for `serve.load.clock_offsets`. */
  tsp_packages *packages;                    /* The same for `serve.session.packages`. */
} tsp_command;

/* Call it once, under a guard. `command` must be zeroed. */
tsp_status tsp_command_parse(tsp_memory *memory, int argc, char **argv, tsp_command *command,
                             tsp_error *err);
