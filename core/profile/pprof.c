/* pprof.c: see pprof.h. Messages are made as they are first needed, and protobuf-c packs them. */
#include "core/profile/pprof.h"

#include "core/base/map.h"
#include "core/profile/frames.h"
#include "core/symbols/annotate.h"
#include "protos/profile.pb-c.h"

struct tsp_pprof {
  tsp_trace *trace;
  tsp_memory *memory;
  tsp_heap messages;
  tsp_pool strings; /* An id is an index in the profile, where 0 is empty text too. */
  tsp_pool stacks;  /* Arrays of location ids. Sample i has the id i + 1. */
  TSP_ARRAY(Pprof__ValueType *) types;
  TSP_ARRAY(Pprof__Sample *) samples;
  TSP_ARRAY(Pprof__Mapping *) mappings;
  TSP_ARRAY(Pprof__Location *) locations;
  TSP_ARRAY(Pprof__Function *) functions;
  tsp_map mapping_ids;  /* By row. */
  tsp_map location_ids; /* By frame and annotation, or by name and MADE_UP. */
  tsp_map function_ids; /* By names and file. */
  TSP_ARRAY(uint64_t) stack;
  tsp_row_array lineage, spare;
  tsp_buffer label;
  TSP_ARRAY(int64_t) comments;
  int64_t duration;
  bool has_run_time_addresses;
};

#define MADE_UP UINT64_MAX

static void *allocate(tsp_pprof *self, size_t size) {
  return tsp_heap_at(&self->messages, tsp_heap_alloc(&self->messages, size, sizeof(uint64_t)));
}

static void *new_message(tsp_pprof *self, const ProtobufCMessageDescriptor *descriptor) {
  void *message = allocate(self, descriptor->sizeof_message);
  protobuf_c_message_init(descriptor, message);
  return message;
}

static uint32_t intern(tsp_pprof *self, tsp_str text) {
  return text.size ? tsp_pool_intern(&self->strings, text) : 0;
}

tsp_pprof *tsp_pprof_new(tsp_trace *trace, tsp_memory *memory) {
  tsp_pprof *self = TSP_NEW(memory, tsp_pprof);
  self->trace = trace;
  self->memory = self->messages.memory = self->label.memory = memory;
  self->mapping_ids.memory = self->location_ids.memory = self->function_ids.memory = memory;
  tsp_pool_init(&self->strings, memory);
  tsp_pool_init(&self->stacks, memory);
  return self;
}

void tsp_pprof_add_type(tsp_pprof *profile, tsp_str type, tsp_str unit) {
  Pprof__ValueType *message = new_message(profile, &pprof__value_type__descriptor);
  message->type = intern(profile, type);
  message->unit = intern(profile, unit);
  *TSP_PUSH(profile->memory, &profile->types) = message;
}

void tsp_pprof_add_comment(tsp_pprof *profile, tsp_str comment) {
  *TSP_PUSH(profile->memory, &profile->comments) = intern(profile, comment);
}

void tsp_pprof_set_duration(tsp_pprof *profile, int64_t nanoseconds) {
  profile->duration = nanoseconds;
}

void tsp_pprof_use_run_time_addresses(tsp_pprof *profile) {
  profile->has_run_time_addresses = true;
}

static uint64_t number_at(const tsp_table *table, size_t column, tsp_row row) {
  tsp_cell cell = tsp_table_cell(table, column, row);
  return cell == TSP_NULL ? 0 : (uint64_t)cell;
}

static Pprof__Mapping *new_mapping(tsp_pprof *self, tsp_str path) {
  Pprof__Mapping *mapping = new_message(self, &pprof__mapping__descriptor);
  mapping->filename = intern(self, path);
  *TSP_PUSH(self->memory, &self->mappings) = mapping;
  mapping->id = self->mappings.count;
  return mapping;
}

static Pprof__Mapping *find_mapping(tsp_pprof *self, tsp_row row) {
  uint64_t id = tsp_map_get(&self->mapping_ids, row, 0);
  if (id) return self->mappings.items[id - 1];
  const tsp_table *table = &self->trace->tables[TSP_TABLE_stack_profile_mapping];
  Pprof__Mapping *mapping =
      new_mapping(self, tsp_table_text(table, TSP_COL_stack_profile_mapping_name, row));
  mapping->memory_start = number_at(table, TSP_COL_stack_profile_mapping_start, row);
  mapping->memory_limit = number_at(table, TSP_COL_stack_profile_mapping_end, row);
  mapping->file_offset = number_at(table, TSP_COL_stack_profile_mapping_exact_offset, row);
  mapping->build_id =
      intern(self, tsp_table_text(table, TSP_COL_stack_profile_mapping_build_id, row));
  tsp_map_set(&self->mapping_ids, row, 0, mapping->id);
  return mapping;
}

