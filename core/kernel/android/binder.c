/* binder.c: the module for Android's calls between processes.
 *
 *   caller   [ binder transaction                 ]      | binder transaction async
 *                 \ flow                                  \ flow
 *   callee         [ binder reply            ]             | binder async rcv
 *
 * A call that fails has no reply to end its slices. When the trace also has the commands that pass
 * between a thread and the driver, the stage of each of the thread's calls says what to end. */
#include <inttypes.h>

#include "core/kernel/module.h"

enum { FLAG_ONE_WAY = 0x01 };

#define WORDS(X)                              \
  X(CATEGORY, "binder")                       \
  X(CALL, "binder transaction")               \
  X(REPLY, "binder reply")                    \
  X(ONE_WAY_CALL, "binder transaction async") \
  X(ONE_WAY_RECEIPT, "binder async rcv")      \
  X(LOCK_WAIT, "binder lock waiting")         \
  X(LOCK_HOLD, "binder lock held")            \
  X(ID, "transaction id")                     \
  X(TO_NODE, "destination node")              \
  X(TO_PROCESS, "destination process")        \
  X(TO_THREAD, "destination thread")          \
  X(TO_NAME, "destination name")              \
  X(IS_REPLY, "reply transaction?")           \
  X(FLAGS, "flags")                           \
  X(CODE, "code")                             \
  X(CALLER, "calling tid")                    \
  X(DATA_SIZE, "data size")                   \
  X(OFFSETS_SIZE, "offsets size")
#define AS_WORD(name, text) WORD_##name,
#define AS_TEXT(name, text) text,
typedef enum word { WORDS(AS_WORD) WORD_COUNT } word;

typedef enum stage {
  UNCHANGED,
  /* In the caller. */
  CALL_ASKED,
  CALL_SENT,
  CALL_ACCEPTED,
  REPLY_ARRIVED,
  /* In the callee. */
  CALL_ARRIVED,
  CALL_DELIVERED,
  REPLY_ASKED,
  /* In either: a reply or a one-way call, which has no slice open. */
  POSTED,
  /* The call leaves the thread's stack. */
  OVER,
  OVER_WITH_OPEN_SLICE,
} stage;

typedef enum step {
  SENDS_CALL,
  SENDS_OTHER,
  RECEIVES_REPLY,
  ASKS_TO_REPLY,
  TOLD_OF_CALL,
  TOLD_OF_REPLY,
  TOLD_SENT,
  TOLD_FAILED,
  STEP_COUNT,
} step;

static const stage next_stages[OVER][STEP_COUNT] = {
    [CALL_ASKED] = {[SENDS_CALL] = CALL_SENT,
                    [SENDS_OTHER] = POSTED,
                    [TOLD_SENT] = OVER,
                    [TOLD_FAILED] = OVER},
    [CALL_SENT] = {[TOLD_SENT] = CALL_ACCEPTED, [TOLD_FAILED] = OVER_WITH_OPEN_SLICE},
    [CALL_ACCEPTED] = {[RECEIVES_REPLY] = REPLY_ARRIVED, [TOLD_FAILED] = OVER_WITH_OPEN_SLICE},
    [REPLY_ARRIVED] = {[TOLD_OF_REPLY] = OVER},
    /* A callee that sends before it is told of the call is in a trace without commands. */
    [CALL_ARRIVED] = {[TOLD_OF_CALL] = CALL_DELIVERED, [SENDS_CALL] = OVER, [SENDS_OTHER] = OVER},
    [CALL_DELIVERED] = {[ASKS_TO_REPLY] = REPLY_ASKED},
    [REPLY_ASKED] =
        {[SENDS_CALL] = POSTED, [SENDS_OTHER] = POSTED, [TOLD_FAILED] = OVER_WITH_OPEN_SLICE},
    [POSTED] = {[TOLD_SENT] = OVER, [TOLD_FAILED] = OVER},
};

typedef struct thread_state {
  TSP_ARRAY(uint8_t) stages; /* Of its calls, the innermost last. */
  bool awaits_lock, holds_lock;
} thread_state;

/* One that has been sent and not yet received. */
typedef struct transaction {
  int32_t id, node;
  uint32_t to_pid, from_tid;
  tsp_strid flags, code;
  tsp_row track, slice;
  bool is_reply, is_one_way;
} transaction;

