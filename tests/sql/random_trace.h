/* random_trace.h: a seeded trace whose columns meet every block encoding, with NULLs, ties, extreme
 * numbers and strings that look like numbers. */
#pragma once

#include "core/base/buffer.h"
#include "core/store/builder.h"
#include "core/store/trace.h"

enum { RANDOM_ROWS = 3500, RANDOM_THREADS = 40, RANDOM_SETS = 300 };

static uint64_t random_state = 1;

static inline int64_t pick(uint64_t bound) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)((random_state >> 33) % bound);
}

#define PICK(choices) ((choices)[pick(TSP_COUNT_OF(choices))])

static inline tsp_strid random_string(tsp_trace *trace) {
  static const char *const words[] = {"",    "a",  "A",  "ab",   "a ",   "b",    "5",
                                      "5.0", "-1", "10", "draw", "Draw", "it's", "é"};
  return tsp_pool_intern(&trace->strings, tsp_str_of(PICK(words)));
}

static inline tsp_cell random_real(void) {
  static const double reals[] = {0.0, -0.0, 0.1, 5, 5.5, -1, 0x1p53, 0x1p63, -INFINITY, 1e300};
  return tsp_real_cell(PICK(reals));
}

static inline tsp_cell random_integer(size_t column, tsp_row row) {
  static const int64_t extremes[] = {INT64_MAX, INT64_MIN + 1, (1LL << 53) + 1, 0, 5, -1};
  switch ((column + row / TSP_BLOCK_ROWS) % 6) {
    case 0: return 5;
    case 1: return pick(RANDOM_THREADS + 2) - 1;
    case 2: return pick(RANDOM_SETS);
    case 3: return pick(2) ? pick(RANDOM_ROWS) : pick(100000);
    case 4: return column % 2 ? TSP_NULL : PICK(extremes);
    default: return row;
  }
}

static inline tsp_cell random_cell(tsp_trace *trace, const tsp_column_def *def, size_t column,
                                   tsp_row row) {
  if (strcmp(def->name, "ts") == 0) return row / 3 * 2;
  if (pick(8) == 0 && row / TSP_BLOCK_ROWS != 1) return TSP_NULL;
  if (strcmp(def->name, "dur") == 0) return pick(50) - 1;
  if (def->type == TSP_STRING) return tsp_string_cell(random_string(trace));
  return def->type == TSP_REAL ? random_real() : random_integer(column, row);
}

static inline void fill_table(tsp_trace *trace, tsp_table_id id, tsp_row row_count) {
  const tsp_table_def *def = &tsp_schema[id];
  tsp_memory *scratch = tsp_memory_new();
  tsp_builder builder;
  tsp_builder_init(&builder, def, &trace->heap, scratch);
  while (builder.row_count < row_count) {
    tsp_row row = tsp_builder_add(&builder);
    for (size_t c = 0; c < def->column_count; c++)
      if (def->columns[c].source == TSP_SOURCE_STORED)
        tsp_builder_set(&builder, row, c, random_cell(trace, &def->columns[c], c, row));
  }
  tsp_builder_finish(&builder, &trace->strings, &trace->tables[id]);
  tsp_memory_free(scratch);
}

static inline void add_random_set(tsp_trace *trace) {
  tsp_arg_key keys[4];
  size_t count = (size_t)pick(TSP_COUNT_OF(keys)) + 1;
  for (size_t i = 0; i < count; i++) {
    keys[i].name.flat_key = random_string(trace);
    keys[i].name.key = random_string(trace);
    keys[i].type = (tsp_arg_type)pick(TSP_ARG_NULL + 1);
  }
  tsp_buffer set = {.memory = trace->memory};
  tsp_str shape = {(const char *)keys, count * sizeof *keys};
  tsp_buffer_varint(&set, tsp_pool_intern(&trace->args.shapes, shape));
  for (size_t i = 0; i < count; i++) {
    tsp_cell real = random_real();
    bool is_text = keys[i].type == TSP_ARG_STRING || keys[i].type == TSP_ARG_JSON;
    if (keys[i].type == TSP_ARG_REAL)
      tsp_buffer_append(&set, (tsp_str){(const char *)&real, sizeof real});
    else if (keys[i].type != TSP_ARG_NULL)
      tsp_buffer_varint(&set, tsp_zigzag(is_text ? random_string(trace) : pick(12) - 1));
  }
  tsp_pool_intern(&trace->args.sets, tsp_buffer_str(&set));
}

/* Fills slice, counter, sched, thread and args. The other tables are empty. */
static inline tsp_trace *random_trace(void) {
  tsp_trace *trace = NULL;
  tsp_error err;
  if (tsp_trace_new(&trace, &err) != TSP_OK) return NULL;
  for (tsp_table_id id = 0; id < TSP_TABLE_COUNT; id++) {
    bool is_large = id == TSP_TABLE_slice || id == TSP_TABLE_counter || id == TSP_TABLE_sched;
    tsp_row small = id == TSP_TABLE_thread ? RANDOM_THREADS : 0;
    fill_table(trace, id, is_large ? RANDOM_ROWS : small);
  }
  while (tsp_args_set_count(&trace->args) < RANDOM_SETS) add_random_set(trace);
  return trace;
}
