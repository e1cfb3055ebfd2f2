/* A profile's records refer to each other in any order, and its strings usually come last, so it is
 * held whole and read in one pass for each kind of record. Each record is unpacked alone: a damaged
 * one costs only itself, and no copy of the profile is built. */
#include "core/import/pprof/pprof.h"

#include "core/import/proto/wire.h"
#include "core/symbols/symbolizer.h"
#include "core/track/stacks.h"
#include "protos/profile.pb-c.h"

#define PPROF_STATS(X)                                                                \
  X(pprof_parse_failure, ERROR, TRACE, "Records of a pprof profile that are damaged") \
  X(pprof_missing_location, ERROR, TRACE, "Frames that name a location which is not in the profile")
PPROF_STATS(TSP_DECLARE_STAT)
TSP_DEFINE_STATS(tsp_pprof_stats, PPROF_STATS)

/* The fields of Profile. */
enum {
  SAMPLE_TYPE = 1,
  SAMPLE = 2,
  MAPPING = 3,
  LOCATION = 4,
  FUNCTION = 5,
  STRING_TABLE = 6,
  PERIOD_TYPE = 11,
  COMMENT = 13,
  LAST_FIELD = 15,
};

enum { ARENA_BYTES = 32 << 10, CONVINCING_RECORDS = 32 };

typedef struct function {
  tsp_strid name, file;
  int64_t start_line;
} function;

typedef struct importer {
  const tsp_import *import;
  tsp_memory *memory;
  tsp_stacks *stacks;
  tsp_scribe *scribe;
  tsp_strid unknown;
  uint64_t offset; /* Of the record being read. */

  TSP_ARRAY(tsp_strid) strings;
  TSP_ARRAY(function) functions;
  TSP_ARRAY(tsp_aggregate) measures;
  tsp_map ids; /* From a field and an id in it to a row or an index, plus one. */
  TSP_ARRAY(tsp_symbol) symbols;

  /* Serves the one record that is unpacked at a time. */
  size_t arena_used;
  _Alignas(max_align_t) char arena[ARENA_BYTES];
} importer;

/* It has only the numbers 1 and 2, which no packet of a Perfetto trace is. */
static bool is_value_type(tsp_str bytes) {
  tsp_fields fields = tsp_fields_of(bytes);
  for (tsp_field field; tsp_next_field(&fields, &field);)
    if (field.number > 2 || field.type != TSP_WIRE_VARINT) return false;
  return tsp_fields_whole(&fields);
}

static bool detect(tsp_str head) {
  size_t counts[LAST_FIELD + 1] = {0};
  size_t records = 0;
  tsp_fields fields = tsp_fields_of(head);
  for (tsp_field field; tsp_next_field(&fields, &field) && field.number <= LAST_FIELD;) {
    bool has_bytes = field.number <= STRING_TABLE || field.number == PERIOD_TYPE;
    if (field.number != COMMENT && field.type != (has_bytes ? TSP_WIRE_BYTES : TSP_WIRE_VARINT))
      break;
    if (field.number == SAMPLE_TYPE && !is_value_type(tsp_field_bytes(&field))) break;
    if (field.number == STRING_TABLE && !counts[STRING_TABLE] && field.value) break;
    counts[field.number] += field.value > 0;
    counts[STRING_TABLE] += field.number == STRING_TABLE;
    records += field.number >= SAMPLE && field.number <= STRING_TABLE;
  }
  return counts[SAMPLE_TYPE] > 0 || records >= CONVINCING_RECORDS;
}

static void *open_importer(const tsp_import *import) {
  importer *self = TSP_NEW(import->memory, importer);
  self->import = import;
  self->memory = self->ids.memory = import->memory;
  self->stacks = tsp_stacks_of(import->trackers);
  self->unknown = tsp_intern_text(&import->trackers->draft.scribe.strings, "[unknown]");
  return self;
}

static size_t cut(void *context, tsp_str bytes) {
  (void)context;
  (void)bytes;
  return 0;
}

