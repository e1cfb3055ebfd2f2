#include "core/import/perf/recording.h"

#include <inttypes.h>
#include <nettle/base16.h>

#include "core/track/clocks.h"

enum { FIRST_ATTR_BYTES = 64, WORD = sizeof(uint64_t) };
enum { REALTIME_COARSE_CLOCK = 2, MONOTONIC_COARSE_CLOCK = 4, PERF_CLOCK = 10 };
enum { INHERIT = 1 << 1, FREQUENCY = 1 << 10, SAMPLE_ID_ALL = 1 << 18, USE_CLOCKID = 1 << 25 };

void tsp_perf_recording_init(tsp_perf_recording *recording, tsp_trackers *trackers) {
  tsp_memory *memory = trackers->draft.memory;
  *recording = (tsp_perf_recording){.trackers = trackers};
  recording->attrs_by_id.memory = recording->names_by_kind.memory = memory;
  recording->build_ids.memory = memory;
  recording->tracing_data.memory = recording->first_records.memory = memory;
  tsp_perf_embedded_init(&recording->embedded, &trackers->draft);
}

/* `clockid` is Linux's number. */
static void set_clock(tsp_perf_attr *attr, uint32_t clockid) {
  static const struct {
    uint32_t id;
    tsp_time_base base;
  } clocks[] = {
      [0] = {TSP_CLOCK_REALTIME, TSP_TIME_WALL},
      [1] = {TSP_CLOCK_MONOTONIC, TSP_TIME_MONOTONIC},
      [4] = {TSP_CLOCK_MONOTONIC_RAW, TSP_TIME_MONOTONIC_RAW},
      [5] = {REALTIME_COARSE_CLOCK, TSP_TIME_WALL},
      [6] = {MONOTONIC_COARSE_CLOCK, TSP_TIME_MONOTONIC},
      [7] = {TSP_CLOCK_BOOTTIME, TSP_TIME_BOOTTIME},
  };
  bool is_known = clockid < TSP_COUNT_OF(clocks) && clocks[clockid].id;
  attr->clock = is_known ? clocks[clockid].id : PERF_CLOCK;
  attr->time_base = is_known ? clocks[clockid].base : TSP_TIME_UNKNOWN;
}

static void choose_clock(tsp_trackers *trackers, const tsp_perf_attr *attr) {
  tsp_clocks *clocks = tsp_clocks_of(trackers);
  trackers->origin->base = attr->time_base;
  if (tsp_clocks_choose(clocks, tsp_clocks_get(clocks, attr->clock, 0)))
    tsp_metadata_integer(&trackers->metadata, TSP_METADATA_SINGLE, TSP_STR("trace_time_clock_id"),
                         attr->clock);
}

bool tsp_perf_add_attr(tsp_perf_recording *recording, tsp_str attr, tsp_str ids) {
  if (attr.size < FIRST_ATTR_BYTES) return false;
  tsp_memory *memory = recording->trackers->draft.memory;
  tsp_perf_attr *added = TSP_NEW(memory, tsp_perf_attr);
  tsp_perf_reader fields = tsp_perf_reader_of(attr); /* Those that an old file lacks are 0. */
  added->index = (uint32_t)recording->attrs.count;
  added->type = tsp_perf_u32(&fields);
  tsp_perf_u32(&fields); /* size */
  added->config = tsp_perf_u64(&fields);
  added->period = tsp_perf_u64(&fields);
  added->sample_type = tsp_perf_u64(&fields);
  added->read_format = tsp_perf_u64(&fields);
  uint64_t flags = tsp_perf_u64(&fields);
  tsp_perf_take_array(&fields, 3, WORD); /* Wake-ups and breakpoints. */
  added->branch_sample_type = tsp_perf_u64(&fields);
  added->user_registers = tsp_perf_u64(&fields);
  tsp_perf_u32(&fields); /* sample_stack_user */
  added->clock = PERF_CLOCK;
  added->time_base = TSP_TIME_SCHEDULER;
  if (flags & USE_CLOCKID) set_clock(added, tsp_perf_u32(&fields));
  added->inherit = flags & INHERIT;
  added->sample_id_all = flags & SAMPLE_ID_ALL;
  if (flags & FREQUENCY) added->period = 1;

  if (added->index == 0) choose_clock(recording->trackers, added);
  *TSP_PUSH(memory, &recording->attrs) = added;
  for (size_t i = 0; i < ids.size / WORD; i++)
    tsp_map_set_pointer(&recording->attrs_by_id, tsp_perf_word(ids.data, i), 0, added);
  return true;
}

static size_t words_of(const tsp_perf_attr *attr, uint64_t fields) {
  return (size_t)__builtin_popcountll(attr->sample_type & fields);
}

