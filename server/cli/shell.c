#include "server/cli/shell.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <uv.h>

#include "core/export/sqlite_file.h"
#include "server/cli/prompt/prompt.h"
#include "server/cli/script.h"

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
  tsp_status status = tsp_loader_append_file(loader, options->trace_path, err);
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

/* Everything between the load and the prompt. */
static tsp_status run_batch(const tsp_command *command, tsp_session *session, tsp_str script,
                            uint64_t load_ns, tsp_error *err) {
  uint64_t start = uv_hrtime();
  uint64_t row_count = 0;
  if (script.data) TSP_TRY(tsp_script_run(session, script, &command->print, &row_count, err));
  if (command->timings_path)
    TSP_TRY(write_timings(command->timings_path, load_ns, uv_hrtime() - start, err));
  return command->export_path ? tsp_export_sqlite_file(session, command->export_path, err) : TSP_OK;
}

tsp_status tsp_shell_run(tsp_memory *memory, const tsp_command *command, tsp_error *err) {
  /* What can be refused is refused before the load, which may be long. */
  tsp_str script = {0};
  TSP_TRY(read_script(memory, command, &script, err));
  if (command->export_path) TSP_TRY(tsp_check_sqlite_target(command->export_path, err));

  uint64_t start = uv_hrtime();
  tsp_workspace work = {.session_options = command->serve.session, .print = command->print};
  TSP_TRY(load(&command->serve, &work.trace, err));
  tsp_status status = tsp_session_new(work.trace, &work.session_options, &work.session, err);
  if (status == TSP_OK) status = run_batch(command, work.session, script, uv_hrtime() - start, err);
  if (status == TSP_OK && command->interactive) status = tsp_prompt_run(&work, err);
  tsp_session_free(work.session);
  tsp_trace_release(work.trace);
  return status;
}
