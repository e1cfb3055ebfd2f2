#include "core/track/metadata.h"

void tsp_metadata_init(tsp_metadata *metadata, tsp_draft *draft) {
  *metadata = (tsp_metadata){draft, {.memory = draft->memory}};
}

static void record(tsp_metadata *metadata, tsp_metadata_kind kind, tsp_str name, tsp_cell integer,
                   tsp_strid text) {
  tsp_builder *table = &metadata->draft->tables[TSP_TABLE_metadata];
  tsp_interner *strings = &metadata->draft->scribe.strings;
  bool single = kind == TSP_METADATA_SINGLE;
  tsp_strid name_id = tsp_intern(strings, name);
  uint64_t known = single ? tsp_map_get(&metadata->rows, name_id, 0) : 0;
  tsp_row row = known ? (tsp_row)(known - 1) : tsp_builder_add(table);
  if (single) tsp_map_set(&metadata->rows, name_id, 0, row + 1);
  tsp_builder_set(table, row, TSP_COL_metadata_name, name_id);
  tsp_builder_set(table, row, TSP_COL_metadata_key_type,
                  tsp_intern_text(strings, single ? "single" : "multi"));
  tsp_builder_set(table, row, TSP_COL_metadata_int_value, integer);
  tsp_builder_set_string(table, row, TSP_COL_metadata_str_value, text);
  tsp_builder_set(table, row, TSP_COL_metadata_machine_id, tsp_draft_machine(metadata->draft));
  tsp_builder_set(table, row, TSP_COL_metadata_trace_id, metadata->draft->input);
}

void tsp_metadata_integer(tsp_metadata *metadata, tsp_metadata_kind kind, tsp_str name,
                          int64_t value) {
  record(metadata, kind, name, value, 0);
}

void tsp_metadata_text(tsp_metadata *metadata, tsp_metadata_kind kind, tsp_str name,
                       tsp_str value) {
  record(metadata, kind, name, TSP_NULL, tsp_intern(&metadata->draft->scribe.strings, value));
}

bool tsp_metadata_has(tsp_metadata *metadata, tsp_str single_name) {
  return tsp_map_get(&metadata->rows, tsp_intern(&metadata->draft->scribe.strings, single_name), 0);
}

tsp_cell tsp_metadata_get(tsp_metadata *metadata, tsp_str single_name) {
  tsp_draft *draft = metadata->draft;
  uint64_t known = tsp_map_get(&metadata->rows, tsp_intern(&draft->scribe.strings, single_name), 0);
  return known ? tsp_builder_get(&draft->tables[TSP_TABLE_metadata], (tsp_row)(known - 1),
                                 TSP_COL_metadata_int_value)
               : TSP_NULL;
}
