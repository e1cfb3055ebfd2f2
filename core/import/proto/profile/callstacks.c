#include "core/import/proto/profile/callstacks.h"

#include <nettle/base16.h>

#include "core/import/proto/profile/names.h"
#include "core/import/proto/profile/stats.h"

enum { MOST_BUILD_ID_BYTES = 128, MOST_PATH_BYTES = 4096 };

/* `derived` holds a row plus one, or this. */
#define UNUSABLE UINT32_MAX

typedef tsp_row row_maker(const tsp_packet *packet, const tsp_message *entry);

static tsp_row row_of(const tsp_packet *packet, uint32_t kind, uint64_t iid, row_maker *make,
                      const tsp_stat *missing) {
  tsp_interned_entry *entry = tsp_sequence_find(packet->sequence, kind, iid);
  if (!entry || entry->derived == UNUSABLE) {
    tsp_packet_problem(packet, missing);
    return TSP_NO_ROW;
  }
  if (entry->derived) return entry->derived - 1;
  tsp_message message;
  tsp_message_read(&message, tsp_sequence_message(packet->sequence, entry));
  tsp_row row = make(packet, &message);
  entry->derived = row == TSP_NO_ROW ? UNUSABLE : row + 1;
  return row;
}

static tsp_stacks *stacks_of(const tsp_packet *packet) {
  return tsp_stacks_of(packet->proto->import->trackers);
}

/* Id 0 is empty text. */
static bool find_text(const tsp_packet *packet, uint32_t kind, uint64_t iid, tsp_str *out) {
  const tsp_interned_entry *entry = tsp_sequence_find(packet->sequence, kind, iid);
  *out = entry ? tsp_sequence_text(packet->sequence, entry) : TSP_STR("");
  if (entry || iid == 0) return true;
  tsp_packet_problem(packet, &tsp_stat_stackprofile_invalid_string_id);
  return false;
}

static bool find_string(const tsp_packet *packet, uint32_t kind, uint64_t iid, tsp_strid *out) {
  tsp_str text;
  if (!find_text(packet, kind, iid, &text)) return false;
  *out = text.size
             ? tsp_sequence_string(packet->sequence, kind, iid, &packet->chunk->scribe.strings)
             : 0;
  return true;
}

tsp_strid tsp_intern_build_id(tsp_interner *strings, tsp_str bytes) {
  enum { BREAKPAD_ID_SIZE = 33 }; /* Chrome's ids are text already. */
  if (bytes.size == 0) return 0;
  if (bytes.size == BREAKPAD_ID_SIZE) return tsp_intern(strings, bytes);
  char hex[2 * MOST_BUILD_ID_BYTES];
  size_t size = TSP_MIN(bytes.size, MOST_BUILD_ID_BYTES);
  base16_encode_update(hex, size, (const uint8_t *)bytes.data);
  return tsp_intern(strings, (tsp_str){hex, 2 * size});
}

static tsp_strid join_path(const tsp_packet *packet, tsp_numbers parts) {
  char path[MOST_PATH_BYTES];
  size_t size = 0;
  tsp_str part;
  for (uint64_t iid = 0; tsp_next_number(&parts, &iid) &&
                         find_text(packet, TSP_STACKS_MAPPING_PATH, iid, &part) &&
                         part.size < sizeof path - size;) {
    path[size++] = '/';
    memcpy(path + size, part.data, part.size);
    size += part.size;
  }
  tsp_str joined = {path, size};
  /* Chrome gives a whole path as one part. */
  if (tsp_str_starts_with(joined, TSP_STR("//"))) joined = tsp_str_skip(joined, 1);
  return size ? tsp_intern(&packet->chunk->scribe.strings, joined) : 0;
}

static tsp_row make_mapping(const tsp_packet *packet, const tsp_message *entry) {
  enum { BUILD_ID = 2, START_OFFSET, START, END, LOAD_BIAS, PATH, EXACT_OFFSET };
  tsp_str build_id;
  if (!find_text(packet, TSP_STACKS_BUILD_ID, tsp_get_uint(entry, BUILD_ID), &build_id))
    return TSP_NO_ROW;
  tsp_mapping mapping = {.name = join_path(packet, tsp_get_numbers(entry, PATH, TSP_WIRE_VARINT)),
                         .build_id = tsp_intern_build_id(&packet->chunk->scribe.strings, build_id),
                         .start = tsp_get_uint(entry, START),
                         .end = tsp_get_uint(entry, END),
                         .exact_offset = tsp_get_uint(entry, EXACT_OFFSET),
                         .start_offset = tsp_get_uint(entry, START_OFFSET),
                         .load_bias = tsp_get_uint(entry, LOAD_BIAS)};
  tsp_row row = tsp_mapping_of(stacks_of(packet), &mapping);
  if (mapping.build_id) tsp_seek_names_locally(packet->proto->import, row);
  return row;
}