static Pprof__Line *new_line(tsp_pprof *self, uint32_t name, uint32_t system_name, uint32_t file) {
  uint64_t names = (uint64_t)name << 32 | system_name;
  Pprof__Line *line = new_message(self, &pprof__line__descriptor);
  line->function_id = tsp_map_get(&self->function_ids, names, file);
  if (line->function_id) return line;
  Pprof__Function *function = new_message(self, &pprof__function__descriptor);
  function->name = name;
  function->system_name = system_name;
  function->filename = file;
  *TSP_PUSH(self->memory, &self->functions) = function;
  function->id = line->function_id = self->functions.count;
  tsp_map_set(&self->function_ids, names, file, function->id);
  return line;
}

static Pprof__Location *new_location(tsp_pprof *self, size_t line_count) {
  Pprof__Location *location = new_message(self, &pprof__location__descriptor);
  location->line = allocate(self, line_count * sizeof(Pprof__Line *));
  *TSP_PUSH(self->memory, &self->locations) = location;
  location->id = self->locations.count;
  return location;
}

static uint32_t intern_labelled(tsp_pprof *self, tsp_str name, tsp_annotation annotation) {
  if (!name.size || annotation == TSP_ANNOTATION_NONE) return intern(self, name);
  self->label.size = 0;
  tsp_buffer_printf(&self->label, "%.*s [%s]", TSP_STR_ARGS(name), tsp_annotation_name(annotation));
  return intern(self, tsp_buffer_str(&self->label));
}

static Pprof__Line *line_of_symbol(tsp_pprof *self, tsp_row symbol, tsp_annotation annotation) {
  const tsp_table *table = &self->trace->tables[TSP_TABLE_stack_profile_symbol];
  tsp_str name = tsp_table_text(table, TSP_COL_stack_profile_symbol_name, symbol);
  tsp_str file = tsp_table_text(table, TSP_COL_stack_profile_symbol_source_file, symbol);
  uint32_t name_id = intern_labelled(self, name, annotation);
  Pprof__Line *line = new_line(self, name_id, 0, intern(self, file));
  line->line = (int64_t)number_at(table, TSP_COL_stack_profile_symbol_line_number, symbol);
  return line;
}

/* NULL for a frame with no name, which pprof then shows by its address. */
static Pprof__Line *line_of_frame(tsp_pprof *self, tsp_row frame, tsp_annotation annotation) {
  const tsp_table *table = &self->trace->tables[TSP_TABLE_stack_profile_frame];
  tsp_str symbol = tsp_table_text(table, TSP_COL_stack_profile_frame_name, frame);
  tsp_demangled room;
  tsp_str name = tsp_frame_function_name(self->trace, frame, TSP_NO_ROW, &room);
  if (!name.size) return NULL;
  uint32_t name_id = intern_labelled(self, name, annotation);
  return new_line(self, name_id, intern(self, symbol), 0);
}

static Pprof__Location *locate_frame(tsp_pprof *self, tsp_row frame, tsp_annotation annotation) {
  tsp_table *tables = self->trace->tables;
  const tsp_table *frames = &tables[TSP_TABLE_stack_profile_frame];
  tsp_row_list symbols = tsp_frame_symbols(self->trace, frame, self->memory, &self->spare);
  Pprof__Location *location = new_location(self, TSP_MAX(symbols.count, 1));
  for (size_t i = 0; i < symbols.count; i++)
    location->line[location->n_line++] = line_of_symbol(self, symbols.rows[i], annotation);
  if (!symbols.count) {
    location->line[0] = line_of_frame(self, frame, annotation);
    location->n_line = location->line[0] != NULL;
  }

  tsp_row row = tsp_frame_mapping(self->trace, frame);
  if (row == TSP_NO_ROW) return location;
  Pprof__Mapping *mapping = find_mapping(self, row);
  location->mapping_id = mapping->id;
  location->address =
      mapping->memory_start + number_at(frames, TSP_COL_stack_profile_frame_rel_pc, frame);
  if (self->has_run_time_addresses)
    location->address -=
        mapping->file_offset + number_at(&tables[TSP_TABLE_stack_profile_mapping],
                                         TSP_COL_stack_profile_mapping_load_bias, row);
  if (location->n_line) mapping->has_functions = true;
  if (symbols.count)
    mapping->has_filenames = mapping->has_line_numbers = mapping->has_inline_frames = true;
  return location;
}

static uint64_t find_location(tsp_pprof *self, tsp_row frame, tsp_annotation annotation) {
  uint64_t id = tsp_map_get(&self->location_ids, frame, annotation);
  if (id) return id;
  id = (frame == TSP_NO_ROW ? new_location(self, 1) : locate_frame(self, frame, annotation))->id;
  tsp_map_set(&self->location_ids, frame, annotation, id);
  return id;
}

void tsp_pprof_push_frame(tsp_pprof *profile, tsp_row frame) {
  *TSP_PUSH(profile->memory, &profile->stack) = find_location(profile, frame, TSP_ANNOTATION_NONE);
}

