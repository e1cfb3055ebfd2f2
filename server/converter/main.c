/* main.c: perf_to_profile, the program that pprof runs on a perf.data. It is
 * `trace_processor export pprof` under the name and with the flags that pprof expects. */
#include <stdio.h>
#include <unistd.h>

#include "server/cli/command.h"
#include "server/cli/flags.h"
#include "server/cli/program.h"

static const char usage[] =
    "Usage: perf_to_profile [FLAGS] IN OUT\n"
    "       perf_to_profile [FLAGS] -i IN -o OUT\n\n"
    "Converts a perf.data to a pprof profile with function names. pprof runs it from PATH.\n\n"
    "  -f    Overwrite OUT if it exists.\n"
    "  -j    No effect: JIT mappings are always accepted.\n\n"
    "The long flags of `trace_processor help export`, such as --sysroot, work here too.";

/* Takes the short flags, whose letters mean other things to trace_processor, and leaves the rest
 * for its parser. Returns the new count of arguments. */
static int take_short_flags(int argc, char **argv, bool *may_overwrite) {
  int kept = 1;
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "-f") == 0)
      *may_overwrite = true;
    else if (strcmp(argv[i], "-i") != 0 && strcmp(argv[i], "-j") != 0)
      argv[kept++] = argv[i];
  }
  return kept;
}

static tsp_status read_command(tsp_memory *memory, int argc, char **argv, tsp_command *command,
                               tsp_error *err) {
  bool may_overwrite = false;
  size_t count = 0;
  argc = take_short_flags(argc, argv, &may_overwrite);
  TSP_TRY(tsp_flags_parse(memory, argc, argv, command, &count, err));
  if (command->action == TSP_ACTION_HELP || command->action == TSP_ACTION_VERSION) return TSP_OK;
  if (count != (command->export_path ? 1 : 2) || command->action != TSP_ACTION_SHELL)
    return tsp_fail(err, TSP_BAD_INPUT, "give one input and one output");
  command->serve.traces = (tsp_trace_paths){(const char *const *)argv + 1, 1};
  if (!command->export_path) command->export_path = argv[2];
  command->profile_format = TSP_PROFILE_CONVERTED;
  if (!may_overwrite && access(command->export_path, F_OK) == 0)
    return tsp_fail(err, TSP_BAD_INPUT, "'%s' exists: -f overwrites it", command->export_path);
  return TSP_OK;
}

static tsp_status print_usage(const char *command, tsp_error *err) {
  (void)command, (void)err;
  puts(usage);
  return TSP_OK;
}

int main(int argc, char **argv) {
  static const tsp_program program = {"perf_to_profile", read_command, print_usage};
  return tsp_program_run(&program, argc, argv);
}
