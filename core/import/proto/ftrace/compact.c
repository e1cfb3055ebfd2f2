/* compact.c: the switches and wakings that a bundle holds as columns of varints.
 *
 * They are most of a system trace, so they go straight to the scheduler's tracker. Neither names
 * the thread that was running: that is whichever the CPU's last switch started. They wait as
 *
 *   cpu | the old thread's state | the new one's name | its tid | its priority
 *   cpu | flags | the thread's name | its tid | its priority | the target CPU
 *
 * in varints, which from the state or the name on are the last of their packed args. */
#include "core/import/proto/ftrace/ftrace.h"
#include "core/kernel/event_rows.h"
#include "core/kernel/scheduler/task_state.h"
#include "core/track/sched.h"

enum { TIME, NAME, TID, PRIORITY, DETAIL, FLAGS, COLUMNS };
enum { NAMES_FIELD = 5, MOST_ARGS = 7, MOST_ARG_BYTES = (MOST_ARGS + 1) * TSP_VARINT_MAX };

/* What the rows of one kind of event share. */
typedef struct form {
  tsp_event_kind kind;
  tsp_strid name;
  uint32_t shape;
} form;

typedef struct tsp_compact {
  tsp_ftrace *ftrace;
  tsp_sched *sched;
  tsp_event_rows *rows;
  tsp_task_states *states;
  form forms[2]; /* By stream. */
} compact;

static TSP_ALWAYS_INLINE bool next_value(tsp_fields *column, uint64_t *value) {
  const uint8_t *next = tsp_wire_varint(column->at, column->end, value);
  if (TSP_LIKELY(next)) column->at = next;
  return next != NULL;
}

static inline uint8_t *put_arg(uint8_t *at, int64_t value) {
  return tsp_varint_put(at, tsp_zigzag(value));
}

static inline int64_t take_arg(const uint8_t **at) {
  return tsp_unzigzag(tsp_varint_take(at));
}

/* False if the columns are damaged or differ in length. The rows before that are kept. */
static TSP_ALWAYS_INLINE bool decode_columns(tsp_ftrace_decoder *decoder,
                                             const tsp_ftrace_bundle *bundle,
                                             const tsp_message *message, tsp_ftrace_stream stream) {
  static const uint32_t numbers[][COLUMNS] = {
      [TSP_FTRACE_SWITCHES] = {TSP_COMPACT_SWITCH_TIMES, 6, 3, 4, 2, 0},
      [TSP_FTRACE_WAKINGS] = {TSP_COMPACT_WAKING_TIMES, 11, 8, 10, 9, 12},
  };
  tsp_event_kind kind = decoder->ftrace->compact->forms[stream].kind;
  tsp_fields columns[COLUMNS];
  for (size_t i = 0; i < COLUMNS; i++)
    columns[i] = tsp_fields_of(tsp_get_bytes(message, numbers[stream][i]));

  for (uint64_t time = 0; !tsp_fields_whole(&columns[TIME]);) {
    uint64_t row[COLUMNS] = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < FLAGS; i++)
      if (!next_value(&columns[i], &row[i])) return false;
    if (row[NAME] >= decoder->names.count) return false;
    time += row[TIME];
    tsp_buffer *payload = tsp_ftrace_start_event(decoder, bundle, stream, kind, time);
    uint8_t *at = tsp_buffer_reserve(payload, (size_t)COLUMNS * TSP_VARINT_MAX);
    if (stream == TSP_FTRACE_WAKINGS) {
      next_value(&columns[FLAGS], &row[FLAGS]); /* Older recorders write none. */
      at = tsp_varint_put(at, (uint16_t)row[FLAGS]);
    } else {
      at = put_arg(at, (int64_t)row[DETAIL]);
    }
    at = put_arg(at, decoder->names.items[row[NAME]]);
    at = put_arg(at, (uint32_t)row[TID]);
    at = put_arg(at, (int32_t)row[PRIORITY]);
    if (stream == TSP_FTRACE_WAKINGS) at = put_arg(at, (int32_t)row[DETAIL]);
    tsp_buffer_commit(payload, at);
  }
  for (size_t i = 0; i < FLAGS; i++)
    if (!tsp_fields_whole(&columns[i])) return false;
  return true;
}

void tsp_ftrace_decode_compact(tsp_ftrace_decoder *decoder, const tsp_ftrace_bundle *bundle) {
  tsp_scribe *scribe = &decoder->chunk->scribe;
  tsp_message message;
  bool whole = tsp_message_read(&message, bundle->compact);
  decoder->names.count = 0;
  tsp_fields names = tsp_get_all(&message, NAMES_FIELD);
  for (tsp_str name; tsp_next_bytes(&names, NAMES_FIELD, &name);)
    *TSP_PUSH(decoder->memory, &decoder->names) = tsp_intern(&scribe->strings, name);
  whole &= decode_columns(decoder, bundle, &message, TSP_FTRACE_SWITCHES);
  whole &= decode_columns(decoder, bundle, &message, TSP_FTRACE_WAKINGS);
  if (!whole)
    tsp_stats_at_byte(&scribe->stats, &tsp_stat_compact_sched_has_parse_errors, bundle->offset);
}

/* Starts the row of `ftrace_event` that the event would have had as a message of its own. */
static TSP_ALWAYS_INLINE uint8_t *start_row(compact *self, tsp_ftrace_stream stream,
                                            tsp_event_row row) {
  row.name = self->forms[stream].name;
  return tsp_varint_put(tsp_event_row_start(self->rows, row, MOST_ARG_BYTES + TSP_RUN_SLACK),
                        self->forms[stream].shape);
}

