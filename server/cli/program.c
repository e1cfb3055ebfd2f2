#include "server/cli/program.h"

#include <stdlib.h>

#include "core/base/system.h"
#include "server/cli/help.h"
#include "server/cli/progress.h"
#include "server/cli/shell.h"
#include "server/cli/terminal.h"

typedef struct invocation {
  const tsp_program *program;
  tsp_memory *memory;
  int argc;
  char **argv;
} invocation;

static tsp_status run(void *context, tsp_error *err) {
  const invocation *self = context;
  tsp_command command = {0};
  tsp_status status = self->program->parse(self->memory, self->argc, self->argv, &command, err);
  if (status != TSP_OK)
    return tsp_fail(err, status, "%s\nSee %s --help.", err->message, self->program->name);

  tsp_progress_watch(&command.serve);
  switch (command.action) {
    case TSP_ACTION_SHELL: return tsp_shell_run(self->memory, &command, err);
    case TSP_ACTION_SERVE_HTTP: return tsp_serve_http(&command.serve, err);
    case TSP_ACTION_SERVE_STDIO: return tsp_serve_stdio(&command.serve, err);
    case TSP_ACTION_HELP: return self->program->print_help(command.name, err);
    case TSP_ACTION_VERSION: tsp_print_version(); break;
  }
  return TSP_OK;
}

int tsp_program_run(const tsp_program *program, int argc, char **argv) {
  tsp_prepare_standard_streams();
  tsp_error err;
  invocation self = {program, tsp_memory_new(), argc, argv};
  tsp_status status = self.memory ? tsp_guard(run, &self, &err) : tsp_fail_no_memory(&err);
  tsp_memory_free(self.memory);
  if (status == TSP_OK) return EXIT_SUCCESS;
  tsp_progress_erase();
  tsp_say("error: ", err.message);
  return EXIT_FAILURE;
}