/* All of a recording's events have their ids in the same place. */
const tsp_perf_attr *tsp_perf_attr_of_sample(const tsp_perf_recording *recording, tsp_str body) {
  if (recording->attrs.count == 0) return NULL;
  const tsp_perf_attr *first = recording->attrs.items[0];
  if (recording->attrs.count == 1 || !(first->sample_type & (PERF_HAS_IDENTIFIER | PERF_HAS_ID)))
    return first;
  size_t place = first->sample_type & PERF_HAS_IDENTIFIER
                     ? 0
                     : words_of(first, PERF_HAS_IP | PERF_HAS_TID | PERF_HAS_TIME | PERF_HAS_ADDR);
  if (place >= body.size / WORD) return NULL;
  return tsp_perf_attr_of_id(recording, tsp_perf_word(body.data, place));
}

tsp_perf_stamp tsp_perf_stamp_of(const tsp_perf_recording *recording, tsp_str rest) {
  tsp_perf_stamp stamp = {0, TSP_NULL, TSP_NULL, TSP_NULL};
  const tsp_perf_attr *attr = tsp_perf_attr_of_id(recording, 0);
  if (!attr || !attr->sample_id_all || rest.size < WORD) return stamp;
  if (attr->sample_type & PERF_HAS_IDENTIFIER) { /* Only then may the events differ in this. */
    const tsp_perf_attr *own =
        tsp_perf_attr_of_id(recording, tsp_perf_word(rest.data + rest.size - WORD, 0));
    if (own) attr = own;
  }
  size_t size = WORD * words_of(attr, PERF_HAS_TID | PERF_HAS_TIME | PERF_HAS_ID |
                                          PERF_HAS_STREAM_ID | PERF_HAS_CPU | PERF_HAS_IDENTIFIER);
  if (size > rest.size) return stamp;
  tsp_perf_reader fields = tsp_perf_reader_of(tsp_str_skip(rest, rest.size - size));
  if (attr->sample_type & PERF_HAS_TID) {
    stamp.pid = tsp_perf_u32(&fields);
    stamp.tid = tsp_perf_u32(&fields);
  }
  if (attr->sample_type & PERF_HAS_TIME) stamp.ts = (int64_t)tsp_perf_u64(&fields);
  if (stamp.ts < 0) stamp.ts = 0;
  tsp_perf_take_array(&fields, words_of(attr, PERF_HAS_ID | PERF_HAS_STREAM_ID), WORD);
  if (attr->sample_type & PERF_HAS_CPU) stamp.cpu = tsp_perf_u32(&fields);
  if (stamp.cpu >= TSP_MOST_CPUS) stamp.cpu = TSP_NULL;
  return stamp;
}

tsp_strid tsp_perf_name_of(tsp_perf_recording *recording, const tsp_perf_attr *attr,
                           tsp_strid known) {
  static const char *const hardware[] = {"cycles",
                                         "instructions",
                                         "cache-references",
                                         "cache-misses",
                                         "branches",
                                         "branch-misses",
                                         "bus-cycles",
                                         "stalled-cycles-frontend",
                                         "stalled-cycles-backend",
                                         "ref-cycles"};
  static const char *const software[] = {
      "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
      "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
      "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
  tsp_interner *strings = &recording->trackers->draft.scribe.strings;
  if (attr->name) return attr->name;
  tsp_strid name = (tsp_strid)tsp_map_get(&recording->names_by_kind, attr->type, attr->config);
  if (name || known) return name ? name : known;
  if (attr->type == PERF_TYPE_HARDWARE && attr->config < TSP_COUNT_OF(hardware))
    return tsp_intern_text(strings, hardware[attr->config]);
  if (attr->type == PERF_TYPE_SOFTWARE && attr->config < TSP_COUNT_OF(software))
    return tsp_intern_text(strings, software[attr->config]);
  name = (tsp_strid)tsp_map_get(&recording->names_by_kind, TSP_PERF_ANY_TYPE, attr->config);
  return name ? name
              : tsp_intern_printf(strings, "%" PRIu32 "/config=%#" PRIx64 "/", attr->type,
                                  attr->config);
}

tsp_strid tsp_perf_build_id_text(tsp_perf_recording *recording, tsp_str bytes) {
  char text[2 * TSP_PERF_BUILD_ID_BYTES];
  size_t size = TSP_MIN(bytes.size, TSP_PERF_BUILD_ID_BYTES);
  unsigned bits = 0;
  for (size_t i = 0; i < size; i++) bits |= (uint8_t)bytes.data[i];
  base16_encode_update(text, size, (const uint8_t *)bytes.data);
  return bits ? tsp_intern(&recording->trackers->draft.scribe.strings, (tsp_str){text, 2 * size})
              : 0;
}
