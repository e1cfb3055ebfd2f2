#include "core/import/perf/rows.h"

enum { CPU_CLOCK, TASK_CLOCK }; /* Configs of software events. */

typedef struct counter {
  tsp_row track;
  tsp_cell cpu;
  double total;
} counter;

typedef struct tsp_perf_event {
  const tsp_perf_attr *attr;
  tsp_strid name, unit;
  tsp_row session;
  bool means_off_cpu;
  counter *latest;
} event;

static const tsp_track_kind cpu_counter = {
    "perf_cpu_counter", .counter = true,
    .dimensions = {{"perf_session_id"}, {"name", TSP_ARG_STRING}, {"cpu"}}};
static const tsp_track_kind global_counter = {
    "perf_global_counter", .counter = true,
    .dimensions = {{"perf_session_id"}, {"name", TSP_ARG_STRING}}};

static event describe(tsp_perf_rows *rows, const tsp_perf_attr *attr) {
  tsp_interner *strings = &rows->draft->scribe.strings;
  tsp_builder *sessions = &rows->draft->tables[TSP_TABLE_perf_session];
  event described = {attr, .session = tsp_builder_add(sessions)};
  tsp_builder_set_string(sessions, described.session, TSP_COL_perf_session_cmdline,
                         rows->recording->command);
  described.name =
      tsp_perf_name_of(rows->recording, attr, tsp_perf_tracepoint_name(rows->tracepoints, attr));
  described.means_off_cpu =
      rows->recording->traces_off_cpu &&
      tsp_str_is(tsp_interned_text(strings, described.name), "sched:sched_switch");
  bool is_time =
      described.means_off_cpu || (attr->type == PERF_TYPE_SOFTWARE &&
                                  (attr->config == CPU_CLOCK || attr->config == TASK_CLOCK));
  described.unit = tsp_intern_text(strings, is_time ? "nanoseconds" : "count");
  return described;
}

void tsp_perf_rows_start(tsp_perf_rows *rows) {
  static const char *const modes[] = {"unknown",      "kernel",     "user",    "hypervisor",
                                      "guest_kernel", "guest_user", "unknown", "unknown"};
  tsp_perf_recording *recording = rows->recording;
  tsp_draft *draft = rows->draft = &recording->trackers->draft;
  rows->stacks = tsp_stacks_of(recording->trackers);
  rows->counters.memory = rows->readings.memory = draft->memory;
  rows->source =
      tsp_intern_text(&draft->scribe.strings, recording->is_simpleperf ? "simpleperf" : "perf");
  for (size_t i = 0; i < TSP_COUNT_OF(modes); i++)
    rows->modes[i] = tsp_intern_text(&draft->scribe.strings, modes[i]);
  rows->events = tsp_alloc(draft->memory, recording->attrs.count * sizeof *rows->events);
  for (size_t i = 0; i < recording->attrs.count; i++)
    rows->events[i] = describe(rows, recording->attrs.items[i]);
}

static counter *counter_of(tsp_perf_rows *rows, const event *counted, tsp_cell cpu) {
  counter *known = tsp_map_get_pointer(&rows->counters, counted->session, (uint64_t)cpu);
  if (known) return known;
  tsp_tracks *tracks = &rows->recording->trackers->tracks;
  if (cpu != TSP_NULL) tsp_cpu_of(tracks, (uint64_t)cpu);
  known = TSP_NEW(rows->draft->memory, counter);
  known->cpu = cpu;
  known->track = tsp_track_add(tracks, cpu == TSP_NULL ? &global_counter : &cpu_counter,
                               (int64_t[]){counted->session, counted->name, cpu});
  tsp_map_set_pointer(&rows->counters, counted->session, (uint64_t)cpu, known);
  tsp_track *track = tsp_track_at(tracks, known->track);
  track->name = counted->name;
  /* Simpleperf gives an endless period to an event that is only read. */
  tsp_arg_writer *args = &rows->draft->scribe.args;
  tsp_arg_add(args, tsp_arg_named(args, "is_timebase"), TSP_ARG_BOOL,
              counted->attr->period < 1ULL << 62);
  track->args.memory = rows->draft->memory;
  tsp_arg_pack(args, &track->args);
  return known;
}

static inline void count(tsp_perf_rows *rows, event *counted, const tsp_sample *at,
                         uint64_t amount) {
  if (!counted->latest || counted->latest->cpu != at->cpu)
    counted->latest = counter_of(rows, counted, at->cpu);
  counted->latest->total += (double)amount;
  tsp_draft_add_counter(rows->draft, at->ts, counted->latest->track, counted->latest->total);
}

static int64_t weight_of(uint64_t amount) {
  return (int64_t)TSP_MIN(amount, INT64_MAX);
}

