#include "core/import/perf/records.h"

#include <zstd.h>

#include "core/import/perf/features.h"
#include "core/import/perf/stats.h"
#include "core/import/perf/tasks.h"

enum { WINDOW_BYTES = 128 << 10, MOST_COPIED_BYTES = 8 << 20, WORD = sizeof(uint64_t) };

typedef struct listed_sample {
  const tsp_perf_attr *attr;
  const char *body; /* NULL if it is the next in the copies. */
  uint64_t offset;
  uint16_t size, misc;
  bool is_inner; /* Then the offset is that of the record around it. */
} listed_sample;

/* A chunk's state. */
typedef struct sample_list {
  tsp_perf_decoder decoder;
  TSP_ARRAY(listed_sample) samples;
  tsp_buffer copies;
} sample_list;

/* A record that is being read. */
typedef struct reading {
  tsp_perf_records *records;
  tsp_perf_recording *recording;
  tsp_chunk *chunk;
  tsp_perf_framer *framer;
  const tsp_perf_record *record;
  tsp_perf_reader fields;
} reading;

static void read_inner(const reading *outer, tsp_perf_framer *framer, tsp_str bytes);

void tsp_perf_records_init(tsp_perf_records *records) {
  tsp_memory *memory = records->memory = records->recording->trackers->draft.memory;
  records->untimed.bytes.memory = records->deferred.memory = records->file.partial.memory = memory;
  records->inflated.partial.memory = records->unsplit.partial.memory = memory;
}

void tsp_perf_decode_listed(tsp_chunk *chunk) {
  sample_list *list = chunk->state;
  if (!list) return;
  tsp_perf_reader copies = tsp_perf_reader_of(tsp_buffer_str(&list->copies));
  for (size_t i = 0; i < list->samples.count; i++) {
    const listed_sample *next = &list->samples.items[i];
    tsp_str body =
        next->body ? (tsp_str){next->body, next->size} : tsp_perf_take(&copies, next->size);
    uint64_t offset = next->is_inner ? 0 : next->offset + PERF_HEADER_BYTES;
    if (!tsp_perf_decode_sample(&list->decoder, next->attr, next->misc, body, offset,
                                &chunk->events))
      tsp_stats_at_byte(&chunk->scribe.stats, &tsp_stat_perf_record_skipped, next->offset);
  }
  tsp_perf_decoder_flush(&list->decoder, &chunk->events);
  tsp_perf_stack_writer_flush(&list->decoder.stack_writer);
  list->samples.count = list->copies.size = 0;
}

static sample_list *list_of(tsp_perf_records *records, tsp_chunk *chunk) {
  if (TSP_LIKELY(chunk->state)) return chunk->state;
  sample_list *list = chunk->state = TSP_NEW(records->memory, sample_list);
  tsp_perf_decoder_init(&list->decoder, records->memory, records->sample_kind, records->chains,
                        records->stacks);
  list->copies.memory = records->memory;
  return list;
}

static inline bool list_sample(tsp_perf_records *records, tsp_chunk *chunk,
                               const tsp_perf_record *record, bool is_inner) {
  const tsp_perf_attr *attr = tsp_perf_attr_of_sample(records->recording, record->body);
  if (!attr) return false;
  sample_list *list = list_of(records, chunk);
  records->has_events = true;
  *TSP_PUSH(records->memory, &list->samples) =
      (listed_sample){attr,           record->is_transient ? NULL : record->body.data,
                      record->offset, (uint16_t)record->body.size,
                      record->misc,   is_inner};
  if (!record->is_transient) return true;
  tsp_buffer_append(&list->copies, record->body);
  if (list->copies.size > MOST_COPIED_BYTES) tsp_perf_decode_listed(chunk);
  return true;
}

static tsp_strid intern(const reading *in, tsp_str text) {
  return tsp_intern(&in->chunk->scribe.strings, text);
}

static void count(const reading *in, const tsp_stat *stat) {
  tsp_stats_at_byte(&in->chunk->scribe.stats, stat, in->record->offset);
}