typedef struct binder {
  tsp_memory *memory;
  tsp_scribe *scribe;
  tsp_slices *slices;
  tsp_strid words[WORD_COUNT];
  TSP_ARRAY(thread_state) threads;
  TSP_ARRAY(transaction) in_flight;
  tsp_map places; /* From an id to its index in `in_flight`, plus one. */
  tsp_map labels; /* From a word and a field's value to the text that shows it. */
} binder;

static void init(void *tracker, tsp_trackers *trackers) {
  static const char *const texts[] = {WORDS(AS_TEXT)};
  binder *self = tracker;
  self->memory = self->places.memory = self->labels.memory = trackers->draft.memory;
  self->scribe = &trackers->draft.scribe;
  self->slices = &trackers->slices;
  for (size_t i = 0; i < WORD_COUNT; i++)
    self->words[i] = tsp_intern_text(&self->scribe->strings, texts[i]);
}

static thread_state *thread_of(binder *self, const tsp_kernel_event *event) {
  tsp_row utid = tsp_event_utid(event);
  return TSP_REACH(self->memory, &self->threads, utid);
}

static tsp_slice_event slice_named(const binder *self, const tsp_kernel_event *event, word name) {
  return tsp_event_slice(event, self->words[WORD_CATEGORY], self->words[name]);
}

static void end_innermost(binder *self, const tsp_kernel_event *event, tsp_str args) {
  tsp_slice_event slice = tsp_event_slice(event, 0, 0);
  slice.args = args;
  tsp_slice_end(self->slices, &slice);
}

static void push_stage(binder *self, const tsp_kernel_event *event, stage first) {
  thread_state *thread = thread_of(self, event);
  *TSP_PUSH(self->memory, &thread->stages) = (uint8_t)first;
}

static void take_step(binder *self, const tsp_kernel_event *event, step taken) {
  thread_state *thread = thread_of(self, event);
  if (thread->stages.count == 0) return;
  uint8_t *innermost = &thread->stages.items[thread->stages.count - 1];
  stage next = next_stages[*innermost][taken];
  if (next != UNCHANGED) *innermost = (uint8_t)next;
  if (next >= OVER) thread->stages.count--;
  if (next == OVER_WITH_OPEN_SLICE) end_innermost(self, event, TSP_NO_ARGS);
}

static tsp_strid flags_label(binder *self, uint32_t flags) {
  tsp_strid label = (tsp_strid)tsp_map_get(&self->labels, WORD_FLAGS, flags);
  if (label) return label;
  label = tsp_intern_printf(
      &self->scribe->strings, "0x%02" PRIx32 " %s%s%s%s%s", flags,
      flags & FLAG_ONE_WAY ? "this is a one-way call: async, no return; " : "",
      flags & 0x04 ? "contents are the components root object; " : "",
      flags & 0x08 ? "contents are a 32-bit status code; " : "",
      flags & 0x10 ? "allow replies with file descriptors; " : "", flags ? "" : "No Flags Set");
  tsp_map_set(&self->labels, WORD_FLAGS, flags, label);
  return label;
}

/* A code from a text trace is shown as it was spelt. */
static tsp_strid code_label(binder *self, tsp_strid spelling, uint32_t code) {
  tsp_interner *strings = &self->scribe->strings;
  uint64_t key = (uint64_t)spelling << 32 | code;
  tsp_strid label = (tsp_strid)tsp_map_get(&self->labels, WORD_CODE, key);
  if (label) return label;
  if (!spelling) spelling = tsp_intern_printf(strings, "0x%02" PRIx32, code);
  label = tsp_intern_printf(strings, "%s Java Layer Dependent",
                            tsp_interned_text(strings, spelling).data);
  tsp_map_set(&self->labels, WORD_CODE, key, label);
  return label;
}

static void add_arg(binder *self, word key, tsp_arg_type type, int64_t value) {
  tsp_arg_add(&self->scribe->args, (tsp_arg_name){self->words[key], self->words[key]}, type, value);
}

static tsp_str args_of(binder *self, const transaction *sent) {
  add_arg(self, WORD_ID, TSP_ARG_INT, sent->id);
  add_arg(self, WORD_TO_NODE, TSP_ARG_INT, sent->node);
  add_arg(self, WORD_TO_PROCESS, TSP_ARG_INT, sent->to_pid);
  add_arg(self, WORD_IS_REPLY, TSP_ARG_BOOL, sent->is_reply);
  add_arg(self, WORD_FLAGS, TSP_ARG_STRING, sent->flags);
  add_arg(self, WORD_CODE, TSP_ARG_STRING, sent->code);
  add_arg(self, WORD_CALLER, TSP_ARG_UINT, sent->from_tid);
  return tsp_arg_take(&self->scribe->args);
}

