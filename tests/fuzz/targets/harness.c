#include "tests/fuzz/targets/harness.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/input/folder.h"

enum { MOST_TICKS = 20, MOST_ROWS = 5000, MOST_VALUE_BYTES = 1 << 18 };

static volatile size_t checksum;

const char *tsp_fuzz_write(tsp_memory *memory, const char *folder, const char *name,
                           tsp_str bytes) {
  const char *path = tsp_path_join(memory, folder, name);
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file) != 0) abort();
  return path;
}

tsp_str tsp_fuzz_read(tsp_memory *memory, const char *path) {
  tsp_error err;
  tsp_path_facts facts;
  FILE *file = fopen(path, "rb");
  if (!file || tsp_path_examine(path, &facts, &err) != TSP_OK) abort();
  char *bytes = tsp_alloc(memory, facts.size);
  if (fread(bytes, 1, facts.size, file) != facts.size || fclose(file) != 0) abort();
  return (tsp_str){bytes, facts.size};
}

tsp_trace *tsp_fuzz_load(const tsp_load_options *options, tsp_trace_paths paths, tsp_str bytes) {
  tsp_error err;
  tsp_loader *loader = NULL;
  tsp_trace *trace = NULL;
  if (tsp_loader_new(options, &loader, &err) != TSP_OK) abort();
  tsp_status status =
      paths.count ? tsp_loader_read(loader, paths, &err) : tsp_loader_append(loader, bytes, &err);
  if (status == TSP_OK) status = tsp_loader_finish(loader, &trace, &err);
  /* No input here is large enough to need more memory than there is. */
  if (status == TSP_NO_MEMORY || (status != TSP_OK && !*err.message)) abort();
  tsp_loader_free(loader);
  return trace;
}

void tsp_fuzz_touch(tsp_str bytes) {
  static char copy[4096];
  for (size_t at = 0; at < bytes.size; at += sizeof copy)
    memcpy(copy, bytes.data + at, TSP_MIN(sizeof copy, bytes.size - at));
  checksum += (size_t)copy[0];
}

static void touch_cell(const tsp_trace *trace, bool is_string, tsp_cell cell) {
  if (is_string) tsp_fuzz_touch(tsp_pool_text(&trace->strings, tsp_cell_string(cell)));
}

void tsp_fuzz_read_tables(const tsp_trace *trace) {
  if (!trace) return;
  for (const tsp_table *table = trace->tables; table < trace->tables + TSP_TABLE_COUNT; table++)
    for (size_t c = 0; c < table->def->column_count; c++)
      for (tsp_row row = 0; row < table->row_count; row++)
        touch_cell(trace, table->columns[c].type == TSP_STRING,
                   tsp_column_get(&table->columns[c], row));
  for (uint32_t set = 0; set < tsp_args_set_count(&trace->args); set++) {
    tsp_arg_reader reader = tsp_args_read(&trace->args, set);
    for (tsp_arg arg; tsp_args_next(&reader, &arg);) {
      touch_cell(trace, true, arg.name.flat_key);
      touch_cell(trace, true, arg.name.key);
      touch_cell(trace, arg.type == TSP_ARG_STRING || arg.type == TSP_ARG_JSON, arg.value);
    }
  }
  tsp_fuzz_touch(tsp_str_of(trace->problems));
}

typedef struct impatient_sink {
  tsp_sink base;
  size_t column_count, rows, ticks;
} impatient_sink;

static tsp_status begin(tsp_sink *sink, const tsp_result_header *header, tsp_error *err) {
  (void)err;
  TSP_CONTAINER_OF(sink, impatient_sink, base)->column_count = header->column_count;
  tsp_fuzz_touch(header->sql);
  for (size_t c = 0; c < header->column_count; c++)
    tsp_fuzz_touch(tsp_str_of(header->column_names[c]));
  return TSP_OK;
}

static tsp_status rows(tsp_sink *sink, const tsp_vector *columns, size_t count, tsp_error *err) {
  impatient_sink *self = TSP_CONTAINER_OF(sink, impatient_sink, base);
  for (size_t c = 0; c < self->column_count; c++) {
    for (size_t row = 0; row < count; row++) {
      tsp_value value = tsp_vector_get(&columns[c], row);
      if (value.type == TSP_VALUE_TEXT || value.type == TSP_VALUE_BLOB) tsp_fuzz_touch(value.bytes);
    }
  }
  self->rows += count;
  return self->rows < MOST_ROWS ? TSP_OK : tsp_fail(err, TSP_CANCELLED, "enough rows");
}

static tsp_status tick(tsp_sink *sink, tsp_error *err) {
  impatient_sink *self = TSP_CONTAINER_OF(sink, impatient_sink, base);
  return ++self->ticks < MOST_TICKS ? TSP_OK : tsp_fail(err, TSP_CANCELLED, "enough time");
}

bool tsp_fuzz_run_statement(tsp_session *session, tsp_str script, size_t *offset) {
  tsp_error err;
  impatient_sink sink = {.base = {begin, rows, tick}};
  return tsp_session_run(session, script, offset, &sink.base, &err) == TSP_OK;
}

void tsp_fuzz_run_script(tsp_trace *trace, const tsp_session_options *options, tsp_str script) {
  tsp_error err;
  tsp_session *session = NULL;
  if (tsp_session_new(trace, options, &session, &err) != TSP_OK) abort();
  for (size_t at = 0; tsp_script_has_statement(script, at);)
    tsp_fuzz_run_statement(session, script, &at);
  tsp_session_free(session);
}

void tsp_fuzz_query_tables(tsp_trace *trace) {
  static const char script[] =
      "SELECT * FROM args;"
      "SELECT * FROM track;"
      "SELECT to_ftrace(id) FROM ftrace_event;"
      "SELECT abs_time_str(ts), to_timecode(ts), to_monotonic(ts), trace_dur() FROM slice;"
      "SELECT a.id FROM slice s, ancestor_slice(s.id) a;"
      "SELECT d.id FROM slice s, descendant_slice(s.id) d;"
      "SELECT f.id FROM flow, following_flow(flow.slice_out) f;"
      "SELECT f.id FROM flow, preceding_flow(flow.slice_in) f;"
      "SELECT * FROM experimental_flat_slice(trace_start(), trace_end());"
      "SELECT * FROM experimental_slice_layout('0,1,2');"
      "SELECT a.* FROM stack_profile_callsite c, experimental_annotated_callstack(c.id) a;"
      "SELECT experimental_profile(stack_from_stack_profile_callsite(id))"
      "  FROM stack_profile_callsite;"
      "SELECT * FROM call_tree('profile_sample');"
      "SELECT * FROM call_tree_functions('slice');";
  if (trace) tsp_fuzz_run_script(trace, &(tsp_session_options){0}, tsp_str_of(script));
}

static int limit_values(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
  (void)message, (void)api;
  sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MOST_VALUE_BYTES);
  return SQLITE_OK;
}

void tsp_fuzz_limit_values(void) {
  sqlite3_auto_extension((void (*)(void))limit_values);
}
