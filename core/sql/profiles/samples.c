/* samples.c: see samples.h. */
#include "core/sql/profiles/samples.h"

#include <math.h>

#include "core/sql/execution.h"
#include "core/sql/tokenizer.h"

/* A choice may use a call tree itself, and by way of a view even the same one. */
enum { MAX_NESTING = 16 };
static _Thread_local int nesting;

typedef struct reader {
  tsp_sink sink;
  tsp_catalog *catalog;
  tsp_memory *memory; /* For the statements, which end with the read. */
  tsp_str choice;
  tsp_calls *calls;
  tsp_measure side;
  const tsp_table *table; /* What the first column's ids name. */
  const char *id_column, *weight_column;
  int64_t *durations; /* By slice, plus one. 0 for one that is not chosen. */
  tsp_row first_slice, end_slice;
} reader;

static tsp_status prepare(reader *self, const char *columns, tsp_query *query, tsp_error *err) {
  tsp_token first = tsp_token_next(self->choice, &(size_t){0});
  bool is_select = tsp_token_is(first, "SELECT") || tsp_token_is(first, "WITH");
  tsp_buffer sql = {.memory = self->memory};
  tsp_buffer_printf(&sql, "SELECT %s FROM %s", columns, is_select ? "(" : "");
  tsp_buffer_append(&sql, self->choice);
  if (is_select) tsp_buffer_append(&sql, TSP_STR("\n)"));
  tsp_source *source = TSP_NEW(self->memory, tsp_source);
  source->text = tsp_buffer_str(&sql);
  tsp_text *text = TSP_NEW(self->memory, tsp_text);
  *text = tsp_text_of((tsp_site){.source = source}, sql.size, self->memory);
  *query = (tsp_query){self->catalog, self->memory, text, .sql = text->sql};
  return tsp_query_prepare(query, err);
}

static bool has_column(const tsp_query *query, const char *name) {
  for (size_t i = 0; i < query->column_count; i++)
    if (sqlite3_stricmp(query->column_names[i], name) == 0) return true;
  return false;
}

static inline tsp_status get_row(const reader *self, const tsp_vector *ids, size_t i, tsp_row *out,
                                 tsp_error *err) {
  tsp_value id = tsp_vector_get(ids, i);
  *out = TSP_NO_ROW;
  if (id.type == TSP_VALUE_NULL) return TSP_OK;
  if (id.type != TSP_VALUE_INTEGER)
    return tsp_fail(err, TSP_BAD_INPUT, "%s must be an integer", self->id_column);
  *out = (tsp_row)id.integer;
  return tsp_table_check_id(self->table, id.integer, self->id_column, err);
}

static inline tsp_status get_weight(const reader *self, const tsp_vector *weights, size_t i,
                                    int64_t *out, tsp_error *err) {
  tsp_value weight = tsp_vector_get(weights, i);
  if (weight.type == TSP_VALUE_INTEGER)
    *out = weight.integer;
  else if (weight.type == TSP_VALUE_REAL && fabs(weight.real) < 0x1p63)
    *out = llround(weight.real);
  else if (weight.type == TSP_VALUE_NULL)
    *out = 0;
  else
    return tsp_fail(err, TSP_BAD_INPUT, "%s must be a number of 64 bits", self->weight_column);
  return TSP_OK;
}

static tsp_status take_samples(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                               tsp_error *err) {
  const reader *self = (const reader *)sink;
  tsp_row callsites[TSP_BLOCK_ROWS];
  int64_t weights[TSP_BLOCK_ROWS];
  for (size_t i = 0; i < row_count; i++) {
    weights[i] = 1;
    TSP_TRY(get_row(self, &columns[0], i, &callsites[i], err));
    if (self->weight_column) TSP_TRY(get_weight(self, &columns[1], i, &weights[i], err));
  }
  if (row_count) tsp_calls_add_samples(self->calls, callsites, weights, row_count, self->side);
  return TSP_OK;
}

static int64_t time_to_end(const reader *self, tsp_row slice) {
  const tsp_table *bounds = &self->catalog->trace->tables[TSP_TABLE_trace_bounds];
  int64_t time = 0;
  if (__builtin_sub_overflow(tsp_table_cell(bounds, TSP_COL_trace_bounds_end_ts, 0),
                             tsp_table_cell(self->table, TSP_COL_slice_ts, slice), &time))
    return 0;
  return time;
}

