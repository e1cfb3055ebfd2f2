/* A reader that has met damage may write anything, so every record is checked. */
#include "core/import/ctf/decoder.h"

#include "core/import/ctf/reader.h"
#include "core/import/ctf/stats.h"

enum { RUN_EVENTS = 16 << 10 };

/* `at` is NULL once something has been wrong. */
typedef struct cursor {
  const uint8_t *at, *end;
} cursor;

static inline uint64_t take(cursor *from) {
  uint64_t value = 0;
  if (TSP_LIKELY(from->at)) from->at = tsp_varint_read(from->at, from->end, &value);
  return value;
}

static tsp_str take_text(cursor *from) {
  uint64_t size = take(from);
  if (from->at && size > (size_t)(from->end - from->at)) from->at = NULL;
  if (!from->at) return TSP_STR("");
  from->at += size;
  return (tsp_str){(const char *)from->at - size, size};
}

static tsp_scribe *scribe_of(const tsp_ctf_decoder *self) {
  return &self->handler->import->trackers->draft.scribe;
}

void tsp_ctf_decoder_init(tsp_ctf_decoder *decoder, tsp_ctf_handler *handler,
                          const tsp_ctf_trace *trace, tsp_memory *scratch) {
  *decoder =
      (tsp_ctf_decoder){handler, trace, .pending.memory = scratch, .events.bytes.memory = scratch};
  decoder->maker.packed.memory = handler->import->memory;
  tsp_stats_init(&decoder->stats, scratch);
  *TSP_PUSH(scratch, &decoder->keys) = TSP_ARG_ROOT;
}

static void make_run(tsp_ctf_decoder *self) {
  tsp_run run = tsp_run_make(&self->maker, &self->events, &self->stats);
  if (run.bytes) *TSP_PUSH(self->pending.memory, &self->runs) = run;
}

void tsp_ctf_decoder_flush(tsp_ctf_decoder *decoder) {
  make_run(decoder);
  tsp_memory *memory = decoder->maker.packed.memory;
  tsp_release(memory, decoder->maker.keys.items);
  tsp_release(memory, decoder->maker.packed.data);
  decoder->maker = (tsp_run_maker){.packed.memory = memory};
}

static bool take_key(tsp_ctf_decoder *self, cursor *from) {
  uint64_t parent = take(from);
  uint64_t element = take(from);
  if (parent >= self->keys.count) return false;
  tsp_arg_writer *args = &scribe_of(self)->args;
  tsp_arg_name name = element ? tsp_arg_element(args, self->keys.items[parent], element - 1)
                              : tsp_arg_member(args, self->keys.items[parent], take_text(from));
  *TSP_PUSH(self->pending.memory, &self->keys) = name;
  return true;
}

static bool take_event(tsp_ctf_decoder *self, cursor *from) {
  uint64_t class_id = take(from);
  uint64_t cpu = take(from);
  self->ts = (int64_t)((uint64_t)self->ts + (uint64_t)tsp_unzigzag(take(from)));
  tsp_arg_writer *args = &scribe_of(self)->args;
  for (uint64_t tag = 0; (tag = take(from));) {
    uint64_t key = tag >> TSP_CTF_TYPE_BITS;
    tsp_arg_type type = tag & ((1 << TSP_CTF_TYPE_BITS) - 1);
    if (key == 0 || key >= self->keys.count || type > TSP_ARG_REAL)
      from->at = NULL;
    else if (type == TSP_ARG_STRING)
      tsp_arg_add_text(args, self->keys.items[key], take_text(from));
    else
      tsp_arg_add(args, self->keys.items[key], type, tsp_unzigzag(take(from)));
  }
  if (!from->at || class_id >= self->classes.count) {
    tsp_arg_truncate(args, 0);
    return false;
  }
  tsp_ctf_add_event(self->handler, &self->events, self->classes.items[class_id], self->ts,
                    cpu - 1 < TSP_MOST_CPUS ? (uint32_t)cpu - 1 : TSP_CTF_NO_CPU);
  if (self->events.list.count == RUN_EVENTS) make_run(self);
  return true;
}

static bool take_loss(tsp_ctf_decoder *self, cursor *from) {
  static const tsp_stat *const stats[TSP_CTF_LOSSES] = {
      [TSP_CTF_LOST_EVENTS] = &tsp_stat_ctf_events_discarded,
      [TSP_CTF_LOST_PACKETS] = &tsp_stat_ctf_packets_discarded,
      [TSP_CTF_LOST_UNCOUNTED] = &tsp_stat_ctf_uncounted_discards,
      [TSP_CTF_LOST_TIME] = &tsp_stat_ctf_event_without_time,
      [TSP_CTF_LOST_ELEMENTS] = &tsp_stat_ctf_array_truncated,
  };
  uint64_t kind = take(from);
  uint64_t cpu = take(from) - 1;
  uint64_t count = take(from);
  if (kind >= TSP_CTF_LOSSES) return false;
  if (count > UINT32_MAX) { /* A counter has gone backwards. */
    kind = TSP_CTF_LOST_UNCOUNTED;
    count = 1;
  }
  bool is_by_cpu = kind <= TSP_CTF_LOST_PACKETS && cpu < TSP_MOST_CPUS;
  tsp_stats_add(&self->stats, stats[kind], is_by_cpu ? (int64_t)cpu : TSP_NO_INDEX, (int64_t)count);
  return true;
}

static bool take_record(tsp_ctf_decoder *self, cursor *from) {
  tsp_ctf_class *event_class = NULL;
  switch (take(from)) {
    case TSP_CTF_EVENT: return take_event(self, from);
    case TSP_CTF_KEY: return take_key(self, from);
    case TSP_CTF_LOSS: return take_loss(self, from);
    case TSP_CTF_CLASS:
      event_class = tsp_ctf_class_of(self->handler, self->trace, take_text(from));
      *TSP_PUSH(self->pending.memory, &self->classes) = event_class;
      return true;
    case TSP_CTF_CLOCK:
      self->clock_offset = tsp_unzigzag(take(from));
      self->has_clock = true;
      return true;
    case TSP_CTF_STREAM_END: make_run(self); return true;
    case TSP_CTF_FAILURE:
      self->failure = tsp_intern(&scribe_of(self)->strings, take_text(from));
      return true;
    case TSP_CTF_DONE: self->is_done = true; return true;
    default: return false;
  }
}

bool tsp_ctf_decode(tsp_ctf_decoder *decoder) {
  const uint8_t *at = decoder->pending.data;
  const uint8_t *end = at + decoder->pending.size;
  for (uint32_t size = 0; (size_t)(end - at) >= sizeof size; at += sizeof size + size) {
    memcpy(&size, at, sizeof size);
    if (size > (size_t)(end - at) - sizeof size) break;
    for (cursor from = {at + sizeof size, at + sizeof size + size}; from.at != from.end;)
      if (!take_record(decoder, &from) || !from.at) return false;
  }
  if (at != decoder->pending.data)
    tsp_buffer_consume(&decoder->pending, (size_t)(at - decoder->pending.data));
  return true;
}
