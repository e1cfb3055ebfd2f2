/* calls.c: see calls.h. Call sites, frames and slices are looked at when they are first met, so the
 * work follows the chosen samples and not the size of the trace. */
#include "core/profile/calls.h"

#include "core/profile/frames.h"

enum { EXACT_DOUBLE_BITS = 53 };

/* FNV-1a. Ids may be kept in links, so this must not change. */
static uint64_t hash_text(uint64_t hash, tsp_str text) {
  for (size_t i = 0; i <= text.size; i++)
    hash = (hash ^ (i < text.size ? (uint8_t)text.data[i] : 0)) * 0x100000001b3U;
  return hash;
}

static uint32_t find_code(tsp_calls *calls, tsp_str name, tsp_strid mapping_name, tsp_row symbol) {
  const tsp_table *symbols = &calls->trace->tables[TSP_TABLE_stack_profile_symbol];
  if (calls->detail == TSP_DETAIL_NAME) mapping_name = 0;
  uint64_t hash = hash_text(0xcbf29ce484222325U, name);
  hash = hash_text(hash, tsp_pool_text(&calls->trace->strings, mapping_name));
  if (calls->detail == TSP_DETAIL_LINE && symbol != TSP_NO_ROW) {
    tsp_cell line = tsp_table_cell(symbols, TSP_COL_stack_profile_symbol_line_number, symbol);
    hash =
        hash_text(hash, tsp_table_text(symbols, TSP_COL_stack_profile_symbol_source_file, symbol));
    hash = hash_text(hash ^ (uint64_t)line, TSP_STR(""));
  }
  uint32_t name_id = tsp_pool_intern(calls->names, name);
  uint64_t names = (uint64_t)name_id << 32 | mapping_name;
  uint32_t code = (uint32_t)tsp_map_get(&calls->code_ids, names, hash);
  if (code) return code;
  code = (uint32_t)calls->codes.count;
  int64_t id = (int64_t)((hash ^ hash >> EXACT_DOUBLE_BITS) % (UINT64_C(1) << EXACT_DOUBLE_BITS));
  *TSP_PUSH(calls->memory, &calls->codes) = (tsp_code){id, name_id, .mapping_name = mapping_name};
  tsp_map_set(&calls->code_ids, names, hash, code);
  return code;
}

static tsp_row add_call(tsp_calls *calls, tsp_row caller, uint32_t code, tsp_row symbol) {
  if (calls->nodes.count == TSP_NO_ROW) tsp_out_of_memory();
  *TSP_PUSH(calls->memory, &calls->nodes) = (tsp_call_node){caller, code, .symbol = symbol};
  (void)TSP_REACH(calls->memory, &calls->self, calls->nodes.count * calls->width - 1);
  return (tsp_row)calls->nodes.count - 1;
}

void tsp_calls_start(tsp_calls *calls) {
  calls->code_ids.memory = calls->named_calls.memory = calls->text.memory = calls->memory;
  *TSP_PUSH(calls->memory, &calls->codes) =
      (tsp_code){.name = tsp_pool_intern(calls->names, TSP_STR("[all]"))};
  add_call(calls, 0, 0, TSP_NO_ROW);
}

static tsp_str name_after_mapping(tsp_calls *calls, tsp_strid mapping_name) {
  const char *path = tsp_pool_text(&calls->trace->strings, mapping_name).data;
  if (strcmp(path, "[collapsed_stack]") == 0) path = ""; /* It stands for no file. */
  const char *bracket = *path == '[' ? strchr(path, ']') : NULL;
  if (bracket) return (tsp_str){path, (size_t)(bracket - path) + 1}; /* "[kernel.kallsyms]_text" */
  const char *slash = strrchr(path, '/');
  const char *file = slash ? slash + 1 : path;
  calls->text.size = 0;
  tsp_buffer_printf(&calls->text, "[%s]", *file ? file : "unknown");
  return tsp_buffer_str(&calls->text);
}

