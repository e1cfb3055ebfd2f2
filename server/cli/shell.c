#include "server/cli/shell.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <uv.h>

#include "core/base/files.h"
#include "core/export/sqlite_file.h"
#include "server/cli/prompt/prompt.h"
#include "server/cli/script.h"
#include "server/cli/terminal.h"

/* Leaves `script->data` NULL if the command has no SQL. */
static tsp_status read_script(tsp_memory *memory, const tsp_command *command, tsp_str *script,
                              tsp_error *err) {
  if (command->sql) *script = tsp_str_of(command->sql);
  if (command->sql_path) {
    tsp_buffer text = {.memory = memory};
    TSP_TRY(tsp_script_read(command->sql_path, &text, err));
    *script = tsp_buffer_str(&text);
  }
  if (script->data && !tsp_script_has_statement(*script, 0))
    return tsp_fail(err, TSP_BAD_INPUT, "the SQL has no statement to run");
  return TSP_OK;
}

static tsp_status load(const tsp_serve_options *options, tsp_trace **trace, tsp_error *err) {
  tsp_loader *loader = NULL;
  TSP_TRY(tsp_loader_new(&options->load, &loader, err));
  tsp_status status = tsp_loader_read(loader, options->traces, err);
  if (status == TSP_OK) status = tsp_loader_finish(loader, trace, err);
  tsp_loader_free(loader);
  if (status == TSP_OK) options->on_loaded(options->loaded_context, *trace);
  return status;
}

static tsp_status write_timings(const char *path, uint64_t load_ns, uint64_t query_ns,
                                tsp_error *err) {
  FILE *file = fopen(path, "w");
  if (file) (void)fprintf(file, "%" PRIu64 ",%" PRIu64, load_ns, query_ns);
  if (!file || fclose(file) != 0)
    return tsp_fail(err, TSP_IO_ERROR, "cannot write '%s': %s", path, strerror(errno));
  return TSP_OK;
}

static bool is_same_file(const char *a, const char *b) {
  uv_stat_t first;
  uv_stat_t second;
  return tsp_file_stat(a, &first) == 0 && tsp_file_stat(b, &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static tsp_status check_export(const tsp_command *command, tsp_error *err) {
  const char *path = command->export_path;
  if (!command->profile_format) return tsp_check_sqlite_target(path, err);
  for (size_t i = 0; i < command->serve.traces.count; i++)
    if (is_same_file(path, command->serve.traces.items[i]))
      return tsp_fail(err, TSP_BAD_INPUT, "cannot export to '%s': it is the trace", path);
  if (command->profile_format != TSP_PROFILE_COLLAPSED && strcmp(path, "-") == 0 &&
      tsp_is_terminal(stdout))
    return tsp_fail(err, TSP_BAD_INPUT, "a pprof profile is not text: send it to a file or a pipe");
  return TSP_OK;
}

static tsp_status export(tsp_memory *memory, const tsp_command *command, const tsp_workspace *work,
                         tsp_error *err) {
  if (!command->profile_format)
    return tsp_export_sqlite_file(work->session, command->export_path, err);
  tsp_profile_request request = {command->profile_format, command->export_path,
                                 command->export_event};
  tsp_error note;
  TSP_TRY(tsp_export_profile(work->trace, &request, memory, &note, err));
  if (*note.message) tsp_say("", note.message);
  return TSP_OK;
}

/* Everything between the load and the export. */
static tsp_status run_batch(const tsp_command *command, tsp_session *session, tsp_str script,
                            uint64_t load_ns, tsp_error *err) {
  uint64_t start = uv_hrtime();
  uint64_t row_count = 0;
  if (script.data) TSP_TRY(tsp_script_run(session, script, &command->print, &row_count, err));
  if (command->timings_path)
    TSP_TRY(write_timings(command->timings_path, load_ns, uv_hrtime() - start, err));
  return TSP_OK;
}

tsp_status tsp_shell_run(tsp_memory *memory, const tsp_command *command, tsp_error *err) {
  /* What can be refused is refused before the load, which may be long. */
  tsp_str script = {0};
  TSP_TRY(read_script(memory, command, &script, err));
  if (command->export_path) TSP_TRY(check_export(command, err));

  uint64_t start = uv_hrtime();
  tsp_workspace work = {.session_options = command->serve.session, .print = command->print};
  TSP_TRY(load(&command->serve, &work.trace, err));
  tsp_status status = tsp_session_new(work.trace, &work.session_options, &work.session, err);
  if (status == TSP_OK) status = run_batch(command, work.session, script, uv_hrtime() - start, err);
  if (status == TSP_OK && command->export_path) status = export(memory, command, &work, err);
  if (status == TSP_OK && command->interactive) status = tsp_prompt_run(&work, err);
  tsp_session_free(work.session);
  tsp_trace_release(work.trace);
  return status;
}