/* Each other event of the group has a sample here too, of what it has counted since the last. */
static void add_readings(tsp_perf_rows *rows, const tsp_perf_sample *sample, tsp_sample shown) {
  const uint8_t *at = (const uint8_t *)sample->readings.data;
  for (const uint8_t *end = at + sample->readings.size; at < end;) {
    uint64_t id = tsp_varint_take(&at);
    uint64_t value = tsp_varint_take(&at);
    const tsp_perf_attr *attr =
        id ? tsp_perf_attr_of_id(rows->recording, id) : rows->events[sample->attr].attr;
    if (!attr) continue;
    /* Without ids, the counts of each CPU are told apart by that. */
    uint64_t source = id ? id : ~((uint64_t)attr->index << 32 | (uint32_t)sample->cpu);
    uint64_t thread = attr->inherit ? sample->tid : 0;
    uint64_t before = tsp_map_get(&rows->readings, source, thread);
    uint64_t growth = value >= before ? value - before : value;
    tsp_map_set(&rows->readings, source, thread, value);
    event *member = &rows->events[attr->index];
    count(rows, member, &shown, growth);
    if (attr->index == sample->attr || growth == 0) continue;
    shown.event = member->name;
    shown.unit = member->unit;
    shown.weight = weight_of(growth);
    tsp_sample_add(rows->stacks, &shown);
  }
}

static void add_branches(tsp_perf_rows *rows, tsp_row sample, tsp_perf_space space,
                         tsp_str branches) {
  enum { MISPREDICTED = 1, PREDICTED = 2, CYCLES_SHIFT = 4 };
  tsp_builder *table = &rows->draft->tables[TSP_TABLE_perf_branch];
  tsp_perf_reader reader = tsp_perf_reader_of(branches);
  for (tsp_cell age = 0; reader.rest.size; age++) {
    tsp_row from = tsp_perf_frame_of(rows->callsites, space, tsp_perf_u64(&reader));
    tsp_row to = tsp_perf_frame_of(rows->callsites, space, tsp_perf_u64(&reader));
    uint64_t flags = tsp_perf_u64(&reader);
    uint16_t cycles = (uint16_t)(flags >> CYCLES_SHIFT);
    tsp_row row = tsp_builder_add(table);
    tsp_builder_set(table, row, TSP_COL_perf_branch_perf_sample_id, sample);
    tsp_builder_set(table, row, TSP_COL_perf_branch_age, age);
    tsp_builder_set(table, row, TSP_COL_perf_branch_from_frame_id, from);
    tsp_builder_set(table, row, TSP_COL_perf_branch_to_frame_id, to);
    if (flags & (MISPREDICTED | PREDICTED))
      tsp_builder_set(table, row, TSP_COL_perf_branch_mispredicted, (flags & MISPREDICTED) != 0);
    if (cycles) tsp_builder_set(table, row, TSP_COL_perf_branch_cycles, cycles);
  }
}

/* Notes that the sample's thread is running, and returns its address space. */
static inline tsp_perf_space visit_thread(tsp_perf_rows *rows, const tsp_perf_sample *sample,
                                          tsp_sample *shown) {
  shown->utid = tsp_perf_utid_of(rows->tasks, sample->pid, sample->tid);
  tsp_perf_thread *thread = tsp_perf_thread_at(rows->tasks, shown->utid);
  if (shown->ts >= thread->space_until)
    thread->space = tsp_perf_space_at(rows->spaces, sample->pid, shown->ts, &thread->space_until);
  if (TSP_UNLIKELY(thread->off_cpu.is_open)) tsp_perf_end_off_cpu(rows->tasks, thread, shown->ts);
  if (TSP_UNLIKELY(rows->events[sample->attr].means_off_cpu)) {
    tsp_row row = rows->draft->tables[TSP_TABLE_profile_sample].row_count;
    thread->off_cpu = (tsp_perf_stretch){true, row, shown->ts};
    shown->weight = 0;
  }
  return thread->space;
}

void tsp_perf_handle_sample(void *context, int64_t ts, const uint8_t *payload, size_t size) {
  (void)size;
  tsp_perf_rows *rows = context;
  tsp_perf_sample sample;
  tsp_perf_unpack_sample(payload, &sample);
  event *sampled = &rows->events[sample.attr];
  tsp_sample shown = {.ts = ts,
                      .cpu = sample.cpu,
                      .utid = TSP_NO_ROW,
                      .event = sampled->name,
                      .unit = sampled->unit,
                      .source = rows->source,
                      .weight = weight_of(sample.period)};
  tsp_perf_space space = sample.has_thread ? visit_thread(rows, &sample, &shown) : 0;
  shown.callsite = tsp_perf_callsite_of(rows->callsites, space, sample.stack.chain);
  tsp_sample_add(rows->stacks, &shown);

  tsp_builder *table = &rows->draft->tables[TSP_TABLE_perf_sample];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_perf_sample_ts, ts);
  tsp_builder_set(table, row, TSP_COL_perf_sample_utid, tsp_row_cell(shown.utid));
  tsp_builder_set(table, row, TSP_COL_perf_sample_cpu, sample.cpu);
  tsp_builder_set(table, row, TSP_COL_perf_sample_cpu_mode, rows->modes[sample.mode]);
  tsp_builder_set(table, row, TSP_COL_perf_sample_callsite_id, tsp_row_cell(shown.callsite));
  tsp_builder_set(table, row, TSP_COL_perf_sample_perf_session_id, sampled->session);
  if (sample.stack.error)
    tsp_builder_set(table, row, TSP_COL_perf_sample_unwind_error,
                    tsp_intern_text(&rows->draft->scribe.strings, sample.stack.error));

  if (sample.readings.size)
    add_readings(rows, &sample, shown);
  else
    count(rows, sampled, &shown, sample.period);
  if (sample.branches.size) add_branches(rows, row, space, sample.branches);
  if (sample.raw.size) tsp_perf_add_tracepoint(rows->tracepoints, ts, &sample);
}