static void add_part(tsp_calls *calls, tsp_row frame, tsp_row symbol) {
  tsp_row mapping = tsp_frame_mapping(calls->trace, frame);
  tsp_strid mapping_name = 0;
  if (mapping != TSP_NO_ROW)
    mapping_name =
        tsp_cell_string(tsp_table_cell(&calls->trace->tables[TSP_TABLE_stack_profile_mapping],
                                       TSP_COL_stack_profile_mapping_name, mapping));
  tsp_demangled room;
  tsp_str name = tsp_frame_function_name(calls->trace, frame, symbol, &room);
  if (!name.size || tsp_str_is(name, "[unknown]")) name = name_after_mapping(calls, mapping_name);
  uint32_t code = find_code(calls, name, mapping_name, symbol);
  *TSP_PUSH(calls->memory, &calls->parts) = (tsp_frame_part){code, symbol};
}

static void *for_each_row(const tsp_calls *calls, tsp_table_id table, size_t item_size) {
  return tsp_alloc(calls->memory, calls->trace->tables[table].row_count * item_size);
}

tsp_frame_parts tsp_calls_parts_of(tsp_calls *calls, tsp_row frame) {
  if (!calls->parts_of_frame)
    calls->parts_of_frame =
        for_each_row(calls, TSP_TABLE_stack_profile_frame, sizeof(tsp_frame_parts));
  tsp_frame_parts *parts = &calls->parts_of_frame[frame];
  if (parts->count) return *parts;
  tsp_row_list symbols = tsp_frame_symbols(calls->trace, frame, calls->memory, &calls->spare);
  *parts = (tsp_frame_parts){(uint32_t)calls->parts.count, (uint32_t)TSP_MAX(symbols.count, 1)};
  for (size_t i = parts->count; i-- > 0;)
    add_part(calls, frame, symbols.count ? symbols.rows[i] : TSP_NO_ROW);
  return *parts;
}

static tsp_row find_named_call(tsp_calls *calls, tsp_row caller, tsp_strid name) {
  tsp_row call = (tsp_row)tsp_map_get(&calls->named_calls, caller, name);
  if (call) return call;
  tsp_str text = tsp_pool_text(&calls->trace->strings, name);
  uint32_t code = find_code(calls, text.size ? text : name_after_mapping(calls, 0), 0, TSP_NO_ROW);
  call = add_call(calls, caller, code, TSP_NO_ROW);
  tsp_map_set(&calls->named_calls, caller, name, call);
  return call;
}

/* Lists a row and its ancestors up to the first that has a call, and returns that call. */
static tsp_row list_pending(tsp_calls *calls, const tsp_table *table, size_t parent_column,
                            const tsp_row *call_of_row, tsp_row row) {
  calls->pending.count = 0;
  for (; row != TSP_NO_ROW && calls->pending.count < table->row_count;
       row = tsp_table_follow(table, parent_column, row, table)) {
    if (call_of_row[row]) return call_of_row[row];
    *TSP_PUSH(calls->memory, &calls->pending) = row;
  }
  return 0;
}

static tsp_row call_at(tsp_calls *calls, tsp_row callsite) {
  if (callsite == TSP_NO_ROW) return find_named_call(calls, 0, 0);
  if (calls->call_of_callsite[callsite]) return calls->call_of_callsite[callsite];
  const tsp_table *callsites = &calls->trace->tables[TSP_TABLE_stack_profile_callsite];
  tsp_row call = list_pending(calls, callsites, TSP_COL_stack_profile_callsite_parent_id,
                              calls->call_of_callsite, callsite);
  for (size_t i = calls->pending.count; i-- > 0;) {
    tsp_row row = calls->pending.items[i];
    tsp_row frame = tsp_table_follow(callsites, TSP_COL_stack_profile_callsite_frame_id, row,
                                     &calls->trace->tables[TSP_TABLE_stack_profile_frame]);
    if (frame == TSP_NO_ROW) {
      call = find_named_call(calls, call, 0);
    } else {
      tsp_frame_parts parts = tsp_calls_parts_of(calls, frame);
      for (size_t k = parts.first; k < parts.first + parts.count; k++)
        call = add_call(calls, call, calls->parts.items[k].code, calls->parts.items[k].symbol);
    }
    calls->call_of_callsite[row] = call;
  }
  return call;
}