static tsp_row interned_mapping(const tsp_packet *packet, uint64_t iid) {
  return row_of(packet, TSP_STACKS_MAPPING, iid, make_mapping,
                &tsp_stat_stackprofile_invalid_mapping_id);
}

enum {
  FRAME_NAME = 2,
  FRAME_MAPPING,
  FRAME_PC,
  FRAME_FILE,
  FRAME_LINE,
  FRAME_KIND,
  FRAME_KIND_TEXT
};

static tsp_strid type_of_frame(const tsp_packet *packet, const tsp_message *entry) {
  static const char *const kinds[] = {NULL,  "native", "kernel", "interpreted",
                                      "jit", "gc",     "runtime"};
  tsp_interner *strings = &packet->chunk->scribe.strings;
  if (!tsp_has(entry, FRAME_KIND)) return tsp_get_string(strings, entry, FRAME_KIND_TEXT);
  uint64_t kind = tsp_get_uint(entry, FRAME_KIND);
  return kind < TSP_COUNT_OF(kinds) ? tsp_intern_text(strings, kinds[kind]) : 0;
}

static tsp_row make_mapped_frame(const tsp_packet *packet, const tsp_message *entry,
                                 tsp_named_frame named) {
  tsp_row mapping = interned_mapping(packet, tsp_get_uint(entry, FRAME_MAPPING));
  if (mapping == TSP_NO_ROW) return TSP_NO_ROW;
  tsp_stacks *stacks = stacks_of(packet);
  tsp_row row = tsp_frame_of(stacks, mapping, tsp_get_uint(entry, FRAME_PC), named.name);
  tsp_frame *frame = &stacks->frames.items[row];
  bool has_line = tsp_has(entry, FRAME_LINE);
  if (frame->symbol_set == TSP_NO_ROW && (named.source_file || has_line)) {
    tsp_symbol symbol = {named.name, named.source_file,
                         has_line ? (tsp_cell)named.line_number : TSP_NULL, TSP_NULL};
    frame->symbol_set = tsp_symbols_add(stacks, &symbol, 1);
  }
  return row;
}

static tsp_row make_frame(const tsp_packet *packet, const tsp_message *entry) {
  tsp_named_frame named = {.line_number = (uint32_t)tsp_get_uint(entry, FRAME_LINE)};
  if (!find_string(packet, TSP_STACKS_FUNCTION_NAME, tsp_get_uint(entry, FRAME_NAME),
                   &named.name) ||
      !find_string(packet, TSP_STACKS_SOURCE_PATH, tsp_get_uint(entry, FRAME_FILE),
                   &named.source_file))
    return TSP_NO_ROW;
  tsp_stacks *stacks = stacks_of(packet);
  bool is_mapped = tsp_get_uint(entry, FRAME_MAPPING) ||
                   tsp_sequence_find(packet->sequence, TSP_STACKS_MAPPING, 0);
  tsp_row row =
      is_mapped ? make_mapped_frame(packet, entry, named) : tsp_named_frame_of(stacks, named);
  tsp_strid type = type_of_frame(packet, entry);
  if (row != TSP_NO_ROW && type) stacks->frames.items[row].type = type;
  return row;
}

static tsp_row interned_frame(const tsp_packet *packet, uint64_t iid) {
  return row_of(packet, TSP_STACKS_FRAME, iid, make_frame, &tsp_stat_stackprofile_invalid_frame_id);
}

static tsp_row make_callstack(const tsp_packet *packet, const tsp_message *entry) {
  enum { FRAMES = 2 };
  tsp_stacks *stacks = stacks_of(packet);
  tsp_row callsite = TSP_NO_ROW;
  tsp_numbers frames = tsp_get_numbers(entry, FRAMES, TSP_WIRE_VARINT);
  for (uint64_t iid = 0; tsp_next_number(&frames, &iid);) {
    tsp_row frame = interned_frame(packet, iid);
    if (frame == TSP_NO_ROW) return TSP_NO_ROW;
    callsite = tsp_callsite_of(stacks, callsite, frame);
  }
  if (callsite == TSP_NO_ROW) tsp_packet_problem(packet, &tsp_stat_stackprofile_empty_callstack);
  return callsite;
}

tsp_row tsp_interned_callstack(const tsp_packet *packet, uint64_t iid) {
  return row_of(packet, TSP_STACKS_CALLSTACK, iid, make_callstack,
                &tsp_stat_stackprofile_invalid_callstack_id);
}