static tsp_status take_slices(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                              tsp_error *err) {
  reader *self = (reader *)sink;
  for (size_t i = 0; i < row_count; i++) {
    tsp_row slice = 0;
    int64_t duration = 0;
    TSP_TRY(get_row(self, &columns[0], i, &slice, err));
    TSP_TRY(get_weight(self, &columns[1], i, &duration, err));
    if (slice == TSP_NO_ROW) continue;
    if (duration == -1) duration = time_to_end(self, slice);
    int64_t *sum = &self->durations[slice];
    if (__builtin_add_overflow(TSP_MAX(*sum, 1), TSP_MAX(duration, 0), sum))
      return tsp_fail(err, TSP_BAD_INPUT, "dur must be a number of 64 bits");
    self->first_slice = TSP_MIN(self->first_slice, slice);
    self->end_slice = TSP_MAX(self->end_slice, slice + 1);
  }
  return TSP_OK;
}

/* A slice weighs the time that no chosen slice inside it accounts for. Parents are stored first, so
 * going backward every slice has heard from all of its children. */
static tsp_status add_slices(reader *self) {
  int64_t *inside = tsp_alloc(self->memory, self->end_slice * sizeof *inside);
  for (tsp_row slice = self->end_slice; slice-- > self->first_slice;) {
    if (!tsp_pulse_work(&self->catalog->pulse, 1)) return TSP_CANCELLED;
    int64_t total = TSP_MAX(inside[slice], self->durations[slice] - 1);
    if (self->durations[slice])
      tsp_calls_add_slice(self->calls, slice, total - inside[slice], self->side);
    if (!total) continue;
    tsp_row parent = tsp_table_follow(self->table, TSP_COL_slice_parent_id, slice, self->table);
    if (parent < slice && __builtin_add_overflow(inside[parent], total, &inside[parent]))
      inside[parent] = INT64_MAX;
  }
  return TSP_OK;
}

static tsp_status read_rows(void *context, tsp_error *err) {
  reader *self = context;
  const tsp_table *tables = self->catalog->trace->tables;
  tsp_query query;
  TSP_TRY(prepare(self, "*", &query, err));
  if (has_column(&query, "callsite_id")) {
    self->sink.rows = take_samples;
    self->table = &tables[TSP_TABLE_stack_profile_callsite];
    self->id_column = "callsite_id";
    self->weight_column = has_column(&query, "weight") ? "weight" : NULL;
    TSP_TRY(
        prepare(self, self->weight_column ? "callsite_id, weight" : "callsite_id", &query, err));
    return tsp_query_run(&query, &self->sink, err);
  }
  if (!has_column(&query, "slice_id") || !has_column(&query, "dur"))
    return tsp_fail(err, TSP_BAD_INPUT, "the rows need a column callsite_id, or slice_id and dur");
  self->sink.rows = take_slices;
  self->table = &tables[TSP_TABLE_slice];
  self->id_column = "slice_id";
  self->weight_column = "dur";
  self->first_slice = TSP_NO_ROW;
  self->durations = tsp_alloc(self->memory, self->table->row_count * sizeof *self->durations);
  TSP_TRY(prepare(self, "slice_id, dur", &query, err));
  TSP_TRY(tsp_query_run(&query, &self->sink, err));
  return add_slices(self);
}

tsp_status tsp_samples_read(tsp_catalog *catalog, tsp_str choice, tsp_calls *calls,
                            tsp_measure side, tsp_error *err) {
  if (nesting >= MAX_NESTING)
    return tsp_fail(err, TSP_BAD_INPUT, "call trees are nested more than %d deep, or in a circle",
                    MAX_NESTING);
  reader self = {.catalog = catalog, tsp_memory_new(), choice, calls, side};
  if (!self.memory) return tsp_fail_no_memory(err);
  nesting++;
  tsp_status status = tsp_guard(read_rows, &self, err);
  nesting--;
  tsp_memory_free(self.memory);
  /* The caller's statement gets a traceback of its own, so only the cause is kept. */
  const char *last_line = status == TSP_BAD_INPUT ? strrchr(err->message, '\n') : NULL;
  if (last_line) tsp_error_set(err, "%s", last_line + 1);
  return status;
}