/* Gives the args added so far to the track's innermost open slice of this name. */
static void annotate(binder *self, tsp_row track, word name) {
  tsp_slice_event slice = {.track = track,
                           .category = self->words[WORD_CATEGORY],
                           .name = self->words[name],
                           .args = tsp_arg_take(&self->scribe->args)};
  tsp_slice_add_args(self->slices, &slice);
}

static void add_destination(binder *self, tsp_processes *processes, tsp_arg_type type,
                            int64_t tid) {
  tsp_row utid = tsp_thread_of(processes, tid);
  tsp_strid name = tsp_thread_at(processes, utid)->name;
  add_arg(self, WORD_TO_THREAD, type, tid);
  if (name) add_arg(self, WORD_TO_NAME, TSP_ARG_STRING, name);
}

static void keep(binder *self, const transaction *sent) {
  size_t place = tsp_map_get(&self->places, (uint32_t)sent->id, 0);
  if (place) {
    self->in_flight.items[place - 1] = *sent;
    return;
  }
  *TSP_PUSH(self->memory, &self->in_flight) = *sent;
  tsp_map_set(&self->places, (uint32_t)sent->id, 0, self->in_flight.count);
}

static bool take_kept(binder *self, uint32_t id, transaction *out) {
  size_t place = tsp_map_get(&self->places, id, 0);
  if (!place) return false;
  *out = self->in_flight.items[place - 1];
  transaction last = self->in_flight.items[--self->in_flight.count];
  self->in_flight.items[place - 1] = last;
  tsp_map_set(&self->places, (uint32_t)last.id, 0, place);
  tsp_map_set(&self->places, id, 0, 0);
  return true;
}

static void on_sent(void *state, const tsp_kernel_event *event) {
  enum { ID, NODE, TO_PID, TO_TID, IS_REPLY, FLAGS, CODE };
  binder *self = state;
  uint32_t flags = (uint32_t)tsp_field_integer(event, FLAGS);
  bool is_one_way = flags & FLAG_ONE_WAY;
  tsp_slice_event slice = slice_named(self, event, is_one_way ? WORD_ONE_WAY_CALL : WORD_CALL);
  transaction sent = {.id = (int32_t)tsp_field_integer(event, ID),
                      .node = (int32_t)tsp_field_integer(event, NODE),
                      .to_pid = (uint32_t)tsp_field_tid(event, TO_PID),
                      .from_tid = (uint32_t)event->tid,
                      .flags = flags_label(self, flags),
                      .code = code_label(self, tsp_field_string(event, CODE),
                                         (uint32_t)tsp_field_integer(event, CODE)),
                      .track = slice.track,
                      .is_reply = tsp_field_integer(event, IS_REPLY) == 1,
                      .is_one_way = is_one_way};
  if (sent.is_reply) {
    add_destination(self, &event->trackers->processes, TSP_ARG_INT, tsp_field_tid(event, TO_TID));
    annotate(self, slice.track, WORD_REPLY);
    end_innermost(self, event, args_of(self, &sent));
  } else {
    slice.args = args_of(self, &sent);
    sent.slice = is_one_way ? tsp_slice_complete(self->slices, &slice, 0, NULL)
                            : tsp_slice_begin(self->slices, &slice);
  }
  keep(self, &sent);
  take_step(self, event, sent.is_reply || is_one_way ? SENDS_OTHER : SENDS_CALL);
}

/* What was sent before the trace began is of no known kind, and leaves no slice. */
static void on_received(void *state, const tsp_kernel_event *event) {
  binder *self = state;
  transaction sent;
  if (!take_kept(self, (uint32_t)tsp_field_integer(event, 0), &sent)) return;
  if (sent.is_reply) {
    if (!sent.is_one_way) take_step(self, event, RECEIVES_REPLY);
    end_innermost(self, event, TSP_NO_ARGS);
    return;
  }
  tsp_slice_event slice =
      slice_named(self, event, sent.is_one_way ? WORD_ONE_WAY_RECEIPT : WORD_REPLY);
  tsp_row row = TSP_NO_ROW;
  if (sent.is_one_way) {
    slice.args = args_of(self, &sent);
    row = tsp_slice_complete(self->slices, &slice, 0, NULL);
  } else {
    push_stage(self, event, CALL_ARRIVED);
    add_destination(self, &event->trackers->processes, TSP_ARG_UINT, event->tid);
    annotate(self, sent.track, WORD_CALL);
    row = tsp_slice_begin(self->slices, &slice);
  }
  if (sent.slice != TSP_NO_ROW && row != TSP_NO_ROW)
    tsp_flow_link(&event->trackers->flows, sent.slice, row);
}