static TSP_ALWAYS_INLINE void end_row(compact *self, uint8_t *at, const uint8_t *last_args,
                                      const uint8_t *end) {
  tsp_copy_short(at, last_args, (size_t)(end - last_args));
  tsp_event_row_end(self->rows, at + (end - last_args));
}

static void count_skipped(compact *self, const tsp_stat *stat, int64_t ts) {
  tsp_stats_at_time(&self->ftrace->trackers->draft.scribe.stats, stat, ts);
}

static void on_switch(void *context, int64_t ts, const uint8_t *at, size_t size) {
  const uint8_t *end = at + size;
  compact *self = context;
  tsp_ftrace *ftrace = self->ftrace;
  if (!tsp_ftrace_is_kept(ftrace, ts)) return;
  tsp_processes *processes = &ftrace->trackers->processes;
  uint32_t cpu = (uint32_t)tsp_varint_take(&at);
  const uint8_t *last_args = at;
  int64_t state = take_arg(&at);
  tsp_strid name = (tsp_strid)take_arg(&at);
  tsp_sched_task next = {.tid = take_arg(&at)};
  next.priority = (int32_t)take_arg(&at);
  next.utid = tsp_thread_of(processes, next.tid);
  tsp_thread_name(processes, next.utid, name, TSP_THREAD_NAME_FTRACE);

  tsp_sched_task *current = tsp_sched_current(self->sched, cpu);
  const tsp_sched_task prev = *current;
  *current = next;
  if (TSP_UNLIKELY(prev.utid == TSP_NO_ROW)) {
    count_skipped(self, &tsp_stat_compact_sched_switch_skipped, ts);
    return;
  }
  if (ftrace->keeps_rows) {
    uint8_t *args = start_row(self, TSP_FTRACE_SWITCHES,
                              (tsp_event_row){ts, .utid = prev.utid, .cpu = (uint16_t)cpu});
    args = put_arg(args, tsp_thread_at(processes, prev.utid)->name);
    args = put_arg(args, prev.tid);
    end_row(self, put_arg(args, prev.priority), last_args, end);
  }
  if (ts < ftrace->valid_ts) return;
  tsp_strid end_state = tsp_task_state_of_number(self->states, ts, state);
  tsp_sched_end_run(self->sched, ts, cpu, end_state);
  tsp_sched_switch(self->sched, ts, cpu, prev.utid, end_state, next);
}

static void on_waking(void *context, int64_t ts, const uint8_t *at, size_t size) {
  enum { HARD_IRQ = 0x08, SOFT_IRQ = 0x10 };
  const uint8_t *end = at + size;
  compact *self = context;
  tsp_ftrace *ftrace = self->ftrace;
  if (!tsp_ftrace_is_kept(ftrace, ts)) return;
  uint32_t cpu = (uint32_t)tsp_varint_take(&at);
  uint16_t flags = (uint16_t)tsp_varint_take(&at);
  const uint8_t *args = at;
  take_arg(&at); /* The name. */
  int64_t tid = take_arg(&at);

  tsp_row waker = tsp_sched_current(self->sched, cpu)->utid;
  if (TSP_UNLIKELY(waker == TSP_NO_ROW)) {
    count_skipped(self, &tsp_stat_compact_sched_waking_skipped, ts);
    return;
  }
  if (ftrace->keeps_rows) {
    tsp_event_row row = {ts, .utid = waker, .cpu = (uint16_t)cpu, .flags = flags};
    end_row(self, start_row(self, TSP_FTRACE_WAKINGS, row), args, end);
  }
  if (ts >= ftrace->valid_ts)
    tsp_sched_wake(self->sched, ts, tsp_thread_of(&ftrace->trackers->processes, tid), waker,
                   (flags & (HARD_IRQ | SOFT_IRQ)) != 0);
}

/* `fields` ends with NULL. Those that are a thread's name are text, and the rest integers. */
static form make_form(compact *self, tsp_event_handler *handle, const char *name,
                      const char *const *fields) {
  tsp_scribe *scribe = &self->ftrace->trackers->draft.scribe;
  tsp_arg_key keys[MOST_ARGS];
  size_t count = 0;
  for (; fields[count]; count++)
    keys[count] = (tsp_arg_key){tsp_arg_named(&scribe->args, fields[count]),
                                strstr(fields[count], "comm") ? TSP_ARG_STRING : TSP_ARG_INT};
  return (form){tsp_sorter_add_handler(self->ftrace->proto->import->sorter, handle, self),
                tsp_intern_text(&scribe->strings, name), tsp_arg_shape(&scribe->args, keys, count)};
}

void tsp_ftrace_open_compact(tsp_ftrace *ftrace) {
  static const char *const switch_fields[] = {"prev_comm", "prev_pid", "prev_prio", "prev_state",
                                              "next_comm", "next_pid", "next_prio", NULL};
  static const char *const waking_fields[] = {"comm", "pid", "prio", "target_cpu", NULL};
  compact *self = ftrace->compact = TSP_NEW(ftrace->proto->import->memory, compact);
  *self = (compact){ftrace, tsp_sched_of(ftrace->trackers), tsp_event_rows_of(ftrace->trackers),
                    .states = tsp_task_states_of(ftrace->trackers)};
  self->forms[TSP_FTRACE_SWITCHES] = make_form(self, on_switch, "sched_switch", switch_fields);
  self->forms[TSP_FTRACE_WAKINGS] = make_form(self, on_waking, "sched_waking", waking_fields);
}