static void add_up(const reading *in, const tsp_stat *stat, int64_t index, uint64_t amount) {
  tsp_stats_add(&in->chunk->scribe.stats, stat, index, (int64_t)TSP_MIN(amount, INT64_MAX));
}

/* For when the record's own fields have been taken. */
static tsp_perf_stamp stamp_of(const reading *in) {
  return tsp_perf_stamp_of(in->recording, in->fields.rest);
}

static void add_task_event(const reading *in, tsp_perf_task_event event) {
  if (in->fields.failed) return;
  tsp_perf_stamp stamp = stamp_of(in);
  event.cpu = stamp.cpu;
  in->records->has_events |= stamp.ts != 0;
  tsp_perf_add_task_event(stamp.ts ? &in->chunk->events : &in->records->untimed,
                          in->records->task_kind, stamp.ts, &event);
}

static bool is_anonymous(tsp_str path) {
  static const char *const starts[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                       "[heap]", "[stack",    "[anon:"};
  for (size_t i = 0; i < TSP_COUNT_OF(starts); i++)
    if (tsp_str_starts_with(path, tsp_str_of(starts[i]))) return true;
  return false;
}

static uint64_t end_of(uint64_t start, uint64_t size) {
  return start + TSP_MIN(size, UINT64_MAX - start);
}

static void read_mmap(reading *in) {
  enum { IDENTITY_BYTES = 24, PROT_EXECUTE = 4, PROT_SIMPLEPERF_JIT = 0x4000 };
  tsp_perf_reader *fields = &in->fields;
  uint16_t misc = in->record->misc;
  perf_mode mode = misc & PERF_MODE_MASK;
  tsp_perf_task_event task = {TSP_PERF_SEEN, .pid = tsp_perf_u32(fields)};
  task.tid = tsp_perf_u32(fields);
  tsp_perf_region region = {tsp_perf_u64(fields), .in_kernel = mode == PERF_MODE_KERNEL};
  region.end = end_of(region.start, tsp_perf_u64(fields));
  region.offset = tsp_perf_u64(fields);
  uint32_t protection = misc & PERF_MISC_MMAP_DATA ? 0 : PROT_EXECUTE;
  if (in->record->type == PERF_MMAP2) {
    tsp_perf_reader identity = tsp_perf_reader_of(tsp_perf_take(fields, IDENTITY_BYTES));
    size_t id_size = tsp_perf_u32(&identity) & UINT8_MAX;
    if (misc & PERF_MISC_MMAP_BUILD_ID)
      region.build_id = tsp_perf_build_id_text(in->recording, tsp_perf_take(&identity, id_size));
    protection = (uint32_t)tsp_perf_u64(fields); /* The flags follow it. */
  }
  tsp_str path = tsp_perf_take_text(fields);
  bool covers_everything = region.end - region.start == UINT64_MAX && tsp_str_is(path, "[bpf]");
  if (fields->failed || mode > PERF_MODE_USER || covers_everything) return;
  region.is_jitted = protection & PROT_SIMPLEPERF_JIT;
  region.path = protection & PROT_EXECUTE && !region.in_kernel && is_anonymous(path)
                    ? tsp_intern_printf(&in->chunk->scribe.strings, "/tmp/perf-%u.map", task.pid)
                    : intern(in, path);
  tsp_perf_spaces_map(in->records->spaces, stamp_of(in).ts, task.pid, &region);
  if (!region.in_kernel) add_task_event(in, task);
}

static void read_kernel_symbol(reading *in) {
  enum { UNREGISTERED = 1 };
  tsp_perf_region region = {tsp_perf_u64(&in->fields), .in_kernel = true, .is_function = true};
  region.end = end_of(region.start, tsp_perf_u32(&in->fields));
  tsp_perf_u16(&in->fields); /* type */
  uint16_t flags = tsp_perf_u16(&in->fields);
  region.path = intern(in, tsp_perf_take_text(&in->fields));
  if (!in->fields.failed && !(flags & UNREGISTERED))
    tsp_perf_spaces_map(in->records->spaces, stamp_of(in).ts, 0, &region);
}

