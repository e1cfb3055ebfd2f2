#include "tests/support/load.h"

#include <inttypes.h>

#include "tests/support/check.h"

tsp_trace *tsp_test_load(tsp_str bytes, tsp_load_options options, size_t write_bytes,
                         tsp_error *err) {
  tsp_loader *loader = NULL;
  tsp_trace *trace = NULL;
  tsp_status status = tsp_loader_new(&options, &loader, err);
  while (status == TSP_OK && bytes.size > 0) {
    size_t part = TSP_MIN(bytes.size, write_bytes);
    status = tsp_loader_append(loader, (tsp_str){bytes.data, part}, err);
    bytes = tsp_str_skip(bytes, part);
  }
  if (status == TSP_OK) (void)tsp_loader_finish(loader, &trace, err);
  tsp_loader_free(loader);
  return trace;
}

static void dump_cell(const tsp_trace *trace, bool is_string, tsp_cell cell, tsp_buffer *out) {
  if (is_string)
    tsp_buffer_append(out, tsp_pool_text(&trace->strings, tsp_cell_string(cell)));
  else
    tsp_buffer_printf(out, "%" PRId64, cell);
  tsp_buffer_byte(out, '|');
}

void tsp_test_dump(const tsp_trace *trace, tsp_buffer *out) {
  for (const tsp_table *table = trace->tables; table < trace->tables + TSP_TABLE_COUNT; table++) {
    for (tsp_row row = 0; row < table->row_count; row++) {
      tsp_buffer_printf(out, "\n%s ", table->def->name);
      for (size_t c = 0; c < table->def->column_count; c++)
        dump_cell(trace, table->columns[c].type == TSP_STRING,
                  tsp_column_get(&table->columns[c], row), out);
    }
  }
  for (uint32_t set = 0; set < tsp_args_set_count(&trace->args); set++) {
    tsp_arg_reader reader = tsp_args_read(&trace->args, set);
    for (tsp_arg arg; tsp_args_next(&reader, &arg);) {
      tsp_buffer_printf(out, "\nargs %" PRIu32 " %s ", set, tsp_arg_type_name(arg.type));
      dump_cell(trace, true, arg.name.flat_key, out);
      dump_cell(trace, true, arg.name.key, out);
      dump_cell(trace, arg.type == TSP_ARG_STRING || arg.type == TSP_ARG_JSON, arg.value, out);
    }
  }
  tsp_buffer_printf(out, "\n%s", trace->problems);
}

static tsp_str outcome(tsp_memory *memory, tsp_str bytes, tsp_load_options options,
                       size_t write_bytes) {
  tsp_buffer text = {.memory = memory};
  tsp_error err;
  tsp_trace *trace = tsp_test_load(bytes, options, write_bytes, &err);
  if (trace)
    tsp_test_dump(trace, &text);
  else
    tsp_buffer_printf(&text, "%s", err.message);
  tsp_trace_release(trace);
  return tsp_buffer_str(&text);
}

void tsp_test_cuts_do_not_matter(tsp_str bytes) {
  static const struct {
    size_t chunk_bytes, write_bytes;
    unsigned threads;
  } ways[] = {{1, 4096, 2}, {61, 1, 3}, {257, 100, 1}, {4000, 4001, 5}};
  tsp_memory *memory = tsp_memory_new();
  tsp_str whole = outcome(memory, bytes, (tsp_load_options){.threads = 1}, SIZE_MAX);
  for (size_t i = 0; i < TSP_COUNT_OF(ways); i++) {
    tsp_load_options options = {.threads = ways[i].threads, .chunk_bytes = ways[i].chunk_bytes};
    tsp_str cut = outcome(memory, bytes, options, ways[i].write_bytes);
    size_t same = 0;
    while (same < whole.size && same < cut.size && whole.data[same] == cut.data[same]) same++;
    size_t shown = same - TSP_MIN(same, 80);
    if (!tsp_str_equal(whole, cut))
      fail_msg("chunks of %zu bytes give\n%.200s\ninstead of\n%.200s", options.chunk_bytes,
               cut.data + shown, whole.data + shown);
  }
  tsp_memory_free(memory);
}