void tsp_pprof_push_callsite(tsp_pprof *profile, tsp_row callsite, bool annotated) {
  const tsp_table *tables = profile->trace->tables;
  const tsp_table *callsites = &tables[TSP_TABLE_stack_profile_callsite];
  tsp_row_array *lineage = &profile->lineage;
  tsp_table_lineage(callsites, TSP_COL_stack_profile_callsite_parent_id, callsite, profile->memory,
                    lineage);
  TSP_RESERVE(profile->memory, &profile->stack, profile->stack.count + lineage->count);
  tsp_annotator annotator = {0};
  for (size_t i = lineage->count; i-- > 0;) {
    tsp_row frame = tsp_table_follow(callsites, TSP_COL_stack_profile_callsite_frame_id,
                                     lineage->items[i], &tables[TSP_TABLE_stack_profile_frame]);
    tsp_annotation annotation =
        annotated ? tsp_annotate(&annotator, profile->trace, frame) : TSP_ANNOTATION_NONE;
    profile->stack.items[profile->stack.count + i] = find_location(profile, frame, annotation);
  }
  profile->stack.count += lineage->count;
}

void tsp_pprof_push_name(tsp_pprof *profile, tsp_str name) {
  uint32_t text = intern(profile, name);
  uint64_t id = tsp_map_get(&profile->location_ids, text, MADE_UP);
  if (!id) {
    Pprof__Location *location = new_location(profile, 1);
    location->line[location->n_line++] = new_line(profile, text, 0, 0);
    id = location->id;
    tsp_map_set(&profile->location_ids, text, MADE_UP, id);
  }
  *TSP_PUSH(profile->memory, &profile->stack) = id;
}

void tsp_pprof_push_mapping(tsp_pprof *profile, tsp_str name) {
  Pprof__Location *location = new_location(profile, 1);
  location->mapping_id = new_mapping(profile, name)->id;
  *TSP_PUSH(profile->memory, &profile->stack) = location->id;
}

static Pprof__Sample *new_sample(tsp_pprof *self, tsp_str stack) {
  Pprof__Sample *sample = new_message(self, &pprof__sample__descriptor);
  sample->n_location_id = self->stack.count;
  sample->location_id = memcpy(allocate(self, stack.size), stack.data, stack.size);
  sample->n_value = self->types.count;
  size_t size = sample->n_value * sizeof(int64_t);
  sample->value = memset(allocate(self, size), 0, size);
  return sample;
}

void tsp_pprof_add_sample(tsp_pprof *profile, const int64_t *values) {
  if (!profile->stack.count) return;
  tsp_str stack = {(const char *)profile->stack.items, profile->stack.count * sizeof(uint64_t)};
  size_t number = tsp_pool_intern(&profile->stacks, stack) - 1;
  if (number == profile->samples.count) {
    Pprof__Sample *fresh = new_sample(profile, stack);
    *TSP_PUSH(profile->memory, &profile->samples) = fresh;
  }
  int64_t *sums = profile->samples.items[number]->value;
  for (size_t i = 0; i < profile->types.count; i++)
    sums[i] = (int64_t)((uint64_t)sums[i] + (uint64_t)values[i]);
  profile->stack.count = 0;
}

/* pprof takes the first mapping for the program, so that should not be a library or the kernel. */
static void put_program_first(tsp_pprof *self) {
  for (size_t i = 0; i < self->mappings.count; i++) {
    Pprof__Mapping *mapping = self->mappings.items[i];
    const char *path = tsp_pool_text(&self->strings, (uint32_t)mapping->filename).data;
    if (!*path || *path == '[' || strstr(path, ".so") || strstr(path, "kernel")) continue;
    self->mappings.items[i] = self->mappings.items[0];
    self->mappings.items[0] = mapping;
    return;
  }
}

void tsp_pprof_write(tsp_pprof *profile, tsp_buffer *out) {
  put_program_first(profile);
  Pprof__Profile message = PPROF__PROFILE__INIT;
  message.n_sample_type = profile->types.count;
  message.sample_type = profile->types.items;
  message.n_sample = profile->samples.count;
  message.sample = profile->samples.items;
  message.n_mapping = profile->mappings.count;
  message.mapping = profile->mappings.items;
  message.n_location = profile->locations.count;
  message.location = profile->locations.items;
  message.n_function = profile->functions.count;
  message.function = profile->functions.items;
  message.n_comment = profile->comments.count;
  message.comment = profile->comments.items;
  message.duration_nanos = profile->duration;
  message.n_string_table = profile->strings.count;
  message.string_table = allocate(profile, message.n_string_table * sizeof(ProtobufCBinaryData));
  for (uint32_t id = 0; id < profile->strings.count; id++) {
    tsp_str text = tsp_pool_text(&profile->strings, id);
    message.string_table[id] = (ProtobufCBinaryData){text.size, (uint8_t *)text.data};
  }
  uint8_t *room = tsp_buffer_reserve(out, pprof__profile__get_packed_size(&message));
  tsp_buffer_commit(out, room + pprof__profile__pack(&message, room));
}
