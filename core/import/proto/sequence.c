/* sequence.c: the incremental state of one writer. */
#include "core/import/proto/sequence.h"

#include "core/import/proto/fields.h"

enum { ENTRY_IID = 1, ENTRY_TEXT = 2 };

/* An array takes an id only if that leaves few holes, so its size follows the number of entries. */
enum { INDEXED_KINDS = 64, MAX_ID_GAP = 16 };

tsp_sequence *tsp_sequence_new(tsp_memory *memory, uint32_t id) {
  tsp_sequence *sequence = TSP_NEW(memory, tsp_sequence);
  sequence->id = id;
  sequence->defaults.memory = sequence->messages.memory = memory;
  sequence->scattered_index.memory = memory;
  return sequence;
}

void tsp_sequence_clear(tsp_sequence *sequence) {
  for (size_t kind = 0; kind < sequence->by_kind.count; kind++)
    sequence->by_kind.items[kind].entries.count = sequence->by_kind.items[kind].strings.count = 0;
  sequence->scattered.count = 0;
  tsp_map_clear(&sequence->scattered_index);
  sequence->messages.size = 0;
  sequence->valid = true;
  sequence->epoch++;
  tsp_sequence_set_defaults(sequence, TSP_STR(""));
}

void tsp_sequence_lose(tsp_sequence *sequence) {
  sequence->valid = false;
  sequence->epoch++;
  sequence->changes++;
}

void tsp_sequence_set_defaults(tsp_sequence *sequence, tsp_str defaults) {
  sequence->defaults.size = 0;
  tsp_buffer_append(&sequence->defaults, defaults);
  tsp_message message;
  tsp_message_read(&message, defaults);
  sequence->default_clock_id = (uint32_t)tsp_get_uint(&message, TSP_PACKET_CLOCK_ID);
  sequence->changes++;
}

static tsp_interned_entry *add_entry(tsp_sequence *sequence, uint32_t kind, uint64_t iid) {
  tsp_memory *memory = sequence->messages.memory;
  tsp_interned_kind *known =
      kind < INDEXED_KINDS ? TSP_REACH(memory, &sequence->by_kind, kind) : NULL;
  if (known && iid < known->entries.count + MAX_ID_GAP) {
    while (known->entries.count <= iid) {
      *TSP_PUSH(memory, &known->entries) = (tsp_interned_entry){0};
      *TSP_PUSH(memory, &known->strings) = 0;
    }
    return &known->entries.items[iid];
  }
  tsp_map_set(&sequence->scattered_index, kind, iid, sequence->scattered.count + 1);
  return TSP_PUSH(memory, &sequence->scattered);
}

bool tsp_sequence_intern(tsp_sequence *sequence, uint32_t kind, tsp_str message) {
  tsp_fields fields = tsp_fields_of(message);
  tsp_field field;
  /* Writers put the id first, which spares a call. */
  if (!tsp_next_field(&fields, &field)) return false;
  if (field.number != ENTRY_IID && !tsp_find_field(&fields, ENTRY_IID, &field)) return false;
  uint64_t iid = tsp_field_uint(&field);
  if (tsp_sequence_find(sequence, kind, iid)) return true;
  *add_entry(sequence, kind, iid) =
      (tsp_interned_entry){.at = sequence->messages.size, .size = (uint32_t)message.size};
  tsp_buffer_append(&sequence->messages, message);
  return true;
}

tsp_str tsp_sequence_text(const tsp_sequence *sequence, const tsp_interned_entry *entry) {
  tsp_fields fields = tsp_fields_of(tsp_sequence_message(sequence, entry));
  tsp_str text = TSP_STR("");
  tsp_next_bytes(&fields, ENTRY_TEXT, &text);
  return text;
}

tsp_strid tsp_sequence_intern_text(tsp_sequence *sequence, uint32_t kind, uint64_t iid,
                                   tsp_interner *strings) {
  const tsp_interned_entry *entry = tsp_sequence_find(sequence, kind, iid);
  if (!entry) return 0;
  tsp_strid id = tsp_intern(strings, tsp_sequence_text(sequence, entry));
  if (kind < sequence->by_kind.count && iid < sequence->by_kind.items[kind].strings.count)
    sequence->by_kind.items[kind].strings.items[iid] = id;
  return id;
}
