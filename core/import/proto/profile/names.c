#include "core/import/proto/profile/names.h"

#include "core/import/proto/probe.h"
#include "core/import/proto/profile/callstacks.h"
#include "core/import/proto/profile/deobfuscation.h"
#include "core/symbols/symbolizer.h"

enum { PACKET_MODULE_SYMBOLS = 61, PACKET_DEOBFUSCATION = 64 };

typedef struct names {
  tsp_stacks *stacks;
  tsp_map symbol_sets; /* From a file and an address. Plus one. */
  TSP_ARRAY(tsp_symbol) lines;
  tsp_deobfuscator *deobfuscator;
} names;

static uint64_t key_of_file(tsp_strid path, tsp_strid build_id) {
  return (uint64_t)path << 32 | build_id;
}

static void init(void *tracker, tsp_trackers *trackers) {
  *(names *)tracker = (names){tsp_stacks_of(trackers), .symbol_sets.memory = trackers->draft.memory,
                              .deobfuscator = tsp_deobfuscator_new(trackers)};
}

static void finish(void *tracker) {
  names *self = tracker;
  tsp_stacks *stacks = self->stacks;
  for (size_t i = 0; i < stacks->frames.count; i++) {
    tsp_frame *frame = &stacks->frames.items[i];
    const tsp_mapping *mapping = &stacks->mappings.items[frame->mapping];
    uint64_t set = tsp_map_get(&self->symbol_sets, key_of_file(mapping->name, mapping->build_id),
                               frame->rel_pc);
    if (set) frame->symbol_set = (tsp_row)set - 1;
  }
  tsp_deobfuscate(self->deobfuscator);
}

static names *names_of(const tsp_packet *packet) {
  static const tsp_tracker_type type = {sizeof(names), init, finish};
  const tsp_import *import = packet->proto->import;
  tsp_symbolizer_of(import->trackers, import->options); /* Older trackers finish later. */
  return tsp_tracker_of(import->trackers, &type);
}

void tsp_seek_names_locally(const tsp_import *import, tsp_row mapping) {
  tsp_symbolize_mapping(tsp_symbolizer_of(import->trackers, import->options), mapping);
}

static tsp_row add_lines(names *self, tsp_interner *strings, const tsp_message *address) {
  enum { LINES = 2, FUNCTION = 1, FILE_NAME = 2, NUMBER = 3 };
  self->lines.count = 0;
  tsp_message line;
  TSP_EACH_MESSAGE(line, address, LINES) {
    bool has_file = tsp_get_bytes(&line, FILE_NAME).size;
    *TSP_PUSH(self->symbol_sets.memory, &self->lines) = (tsp_symbol){
        tsp_intern(strings, tsp_get_bytes(&line, FUNCTION)),
        has_file ? tsp_get_string(strings, &line, FILE_NAME) : 0,
        has_file && tsp_has(&line, NUMBER) ? (tsp_cell)(uint32_t)tsp_get_uint(&line, NUMBER)
                                           : TSP_NULL,
        TSP_NULL};
  }
  return tsp_symbols_add(self->stacks, self->lines.items, self->lines.count);
}

static void read_module_symbols(void *module, const tsp_packet *packet) {
  enum { PATH = 1, BUILD_ID = 2, ADDRESSES = 3, ADDRESS = 1 };
  (void)module;
  names *self = names_of(packet);
  tsp_interner *strings = &packet->chunk->scribe.strings;
  tsp_message file, address;
  tsp_message_read(&file, packet->content);
  uint64_t key = key_of_file(tsp_get_string(strings, &file, PATH),
                             tsp_intern_build_id(strings, tsp_get_bytes(&file, BUILD_ID)));
  TSP_EACH_MESSAGE(address, &file, ADDRESSES) {
    tsp_row set = add_lines(self, strings, &address);
    if (set != TSP_NO_ROW)
      tsp_map_set(&self->symbol_sets, key, tsp_get_uint(&address, ADDRESS), set + 1);
  }
}

static void read_deobfuscation(void *module, const tsp_packet *packet) {
  (void)module;
  tsp_deobfuscator_read(names_of(packet)->deobfuscator, packet->content);
}

static const tsp_packet_claim claims[] = {
    {PACKET_MODULE_SYMBOLS, .read = read_module_symbols, .raw = true},
    {PACKET_DEOBFUSCATION, .read = read_deobfuscation, .raw = true},
    {0},
};

const tsp_proto_module tsp_frame_names_module = {.claims = claims};
