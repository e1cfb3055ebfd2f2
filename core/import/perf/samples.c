/* An event is varints: attr | mode and parts | pid | tid ^ pid | cpu + 1 | period, then its chain
 * in 4 bytes, and then the optional parts, each after its size. A stack that waits to be unwound
 * has the address of its result, as a varint, in place of a chain. */
#include "core/import/perf/samples.h"

enum { WORD = sizeof(uint64_t), HEAD_VARINTS = 6, REGISTERS_ABI_64 = 2 };
enum { HAS_THREAD = 8, IS_PUT_ASIDE = 16, HAS_EXTRAS = 32 };
enum { READ_ENABLED = 1, READ_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };
enum { BRANCH_CALL_STACK = 1 << 11, BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

/* A record's fields, as far as they are used. */
typedef struct fields {
  tsp_perf_sample sample;
  int64_t ts;
  uint64_t ip;
  tsp_str chain;
  tsp_perf_user_stack user;
} fields;

void tsp_perf_decoder_init(tsp_perf_decoder *decoder, tsp_memory *memory, tsp_event_kind kind,
                           tsp_perf_chains *chains, tsp_perf_user_stacks *stacks) {
  *decoder = (tsp_perf_decoder){kind, .chain.memory = memory, .readings.memory = memory,
                                .stack_writer = {stacks, .open.memory = memory}};
  tsp_interner_init(&decoder->chains, &chains->pool, chains->lock, memory);
}

static tsp_str take_readings(tsp_perf_reader *reader, uint64_t format, tsp_buffer *out) {
  size_t times = (size_t)__builtin_popcountll(format & (READ_ENABLED | READ_RUNNING));
  uint64_t count = 1;
  if (format & READ_GROUP) {
    count = tsp_perf_u64(reader);
    tsp_perf_take_array(reader, times, WORD);
    times = 0;
  }
  out->size = 0;
  for (uint64_t i = 0; i < count && !reader->failed; i++) {
    uint64_t value = tsp_perf_u64(reader);
    tsp_perf_take_array(reader, times, WORD);
    uint64_t id = format & READ_ID ? tsp_perf_u64(reader) : 0;
    if (format & READ_LOST) tsp_perf_u64(reader);
    if (id == 0 && i > 0) continue; /* There is no telling whose count it is. */
    tsp_buffer_varint(out, id);
    tsp_buffer_varint(out, value);
  }
  return tsp_buffer_str(out);
}

static tsp_str take_branches(tsp_perf_reader *reader, uint64_t type) {
  uint64_t count = tsp_perf_u64(reader);
  if (type & BRANCH_HW_INDEX) tsp_perf_u64(reader);
  tsp_str branches = tsp_perf_take_array(reader, count, (size_t)TSP_PERF_BRANCH_WORDS * WORD);
  if (type & BRANCH_COUNTERS) tsp_perf_take_array(reader, count, WORD);
  return branches;
}

static void take_user_state(tsp_perf_reader *reader, const tsp_perf_attr *attr,
                            tsp_perf_user_stack *out) {
  uint64_t abi = attr->sample_type & PERF_HAS_USER_REGISTERS ? tsp_perf_u64(reader) : 0;
  out->is_64_bit = abi == REGISTERS_ABI_64;
  out->register_mask = abi ? attr->user_registers : 0;
  out->registers =
      tsp_perf_take_array(reader, (uint64_t)__builtin_popcountll(out->register_mask), WORD);
  out->bytes = tsp_perf_take(reader, tsp_perf_u64(reader));
  uint64_t filled = out->bytes.size ? tsp_perf_u64(reader) : 0;
  out->bytes.size = TSP_MIN(out->bytes.size, filled);
}

static inline bool read_fields(tsp_perf_decoder *decoder, const tsp_perf_attr *attr, tsp_str body,
                               fields *out) {
  tsp_perf_reader reader = tsp_perf_reader_of(body);
  tsp_perf_sample *sample = &out->sample;
  uint64_t type = attr->sample_type;
  if (type & PERF_HAS_IDENTIFIER) tsp_perf_u64(&reader);
  out->ip = type & PERF_HAS_IP ? tsp_perf_u64(&reader) : 0;
  uint64_t ids = type & PERF_HAS_TID ? tsp_perf_u64(&reader) : 0;
  sample->pid = (uint32_t)ids;
  sample->tid = (uint32_t)(ids >> 32);
  out->ts = type & PERF_HAS_TIME ? (int64_t)tsp_perf_u64(&reader) : 0;
  if (type & PERF_HAS_ADDR) tsp_perf_u64(&reader);
  if (type & PERF_HAS_ID) tsp_perf_u64(&reader);
  if (type & PERF_HAS_STREAM_ID) tsp_perf_u64(&reader);
  sample->cpu = type & PERF_HAS_CPU ? (uint32_t)tsp_perf_u64(&reader) : TSP_MOST_CPUS;
  sample->period = type & PERF_HAS_PERIOD ? tsp_perf_u64(&reader) : attr->period;
  sample->readings = type & PERF_HAS_READ
                         ? take_readings(&reader, attr->read_format, &decoder->readings)
                         : TSP_STR("");
  out->chain =
      tsp_perf_take_array(&reader, type & PERF_HAS_CALLCHAIN ? tsp_perf_u64(&reader) : 0, WORD);
  sample->raw = tsp_perf_take(&reader, type & PERF_HAS_RAW ? tsp_perf_u32(&reader) : 0);
  if (attr->type != PERF_TYPE_TRACEPOINT) sample->raw.size = 0;
  sample->branches =
      type & PERF_HAS_BRANCHES ? take_branches(&reader, attr->branch_sample_type) : TSP_STR("");
  out->user.registers.size = 0;
  /* Simpleperf takes these out of the samples that it unwinds, but leaves them in the attr. */
  if (type & PERF_HAS_USER_STACK && reader.rest.size) take_user_state(&reader, attr, &out->user);
  return !reader.failed;
}

/* How many words of a chain precede its first address of user code: all, if it has none. */
static size_t words_before_user_code(tsp_str chain) {
  size_t count = chain.size / WORD;
  for (size_t i = 0; i + 1 < count; i++)
    if (tsp_perf_word(chain.data, i) == PERF_CONTEXT_USER) return i + 1;
  return count;
}

/* Gives a chain its first marker, and the sampled address if it has no other. */
static tsp_str complete_chain(tsp_buffer *room, const fields *read, bool has_ip) {
  bool marked = read->chain.size && tsp_perf_word(read->chain.data, 0) >= PERF_CONTEXT_LOWEST;
  if (TSP_LIKELY(marked && read->chain.size > WORD)) return read->chain;
  perf_mode mode = read->sample.mode;
  room->size = 0;
  tsp_perf_chain_push(room, mode == PERF_MODE_KERNEL ? PERF_CONTEXT_KERNEL
                            : mode <= PERF_MODE_USER ? PERF_CONTEXT_USER
                                                     : PERF_CONTEXT_HYPERVISOR);
  if (read->chain.size && !marked)
    tsp_buffer_append(room, read->chain);
  else if (has_ip)
    tsp_perf_chain_push(room, read->ip);
  return tsp_buffer_str(room);
}

/* With `--call-graph lbr`, the branches are the calls that have not returned. */
static tsp_str add_calls(tsp_buffer *room, tsp_str chain, tsp_str calls) {
  size_t kept = TSP_MIN(chain.size, (words_before_user_code(chain) + 1) * WORD);
  bool has_user_code = words_before_user_code(chain) < chain.size / WORD;
  if (chain.data != (const char *)room->data) {
    room->size = 0;
    tsp_buffer_append(room, chain);
  }
  room->size = kept;
  if (!has_user_code) {
    tsp_perf_chain_push(room, PERF_CONTEXT_USER);
    tsp_perf_chain_push(room, tsp_perf_word(calls.data, 1));
  }
  for (size_t i = 0; i < calls.size / WORD; i += TSP_PERF_BRANCH_WORDS)
    tsp_perf_chain_push(room, tsp_perf_word(calls.data, i) + 1); /* As a return address. */
  return tsp_buffer_str(room);
}

void tsp_perf_decoder_flush(tsp_perf_decoder *decoder, tsp_events *events) {
  uint32_t ids[TSP_MOST_EXPECTED];
  tsp_intern_few(&decoder->chains, decoder->waiting, decoder->waiting_count, ids);
  for (size_t i = 0; i < decoder->waiting_count; i++)
    memcpy(events->bytes.data + decoder->places[i], &ids[i], sizeof *ids);
  decoder->waiting_count = 0;
}

static uint32_t intern_chain(tsp_perf_decoder *decoder, tsp_str chain) {
  return chain.size > WORD ? tsp_intern(&decoder->chains, chain) : 0;
}

/* Chains are looked up in batches, unless one is in room that the next will use. */
static inline void pack_chain(tsp_perf_decoder *decoder, tsp_str chain, tsp_events *events) {
  uint32_t id = 0;
  if (chain.data == (const char *)decoder->chain.data) {
    id = intern_chain(decoder, chain);
  } else {
    if (decoder->waiting_count == TSP_MOST_EXPECTED) tsp_perf_decoder_flush(decoder, events);
    decoder->places[decoder->waiting_count] = events->bytes.size;
    decoder->waiting[decoder->waiting_count++] = chain;
  }
  tsp_buffer_append(&events->bytes, (tsp_str){(const char *)&id, sizeof id});
}

static void pack_part(tsp_buffer *payload, tsp_str part) {
  tsp_buffer_varint(payload, part.size);
  tsp_buffer_append(payload, part);
}

bool tsp_perf_decode_sample(tsp_perf_decoder *decoder, const tsp_perf_attr *attr, uint16_t misc,
                            tsp_str body, uint64_t offset, tsp_events *events) {
  fields read;
  tsp_perf_sample *sample = &read.sample;
  sample->mode = misc & PERF_MODE_MASK;
  if (!read_fields(decoder, attr, body, &read)) return false;
  unsigned parts = sample->mode | (attr->sample_type & PERF_HAS_TID ? HAS_THREAD : 0);

  tsp_str chain = complete_chain(&decoder->chain, &read, attr->sample_type & PERF_HAS_IP);
  if (sample->branches.size && attr->branch_sample_type & BRANCH_CALL_STACK) {
    chain = add_calls(&decoder->chain, chain, sample->branches);
    sample->branches.size = 0;
  }
  uintptr_t put_aside = 0;
  if (read.user.registers.size && words_before_user_code(read.chain) == read.chain.size / WORD) {
    read.user.offset = offset ? offset + (uint64_t)(read.user.bytes.data - body.data) : 0;
    read.user.ts = read.ts;
    read.user.pid = sample->pid;
    read.user.known_chain = intern_chain(decoder, chain);
    put_aside = (uintptr_t)tsp_perf_put_aside(&decoder->stack_writer, &read.user);
    parts |= IS_PUT_ASIDE;
  }
  if (sample->readings.size || sample->raw.size || sample->branches.size) parts |= HAS_EXTRAS;

  tsp_buffer *payload = tsp_event_start(events, decoder->kind, read.ts, 0);
  uint8_t *at = tsp_buffer_reserve(payload, (size_t)HEAD_VARINTS * TSP_VARINT_MAX);
  at = tsp_varint_put(at, attr->index);
  at = tsp_varint_put(at, parts);
  at = tsp_varint_put(at, sample->pid);
  at = tsp_varint_put(at, sample->tid ^ sample->pid);
  at = tsp_varint_put(at, sample->cpu < TSP_MOST_CPUS ? (uint64_t)sample->cpu + 1 : 0);
  tsp_buffer_commit(payload, tsp_varint_put(at, sample->period));
  if (parts & IS_PUT_ASIDE)
    tsp_buffer_varint(payload, put_aside);
  else
    pack_chain(decoder, chain, events);
  if (parts & HAS_EXTRAS) {
    pack_part(payload, sample->readings);
    pack_part(payload, sample->raw);
    pack_part(payload, sample->branches);
  }
  return true;
}

static tsp_str unpack_part(const uint8_t **at) {
  size_t size = tsp_varint_take(at);
  *at += size;
  return (tsp_str){(const char *)*at - size, size};
}

void tsp_perf_unpack_sample(const uint8_t *payload, tsp_perf_sample *out) {
  out->attr = (uint32_t)tsp_varint_take(&payload);
  uint64_t parts = tsp_varint_take(&payload);
  out->mode = parts & PERF_MODE_MASK;
  out->has_thread = parts & HAS_THREAD;
  out->pid = (uint32_t)tsp_varint_take(&payload);
  out->tid = (uint32_t)tsp_varint_take(&payload) ^ out->pid;
  uint64_t cpu = tsp_varint_take(&payload);
  out->cpu = cpu ? (tsp_cell)cpu - 1 : TSP_NULL;
  out->period = tsp_varint_take(&payload);
  if (parts & IS_PUT_ASIDE) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    out->stack = *(const tsp_perf_unwound *)(uintptr_t)tsp_varint_take(&payload);
  } else {
    out->stack.error = NULL;
    memcpy(&out->stack.chain, payload, sizeof out->stack.chain);
    payload += sizeof out->stack.chain;
  }
  bool has_extras = parts & HAS_EXTRAS;
  out->readings = has_extras ? unpack_part(&payload) : TSP_STR("");
  out->raw = has_extras ? unpack_part(&payload) : TSP_STR("");
  out->branches = has_extras ? unpack_part(&payload) : TSP_STR("");
}