static void read_comm(reading *in) {
  tsp_perf_task_event task = {TSP_PERF_NAMED, .pid = tsp_perf_u32(&in->fields)};
  task.tid = tsp_perf_u32(&in->fields);
  task.name = intern(in, tsp_perf_take_text(&in->fields));
  add_task_event(in, task);
}

static void read_fork_or_exit(reading *in, tsp_perf_task_step step) {
  tsp_perf_task_event task = {step, .pid = tsp_perf_u32(&in->fields)};
  task.parent_pid = tsp_perf_u32(&in->fields);
  task.tid = tsp_perf_u32(&in->fields);
  task.parent_tid = tsp_perf_u32(&in->fields);
  tsp_perf_u64(&in->fields); /* The time, which the stamp repeats if the samples have one. */
  add_task_event(in, task);
  if (step == TSP_PERF_FORKED && task.pid != task.parent_pid && !in->fields.failed &&
      !(in->record->misc & PERF_MISC_FORK_MADE_UP))
    tsp_perf_spaces_fork(in->records->spaces, stamp_of(in).ts, task.pid, task.parent_pid);
}

static void read_switch(reading *in) {
  tsp_perf_stamp stamp = stamp_of(in);
  uint16_t misc = in->record->misc;
  if (stamp.tid == TSP_NULL) return;
  in->recording->has_switches_of_threads |= in->record->type == PERF_SWITCH;
  add_task_event(in,
                 (tsp_perf_task_event){!(misc & PERF_MISC_SWITCH_OUT)      ? TSP_PERF_SWITCHED_IN
                                       : misc & PERF_MISC_SWITCH_PREEMPTED ? TSP_PERF_PREEMPTED
                                                                           : TSP_PERF_SWITCHED_OUT,
                                       .pid = (uint32_t)stamp.pid, .tid = (uint32_t)stamp.tid});
}

static void read_lost(reading *in) {
  tsp_perf_u64(&in->fields); /* id */
  uint64_t lost = tsp_perf_u64(&in->fields);
  add_up(in, &tsp_stat_perf_cpu_lost_records, stamp_of(in).cpu, lost);
}

static void read_deferred_chain(reading *in) {
  uint64_t cookie = tsp_perf_u64(&in->fields);
  tsp_str chain = tsp_perf_take_array(&in->fields, tsp_perf_u64(&in->fields), WORD);
  tsp_map_set(&in->records->deferred, cookie, 0,
              tsp_intern(&list_of(in->records, in->chunk)->decoder.chains, chain));
}

static void read_attr(reading *in) {
  tsp_perf_reader head = in->fields;
  tsp_perf_u32(&head); /* type */
  tsp_str attr = tsp_perf_take(&in->fields, tsp_perf_u32(&head));
  in->fields.failed = !tsp_perf_add_attr(in->recording, attr, in->fields.rest);
}

static void read_event_type(reading *in) {
  uint64_t config = tsp_perf_u64(&in->fields);
  tsp_str name = tsp_until_nul(in->fields.rest);
  if (name.size)
    tsp_map_set(&in->recording->names_by_kind, TSP_PERF_ANY_TYPE, config, intern(in, name));
}

static void read_event_update(reading *in) {
  enum { NAME = 2 };
  uint64_t what = tsp_perf_u64(&in->fields);
  tsp_perf_attr *attr = tsp_perf_attr_of_id(in->recording, tsp_perf_u64(&in->fields));
  tsp_str name = tsp_until_nul(in->fields.rest);
  if (what == NAME && attr && name.size) attr->name = intern(in, name);
}