static void on_buffer(void *state, const tsp_kernel_event *event) {
  binder *self = state;
  tsp_row track = tsp_event_slice(event, 0, 0).track;
  add_arg(self, WORD_DATA_SIZE, TSP_ARG_UINT, tsp_field_integer(event, 0));
  add_arg(self, WORD_OFFSETS_SIZE, TSP_ARG_UINT, tsp_field_integer(event, 1));
  annotate(self, track, WORD_CALL);
}

/* The numbers are those of the kernel's linux/android/binder.h, on a 64-bit machine. */
static void on_command(void *state, const tsp_kernel_event *event) {
  switch ((uint32_t)tsp_field_integer(event, 0)) {
    case 0x40406300: /* BC_TRANSACTION */
    case 0x40486311: /* BC_TRANSACTION_SG */ push_stage(state, event, CALL_ASKED); break;
    case 0x40406301: /* BC_REPLY */
    case 0x40486312: /* BC_REPLY_SG */ take_step(state, event, ASKS_TO_REPLY); break;
    case 0x80407202: /* BR_TRANSACTION */
    case 0x80487202: /* BR_TRANSACTION_SEC_CTX */ take_step(state, event, TOLD_OF_CALL); break;
    case 0x80407203: /* BR_REPLY */ take_step(state, event, TOLD_OF_REPLY); break;
    case 0x7206: /* BR_TRANSACTION_COMPLETE */
    case 0x7213: /* BR_ONEWAY_SPAM_SUSPECT */ take_step(state, event, TOLD_SENT); break;
    case 0x7205: /* BR_DEAD_REPLY */
    case 0x7211: /* BR_FAILED_REPLY */
    case 0x7212: /* BR_FROZEN_REPLY */
    case 0x7214: /* BR_TRANSACTION_PENDING_FROZEN */ take_step(state, event, TOLD_FAILED); break;
    default: break;
  }
}

/* Before Linux 4.14, one lock guarded the whole driver. */
static void on_lock(void *state, const tsp_kernel_event *event) {
  binder *self = state;
  thread_of(self, event)->awaits_lock = true;
  tsp_slice_event slice = slice_named(self, event, WORD_LOCK_WAIT);
  tsp_slice_begin(self->slices, &slice);
}

static void on_locked(void *state, const tsp_kernel_event *event) {
  binder *self = state;
  thread_state *thread = thread_of(self, event);
  if (!thread->awaits_lock) return;
  thread->awaits_lock = false;
  thread->holds_lock = true;
  end_innermost(self, event, TSP_NO_ARGS);
  tsp_slice_event slice = slice_named(self, event, WORD_LOCK_HOLD);
  tsp_slice_begin(self->slices, &slice);
}

static void on_unlock(void *state, const tsp_kernel_event *event) {
  binder *self = state;
  thread_state *thread = thread_of(self, event);
  if (!thread->holds_lock) return;
  thread->holds_lock = false;
  tsp_slice_event slice = slice_named(self, event, WORD_LOCK_HOLD);
  tsp_slice_end(self->slices, &slice);
}

static const tsp_kernel_handler handlers[] = {
    {"binder_transaction", on_sent,
     .fields = {"debug_id", "target_node", "to_proc", "to_thread", "reply", "flags", "code"}},
    {"binder_transaction_received", on_received, .fields = {"debug_id"}},
    {"binder_transaction_alloc_buf", on_buffer, .fields = {"data_size", "offsets_size"}},
    {"binder_command", on_command, .fields = {"cmd"}},
    {"binder_return", on_command, .fields = {"cmd"}},
    {"binder_lock", .handle = on_lock},
    {"binder_locked", .handle = on_locked},
    {"binder_unlock", .handle = on_unlock},
    {0},
};

static const tsp_tracker_type state_type = {sizeof(binder), .init = init};

const tsp_kernel_module tsp_binder_module = {handlers, .state = &state_type};