static inline void add_weight(tsp_calls *calls, tsp_row call, tsp_measure side, int64_t weight) {
  uint64_t size = weight < 0 ? -(uint64_t)weight : (uint64_t)weight;
  if (__builtin_add_overflow(calls->magnitude, size, &calls->magnitude))
    calls->magnitude = UINT64_MAX;
  int64_t *sums = &calls->self.items[call * calls->width + side];
  sums[0] = (int64_t)((uint64_t)sums[0] + (uint64_t)weight);
  sums[1]++;
}

/* A sample misses the cache twice, so each step is taken for all of them before the next. */
void tsp_calls_add_samples(tsp_calls *calls, const tsp_row *callsites, const int64_t *weights,
                           size_t count, tsp_measure side) {
  if (!calls->call_of_callsite)
    calls->call_of_callsite =
        for_each_row(calls, TSP_TABLE_stack_profile_callsite, sizeof(tsp_row));
  tsp_row found[TSP_BLOCK_ROWS];
  for (size_t i = 0; i < count; i++)
    found[i] = callsites[i] == TSP_NO_ROW ? 0 : calls->call_of_callsite[callsites[i]];
  for (size_t i = 0; i < count; i++) {
    if (!found[i]) found[i] = call_at(calls, callsites[i]);
    __builtin_prefetch(&calls->self.items[found[i] * calls->width + side]);
  }
  for (size_t i = 0; i < count; i++) add_weight(calls, found[i], side, weights[i]);
}

void tsp_calls_add_slice(tsp_calls *calls, tsp_row slice, int64_t weight, tsp_measure side) {
  if (!calls->call_of_slice)
    calls->call_of_slice = for_each_row(calls, TSP_TABLE_slice, sizeof(tsp_row));
  const tsp_table *slices = &calls->trace->tables[TSP_TABLE_slice];
  tsp_row call = list_pending(calls, slices, TSP_COL_slice_parent_id, calls->call_of_slice, slice);
  for (size_t i = calls->pending.count; i-- > 0;) {
    tsp_row row = calls->pending.items[i];
    tsp_strid name = tsp_cell_string(tsp_table_cell(slices, TSP_COL_slice_name, row));
    calls->call_of_slice[row] = call = find_named_call(calls, call, name);
  }
  add_weight(calls, call, side, weight);
}

static void weigh_matches(tsp_calls *calls) {
  bool *is_matched = tsp_alloc(calls->memory, calls->nodes.count * sizeof *is_matched);
  for (size_t call = 1; call < calls->nodes.count; call++) {
    const tsp_call_node *node = &calls->nodes.items[call];
    is_matched[call] = is_matched[node->caller] || calls->codes.items[node->code].is_match;
    int64_t *sums = &calls->self.items[call * calls->width];
    if (is_matched[call]) sums[TSP_MATCHED_WEIGHT] = sums[TSP_WEIGHT];
  }
  tsp_release(calls->memory, is_matched);
}

tsp_status tsp_calls_finish(tsp_calls *calls, tsp_error *err) {
  if (calls->magnitude > INT64_MAX)
    return tsp_fail(err, TSP_BAD_INPUT, "the weights add up to more than 64 bits can hold");
  size_t width = calls->width;
  if (width > TSP_MATCHED_WEIGHT) weigh_matches(calls);
  size_t size = calls->self.count * sizeof(int64_t);
  calls->total = memcpy(tsp_alloc(calls->memory, size), calls->self.items, size);
  tsp_call_node *nodes = calls->nodes.items;
  for (size_t call = calls->nodes.count; call-- > 1;) {
    size_t caller = nodes[call].caller;
    tsp_measures_add(&calls->total[caller * width], &calls->total[call * width], width);
    nodes[call].next_callee = nodes[caller].first_callee;
    nodes[caller].first_callee = (tsp_row)call;
  }
  return TSP_OK;
}