static void read_event_ids(reading *in) {
  tsp_perf_recording *recording = in->recording;
  for (uint64_t left = tsp_perf_u64(&in->fields); left > 0 && !in->fields.failed; left--) {
    uint64_t index = tsp_perf_u64(&in->fields);
    uint64_t id = tsp_perf_u64(&in->fields);
    if (index < recording->attrs.count)
      tsp_map_set_pointer(&recording->attrs_by_id, id, 0, recording->attrs.items[index]);
  }
}

/* perf writes the data after the record, and simpleperf inside it. */
static void read_tracing_data(reading *in) {
  uint32_t size = tsp_perf_u32(&in->fields);
  tsp_buffer *data = &in->recording->tracing_data;
  data->size = 0;
  if (in->record->body.size > WORD) {
    tsp_buffer_append(data, tsp_perf_take(&in->fields, size));
  } else {
    in->framer->loose_bytes = size;
    in->framer->loose_sink = data;
  }
}

static void read_auxtrace(reading *in) {
  in->framer->loose_bytes = tsp_perf_u64(&in->fields);
  in->framer->loose_sink = NULL;
  add_up(in, &tsp_stat_perf_aux_ignored, TSP_NO_INDEX, in->framer->loose_bytes);
}

static void read_feature(reading *in) {
  uint64_t id = tsp_perf_u64(&in->fields);
  if (!tsp_perf_read_feature(in->recording, id, in->fields.rest))
    count(in, &tsp_stat_perf_feature_damaged);
}

static void free_decompressor(void *decompressor) {
  ZSTD_freeDCtx(decompressor);
}

/* The compressed records hold one stream, which they cut without regard to the records in it. */
static void read_compressed(reading *in) {
  tsp_perf_records *records = in->records;
  tsp_str bytes = in->record->type == PERF_COMPRESSED2
                      ? tsp_perf_take(&in->fields, tsp_perf_u64(&in->fields))
                      : in->fields.rest;
  in->fields.failed |= in->framer != &records->file;
  if (in->fields.failed) return;
  if (!records->decompressor) {
    records->window = tsp_alloc(records->memory, WINDOW_BYTES);
    records->decompressor = ZSTD_createDCtx();
    if (!records->decompressor) tsp_out_of_memory();
    tsp_memory_defer(records->memory, free_decompressor, records->decompressor);
  }
  ZSTD_inBuffer input = {bytes.data, bytes.size, 0};
  for (bool is_full = false; input.pos < input.size || is_full;) {
    ZSTD_outBuffer output = {records->window, WINDOW_BYTES, 0};
    if (ZSTD_isError(ZSTD_decompressStream(records->decompressor, &output, &input))) {
      count(in, &tsp_stat_perf_decompression_failed);
      ZSTD_DCtx_reset(records->decompressor, ZSTD_reset_session_only);
      records->inflated.partial.size = 0;
      return;
    }
    read_inner(in, &records->inflated, (tsp_str){records->window, output.pos});
    is_full = output.pos == output.size;
  }
}

/* Simpleperf cuts a record of over 64 KiB, header and all, into these. */
static void read_split(reading *in) {
  tsp_perf_framer *unsplit = &in->records->unsplit;
  if (in->framer == unsplit) {
    in->fields.failed = true;
  } else if (in->record->type == SIMPLEPERF_SPLIT) {
    read_inner(in, unsplit, in->fields.rest);
  } else {
    in->fields.failed = tsp_perf_is_inside_record(unsplit);
    unsplit->partial.size = unsplit->loose_bytes = 0;
    unsplit->is_lost = false;
  }
}

