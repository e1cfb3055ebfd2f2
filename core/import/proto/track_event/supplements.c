/* supplements.c: reads what says how events are to be understood, wherever in the trace it comes:
 * descriptors of extensions, and tables that translate hashes and obfuscated names. */
#include "core/import/proto/track_event/args.h"
#include "core/input/inflater.h"

enum { MOST_INFLATED_BYTES = 64 << 20 };

typedef struct tsp_inflated_set {
  tsp_stream sink;
  tsp_buffer bytes; /* Its scope also holds the inflater, and is freed after each set. */
} inflated_set;

static tsp_status keep_bytes(tsp_stream *sink, tsp_str bytes, tsp_error *err) {
  tsp_buffer *kept = &TSP_CONTAINER_OF(sink, inflated_set, sink)->bytes;
  if (kept->size + bytes.size > MOST_INFLATED_BYTES)
    return tsp_fail(err, TSP_BAD_INPUT, "a set of descriptors holds over 64 MiB");
  tsp_buffer_append(kept, bytes);
  return TSP_OK;
}

static void drop_bytes(void *object) {
  inflated_set *set = object;
  tsp_memory_free(set->bytes.memory);
  set->bytes = (tsp_buffer){0};
}

static bool add_gzipped_set(tsp_track_events *self, tsp_interner *strings, tsp_str gzipped) {
  if (!self->inflated_set) {
    self->inflated_set = TSP_NEW(self->memory, inflated_set);
    self->inflated_set->sink.write = keep_bytes;
    tsp_memory_defer(self->memory, drop_bytes, self->inflated_set);
  }
  inflated_set *set = self->inflated_set;
  if (!(set->bytes.memory = tsp_memory_new())) tsp_out_of_memory();
  tsp_compression kind = tsp_compression_of(gzipped) == TSP_GZIP ? TSP_GZIP : TSP_ZLIB;
  tsp_inflater *inflater = tsp_inflater_new(set->bytes.memory, kind, &set->sink);
  tsp_stream *stream = tsp_inflater_stream(inflater);
  tsp_error err;
  uint64_t produced = 0;
  bool added = stream->write(stream, gzipped, &err) == TSP_OK &&
               !tsp_inflater_fault(inflater, &produced) &&
               tsp_schema_add_set(&self->schema, strings, tsp_buffer_str(&set->bytes));
  drop_bytes(set);
  return added;
}

void tsp_read_extension_descriptor(void *module, const tsp_packet *packet) {
  enum { SET = 1, GZIPPED_SET = 2 };
  tsp_track_events *self = module;
  tsp_interner *strings = &packet->chunk->scribe.strings;
  tsp_message descriptor;
  bool whole = tsp_message_read(&descriptor, packet->content);
  whole &= tsp_has(&descriptor, GZIPPED_SET)
               ? add_gzipped_set(self, strings, tsp_get_bytes(&descriptor, GZIPPED_SET))
               : tsp_schema_add_set(&self->schema, strings, tsp_get_bytes(&descriptor, SET));
  if (!whole) tsp_packet_problem(packet, &tsp_stat_extension_descriptor_errors);
}

static bool add_translation(tsp_track_events *self, tsp_interner *strings, tsp_translation table,
                            tsp_str bytes) {
  enum { KEY = 1, VALUE = 2 };
  tsp_message entry;
  if (!tsp_message_read(&entry, bytes)) return false;
  tsp_strid name = tsp_intern(strings, tsp_get_bytes(&entry, VALUE));
  bool by_name = table == TSP_SLICE_NAMES || table == TSP_TRACK_NAMES;
  uint64_t key =
      by_name ? tsp_intern(strings, tsp_get_bytes(&entry, KEY)) : tsp_get_uint(&entry, KEY);
  if (table == TSP_SLICE_NAMES)
    tsp_slices_rename(&self->trackers->slices, (tsp_strid)key, name);
  else
    tsp_map_set(&self->translations, table, key, name);
  return true;
}

void tsp_read_translation_table(void *module, const tsp_packet *packet) {
  /* By the field of TranslationTable, and the field of the table in it. */
  static const tsp_translation tables[][3] = {
      [1][1] = TSP_HISTOGRAMS, [2][1] = TSP_USER_ACTIONS, [3][1] = TSP_MARK_SITES,
      [3][2] = TSP_MARKS,      [4][1] = TSP_SLICE_NAMES,  [5][1] = TSP_TRACK_NAMES,
      [6][1] = TSP_STUDIES,
  };
  tsp_fields kinds = tsp_fields_of(packet->content);
  bool whole = true;
  for (tsp_field kind; tsp_next_field(&kinds, &kind);) {
    tsp_fields entries = tsp_fields_of(tsp_field_bytes(&kind));
    for (tsp_field entry; tsp_next_field(&entries, &entry);) {
      bool listed = kind.number < TSP_COUNT_OF(tables) && entry.number < TSP_COUNT_OF(tables[0]);
      tsp_translation table = listed ? tables[kind.number][entry.number] : 0;
      whole &= table && add_translation(module, &packet->chunk->scribe.strings, table,
                                        tsp_field_bytes(&entry));
    }
    whole &= tsp_fields_whole(&entries);
  }
  if (!whole || !tsp_fields_whole(&kinds))
    tsp_packet_problem(packet, &tsp_stat_translation_table_errors);
}
