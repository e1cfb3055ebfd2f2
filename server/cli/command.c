/* command.c: reads the subcommand and its operands, and checks that the whole makes sense. */
#include "server/cli/command.h"

#include <stdio.h>

#include "core/input/folder.h"
#include "server/cli/flags.h"
#include "server/cli/terminal.h"

enum { DEFAULT_PORT = 9001, DEFAULT_TEXT_WIDTH = 60 };

/* The arguments that are not flags and have not been taken yet. */
typedef struct operands {
  char **next;
  size_t count;
} operands;

static const char *take(operands *rest) {
  if (rest->count == 0) return NULL;
  rest->count--;
  return *rest->next++;
}

static bool is(const char *text, const char *word) {
  return text && strcmp(text, word) == 0;
}

static void take_traces(tsp_command *command, operands *rest) {
  command->serve.traces = (tsp_trace_paths){(const char *const *)rest->next, rest->count};
  rest->count = 0;
}

static bool reads_standard_input(const tsp_command *command) {
  for (size_t i = 0; i < command->serve.traces.count; i++)
    if (is(command->serve.traces.items[i], "-")) return true;
  return false;
}

static tsp_status read_query(tsp_command *command, operands *rest, tsp_error *err) {
  tsp_path_facts facts;
  bool ends_with_sql = !command->sql && !command->sql_path && rest->count > 1 &&
                       tsp_path_examine(rest->next[rest->count - 1], &facts, err) != TSP_OK;
  if (ends_with_sql) command->sql = rest->next[--rest->count];
  take_traces(command, rest);
  if (command->sql || command->sql_path || !command->serve.traces.count) return TSP_OK;
  if (tsp_is_terminal(stdin))
    return tsp_fail(err, TSP_BAD_INPUT, "query needs SQL: an argument, -f FILE, or a pipe");
  command->sql_path = "-";
  return TSP_OK;
}

static tsp_status read_interactive(tsp_command *command, operands *rest, tsp_error *err) {
  (void)err;
  command->interactive = true;
  take_traces(command, rest);
  return TSP_OK;
}

static tsp_status read_server(tsp_command *command, operands *rest, tsp_error *err) {
  const char *mode = take(rest);
  if (is(mode, "unix") || is(mode, "kill"))
    return tsp_fail(err, TSP_UNSUPPORTED, "Perfetto's `server %s` is not supported", mode);
  if (!is(mode, "http") && !is(mode, "stdio"))
    return tsp_fail(err, TSP_BAD_INPUT, "server needs a mode: http or stdio");
  command->action = is(mode, "http") ? TSP_ACTION_SERVE_HTTP : TSP_ACTION_SERVE_STDIO;
  take_traces(command, rest);
  return TSP_OK;
}

static tsp_status read_export(tsp_command *command, operands *rest, tsp_error *err) {
  const char *format = take(rest);
  if (is(format, "arrow_tar") || is(format, "perfetto"))
    return tsp_fail(err, TSP_UNSUPPORTED, "Perfetto's `export %s` is not supported", format);
  if (is(format, "pprof"))
    command->profile_format = TSP_PROFILE_PPROF;
  else if (is(format, "collapsed"))
    command->profile_format = TSP_PROFILE_COLLAPSED;
  else if (!is(format, "sqlite"))
    return tsp_fail(err, TSP_BAD_INPUT, "export needs a format: sqlite, pprof or collapsed");
  if (!command->export_path) return tsp_fail(err, TSP_BAD_INPUT, "export needs -o FILE");
  take_traces(command, rest);
  return TSP_OK;
}

static tsp_status read_help(tsp_command *command, operands *rest, tsp_error *err) {
  (void)err;
  command->action = TSP_ACTION_HELP;
  command->name = take(rest);
  return TSP_OK;
}

static tsp_status read_lacking(tsp_command *command, operands *rest, tsp_error *err) {
  (void)rest;
  return tsp_fail(err, TSP_UNSUPPORTED, "Perfetto's command `%s` is not supported", command->name);
}

typedef struct subcommand {
  const char *name;
  tsp_status (*read)(tsp_command *command, operands *rest, tsp_error *err);
} subcommand;

static const subcommand *take_subcommand(operands *rest) {
  static const subcommand all[] = {
      {"query", read_query},    {"interactive", read_interactive},
      {"server", read_server},  {"export", read_export},
      {"help", read_help},      {"convert", read_lacking},
      {"bundle", read_lacking}, {"summarize", read_lacking},
      {"util", read_lacking},   {"metrics", read_lacking},
  };
  for (size_t i = 0; rest->count && i < TSP_COUNT_OF(all); i++) {
    if (!is(*rest->next, all[i].name)) continue;
    take(rest);
    return &all[i];
  }
  return NULL;
}

static tsp_status check_server(const tsp_command *command, tsp_error *err) {
  if (command->sql || command->sql_path || command->export_path)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "a server takes queries from its clients, not -q, -Q or -e");
  if (command->action == TSP_ACTION_SERVE_STDIO && reads_standard_input(command))
    return tsp_fail(err, TSP_BAD_INPUT, "standard input cannot carry both the trace and requests");
  return TSP_OK;
}

static tsp_status check_shell(const tsp_command *command, tsp_error *err) {
  if (!command->serve.traces.count) return tsp_fail(err, TSP_BAD_INPUT, "no trace was given");
  if (reads_standard_input(command) && (is(command->sql_path, "-") || command->interactive))
    return tsp_fail(err, TSP_BAD_INPUT,
                    "standard input cannot carry both the trace and SQL: use -Q or -q FILE");
  return TSP_OK;
}

tsp_status tsp_command_parse(tsp_memory *memory, int argc, char **argv, tsp_command *command,
                             tsp_error *err) {
  command->serve.port = DEFAULT_PORT;
  command->print.text_width = DEFAULT_TEXT_WIDTH;
  operands rest = {.next = argv + 1};
  TSP_TRY(tsp_flags_parse(memory, argc, argv, command, &rest.count, err));

  const subcommand *chosen = command->has_only_paths ? NULL : take_subcommand(&rest);
  if (chosen) command->name = chosen->name;
  if (command->action == TSP_ACTION_HELP || command->action == TSP_ACTION_VERSION) return TSP_OK;
  if (chosen)
    TSP_TRY(chosen->read(command, &rest, err));
  else
    take_traces(command, &rest);
  if (rest.count) return tsp_fail(err, TSP_BAD_INPUT, "unexpected argument '%s'", *rest.next);

  if (command->action == TSP_ACTION_HELP) return TSP_OK;
  if (command->export_event && !command->profile_format)
    return tsp_fail(err, TSP_BAD_INPUT, "--event is for `export pprof` and `export collapsed`");
  if (command->action != TSP_ACTION_SHELL) return check_server(command, err);
  if (!command->sql && !command->sql_path && !command->export_path) command->interactive = true;
  return check_shell(command, err);
}