static void *arena_allocate(void *context, size_t size) {
  importer *self = context;
  if (size >= ARENA_BYTES - self->arena_used) return tsp_try_alloc(self->memory, size);
  void *start = self->arena + self->arena_used;
  self->arena_used += (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
  return start;
}

static void arena_release(void *context, void *allocation) {
  importer *self = context;
  if ((uintptr_t)allocation - (uintptr_t)self->arena >= ARENA_BYTES)
    tsp_release(self->memory, allocation);
}

static void count_problem(importer *self, const tsp_stat *stat) {
  tsp_stats_at_byte(&self->scribe->stats, stat, self->offset);
}

static void read_all(importer *self, tsp_str profile, uint32_t number,
                     const ProtobufCMessageDescriptor *type,
                     void (*read)(importer *self, const void *record)) {
  ProtobufCAllocator allocator = {arena_allocate, arena_release, self};
  tsp_fields fields = tsp_fields_of(profile);
  for (tsp_str bytes; tsp_next_bytes(&fields, number, &bytes);) {
    self->offset = (uint64_t)((const char *)fields.at - profile.data) - bytes.size;
    self->arena_used = 0;
    ProtobufCMessage *record =
        protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
    if (!record) count_problem(self, &tsp_stat_pprof_parse_failure);
    if (record || number == SAMPLE_TYPE) read(self, record);
    protobuf_c_message_free_unpacked(record, &allocator);
  }
}

static tsp_strid string_or(const importer *self, int64_t index, tsp_strid otherwise) {
  return index > 0 && (uint64_t)index < self->strings.count ? self->strings.items[index]
                                                            : otherwise;
}

static void remember(importer *self, uint32_t field, uint64_t id, size_t row) {
  tsp_map_set(&self->ids, id, field, row + 1);
}

static tsp_row recall(const importer *self, uint32_t field, uint64_t id) {
  return (tsp_row)tsp_map_get(&self->ids, id, field) - 1;
}

/* A damaged one keeps its place among the values. */
static void read_sample_type(importer *self, const void *record) {
  const Pprof__ValueType *type = record;
  tsp_interner *strings = &self->scribe->strings;
  tsp_aggregate *measure = TSP_PUSH(self->memory, &self->measures);
  *measure = (tsp_aggregate){
      .scope = tsp_intern_text(strings, "pprof_file"),
      .event = string_or(self, type ? type->type : 0, tsp_intern_text(strings, "unknown")),
      .unit = string_or(self, type ? type->unit : 0, tsp_intern_text(strings, "count")),
      .source = tsp_intern_text(strings, tsp_pprof_format.name)};
  measure->name =
      tsp_intern_printf(strings, "pprof %.256s", tsp_interned_text(strings, measure->event).data);
  tsp_aggregate_open(self->stacks, measure);
}

static void read_mapping(importer *self, const void *record) {
  const Pprof__Mapping *mapping = record;
  tsp_mapping row = {string_or(self, mapping->filename, self->unknown),
                     string_or(self, mapping->build_id, 0), mapping->memory_start,
                     mapping->memory_limit, .exact_offset = mapping->file_offset};
  remember(self, MAPPING, mapping->id, tsp_mapping_of(self->stacks, &row));
}

static void read_function(importer *self, const void *record) {
  const Pprof__Function *source = record;
  remember(self, FUNCTION, source->id, self->functions.count);
  *TSP_PUSH(self->memory, &self->functions) =
      (function){string_or(self, source->name, string_or(self, source->system_name, self->unknown)),
                 string_or(self, source->filename, 0), source->start_line};
}

static void read_lines(importer *self, const Pprof__Location *location) {
  self->symbols.count = 0;
  for (size_t i = 0; i < location->n_line; i++) {
    tsp_row index = recall(self, FUNCTION, location->line[i]->function_id);
    if (index == TSP_NO_ROW) continue;
    const function *known = &self->functions.items[index];
    int64_t line = location->line[i]->line > 0 ? location->line[i]->line : known->start_line;
    *TSP_PUSH(self->memory, &self->symbols) =
        (tsp_symbol){known->name, known->file, line > 0 ? line : TSP_NULL, .inlined = true};
  }
  if (self->symbols.count) self->symbols.items[self->symbols.count - 1].inlined = false;
}

static void read_location(importer *self, const void *record) {
  const Pprof__Location *location = record;
  tsp_stacks *stacks = self->stacks;
  tsp_row mapping = recall(self, MAPPING, location->mapping_id);
  if (mapping == TSP_NO_ROW)
    mapping = tsp_mapping_of(stacks, &(tsp_mapping){.name = self->unknown, .end = UINT64_MAX});
  const tsp_mapping *file = &stacks->mappings.items[mapping];
  uint64_t rel_pc = location->address;
  if (rel_pc >= file->start) rel_pc += file->exact_offset - file->start;
  read_lines(self, location);
  tsp_strid name = self->symbols.count ? self->symbols.items[0].name : self->unknown;
  if (self->symbols.count == 0 && file->build_id) {
    name = 0;
    tsp_symbolize_mapping(tsp_symbolizer_of(self->import->trackers, self->import->options),
                          mapping);
  }
  tsp_row frame = tsp_frame_add(stacks, mapping, rel_pc, name);
  stacks->frames.items[frame].symbol_set =
      tsp_symbols_add(stacks, self->symbols.items, self->symbols.count);
  remember(self, LOCATION, location->id, frame);
}

static void read_sample(importer *self, const void *record) {
  const Pprof__Sample *sample = record;
  tsp_row callsite = TSP_NO_ROW;
  for (size_t i = sample->n_location_id; i-- > 0;) {
    tsp_row frame = recall(self, LOCATION, sample->location_id[i]);
    if (frame == TSP_NO_ROW)
      count_problem(self, &tsp_stat_pprof_missing_location);
    else
      callsite = tsp_callsite_of(self->stacks, callsite, frame);
  }
  if (sample->n_value != self->measures.count) count_problem(self, &tsp_stat_pprof_parse_failure);
  for (size_t i = 0; i < TSP_MIN(sample->n_value, self->measures.count); i++)
    tsp_aggregate_add(self->stacks, &self->measures.items[i], callsite, (double)sample->value[i],
                      sample->value[i]);
}

static tsp_status commit(void *context, tsp_chunk *chunk, tsp_error *err) {
  importer *self = context;
  self->scribe = &chunk->scribe;
  tsp_fields fields = tsp_fields_of(chunk->bytes);
  for (tsp_str text; tsp_next_bytes(&fields, STRING_TABLE, &text);)
    *TSP_PUSH(self->memory, &self->strings) = tsp_intern(&chunk->scribe.strings, text);
  self->offset = (uint64_t)((const char *)fields.at - chunk->bytes.data);
  if (!tsp_fields_whole(&fields)) count_problem(self, &tsp_stat_pprof_parse_failure);
  if (self->strings.count == 0)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "the pprof profile has no table of strings: it is cut off or damaged");
  read_all(self, chunk->bytes, SAMPLE_TYPE, &pprof__value_type__descriptor, read_sample_type);
  read_all(self, chunk->bytes, MAPPING, &pprof__mapping__descriptor, read_mapping);
  read_all(self, chunk->bytes, FUNCTION, &pprof__function__descriptor, read_function);
  read_all(self, chunk->bytes, LOCATION, &pprof__location__descriptor, read_location);
  read_all(self, chunk->bytes, SAMPLE, &pprof__sample__descriptor, read_sample);
  return TSP_OK;
}

const tsp_format tsp_pprof_format = {
    .name = "pprof",
    .title = "pprof",
    .stats = tsp_pprof_stats,
    .detect = detect,
    .open = open_importer,
    .cut = cut,
    .commit = commit,
};