/* For any but a sample. False if it is damaged. */
static bool read_record(reading *in) {
  const tsp_perf_record *record = in->record;
  tsp_perf_embedded *embedded = &in->recording->embedded;
  if (record->type >= SIMPLEPERF_KALLSYMS && record->type <= SIMPLEPERF_LAST)
    in->recording->is_simpleperf = true;
  switch (record->type) {
    case TSP_PERF_DAMAGED: return false;
    case PERF_MMAP:
    case PERF_MMAP2: read_mmap(in); break;
    case PERF_KSYMBOL: read_kernel_symbol(in); break;
    case PERF_COMM: read_comm(in); break;
    case PERF_FORK: read_fork_or_exit(in, TSP_PERF_FORKED); break;
    case PERF_EXIT: read_fork_or_exit(in, TSP_PERF_EXITED); break;
    case PERF_SWITCH:
    case PERF_SWITCH_CPU_WIDE: read_switch(in); break;
    case PERF_LOST: read_lost(in); break;
    case PERF_LOST_SAMPLES:
      add_up(in, &tsp_stat_perf_lost_samples, TSP_NO_INDEX, tsp_perf_u64(&in->fields));
      break;
    case PERF_THROTTLE: count(in, &tsp_stat_perf_throttled); break;
    case PERF_CALLCHAIN_DEFERRED: read_deferred_chain(in); break;
    case PERF_ATTR: read_attr(in); break;
    case PERF_EVENT_TYPE: read_event_type(in); break;
    case PERF_EVENT_UPDATE: read_event_update(in); break;
    case SIMPLEPERF_EVENT_ID: read_event_ids(in); break;
    case PERF_TRACING_DATA:
    case SIMPLEPERF_TRACING_DATA: read_tracing_data(in); break;
    case PERF_BUILD_ID: return tsp_perf_read_build_id(in->recording, record->misc, record->body);
    case PERF_AUXTRACE: read_auxtrace(in); break;
    case PERF_FEATURE: read_feature(in); break;
    case PERF_COMPRESSED:
    case PERF_COMPRESSED2: read_compressed(in); break;
    case SIMPLEPERF_SPLIT:
    case SIMPLEPERF_SPLIT_END: read_split(in); break;
    case SIMPLEPERF_KALLSYMS: return tsp_perf_embed_kallsyms(embedded, record->body);
    case SIMPLEPERF_DSO: return tsp_perf_embed_dso(embedded, record->body);
    case SIMPLEPERF_SYMBOL: return tsp_perf_embed_symbol(embedded, record->body);
    default:
      if (!tsp_perf_is_known_type(record->type))
        add_up(in, &tsp_stat_perf_unknown_record_type, record->type, 1);
  }
  return !in->fields.failed;
}

static inline void take_record(tsp_perf_records *records, tsp_chunk *chunk, tsp_perf_framer *framer,
                               const tsp_perf_record *record) {
  bool whole = TSP_LIKELY(record->type == PERF_SAMPLE)
                   ? list_sample(records, chunk, record, framer != &records->file)
                   : read_record(&(reading){records, records->recording, chunk, framer, record,
                                            tsp_perf_reader_of(record->body)});
  if (!whole)
    tsp_stats_at_byte(&chunk->scribe.stats, &tsp_stat_perf_record_skipped, record->offset);
}

static void read_inner(const reading *outer, tsp_perf_framer *framer, tsp_str bytes) {
  for (tsp_perf_record record; tsp_perf_next_record(framer, &bytes, &record);) {
    record.offset = outer->record->offset;
    record.is_transient = true;
    take_record(outer->records, outer->chunk, framer, &record);
  }
}

void tsp_perf_read_records(tsp_perf_records *records, tsp_chunk *chunk, tsp_str bytes) {
  for (tsp_perf_record record; tsp_perf_next_record(&records->file, &bytes, &record);)
    take_record(records, chunk, &records->file, &record);
}

bool tsp_perf_end_records(tsp_perf_records *records, tsp_chunk *chunk) {
  /* Taken from the recording, so that none of them can add to it while it is read. */
  tsp_str first_records = tsp_buffer_str(&records->recording->first_records);
  records->recording->first_records = (tsp_buffer){.memory = records->memory};
  read_inner(&(reading){records, .chunk = chunk, .record = &(tsp_perf_record){0}},
             &(tsp_perf_framer){.partial.memory = records->memory}, first_records);
  return !tsp_perf_is_inside_record(&records->file) &&
         !tsp_perf_is_inside_record(&records->inflated);
}
