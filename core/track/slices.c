/* Each track has a stack of the slices around the present moment. One whose end is known leaves
 * when an event at or after that end arrives. One that is open keeps its args here, so that those
 * of its end join them in one set. */
#include "core/track/slices.h"

enum { OPEN = -1 }; /* As a duration, and as an end. */

typedef struct stacked {
  int64_t ts, end;
  tsp_row row;
  tsp_strid category, name;
  tsp_buffer args; /* Stays with its place in the stack, for the next slice there. */
} stacked;

typedef struct tsp_slice_stack {
  TSP_ARRAY(stacked) slices;
  size_t ended; /* How many of them have a known end. */
  /* Only on tracks where slices never nest. */
  int64_t unnested_begins, last_unnested_begin;
} slice_stack;

void tsp_slices_init(tsp_slices *slices, tsp_draft *draft, tsp_flows *flows) {
  *slices = (tsp_slices){.draft = draft, .table = &draft->tables[TSP_TABLE_slice], .flows = flows};
  slices->new_names.memory = draft->memory;
}

void tsp_slices_rename(tsp_slices *slices, tsp_strid name, tsp_strid shown) {
  tsp_map_set(&slices->new_names, name, 0, shown);
}

static slice_stack *stack_of(tsp_slices *slices, tsp_row track) {
  return TSP_REACH(slices->draft->memory, &slices->stacks, track);
}

static tsp_row drop(tsp_slices *slices, const tsp_stat *why, int64_t ts) {
  tsp_stats_at_time(&slices->draft->scribe.stats, why, ts);
  return TSP_NO_ROW;
}

static void attach_args(tsp_slices *slices, const stacked *slice, tsp_str args) {
  int64_t dur = slice->end == OPEN ? OPEN : slice->end - slice->ts;
  if (args.size && !tsp_draft_will_cut(slices->draft, slice->ts, dur))
    tsp_draft_attach_args(slices->draft, slices->table, slice->row, TSP_COL_slice_arg_set_id, args);
}

static void hold_args(tsp_slices *slices, stacked *slice, tsp_str args) {
  if (args.size) tsp_arg_merge(&slices->draft->scribe.args, &slice->args, args);
}

static void close_slice(tsp_slices *slices, slice_stack *stack, stacked *slice, int64_t ts) {
  slice->end = ts;
  stack->ended++;
  tsp_builder_set(slices->table, slice->row, TSP_COL_slice_dur, ts - slice->ts);
  attach_args(slices, slice, tsp_buffer_str(&slice->args));
}

/* Drops all but `depth` slices, which must have ends. */
static void pop_to(slice_stack *stack, size_t depth) {
  stack->ended -= stack->slices.count - depth;
  stack->slices.count = depth;
}

/* Takes off the slices that are over by `ts`, where one of length `dur` is to start. Returns
 * whether it would lie wholly inside those that remain. */
static bool advance(tsp_slices *slices, slice_stack *stack, int64_t ts, int64_t dur) {
  bool open_above = false;
  size_t unseen = stack->ended;
  for (size_t depth = stack->slices.count; unseen > 0 && depth-- > 0;) {
    const stacked *slice = &stack->slices.items[depth];
    if (slice->end == OPEN) {
      open_above = true;
      continue;
    }
    unseen--;
    if (open_above) {
      if (slice->end >= ts) continue;
      /* Open slices cannot outlast the one around them. */
      drop(slices, &tsp_stat_misplaced_end_event, ts);
      for (stacked *inner = stack->slices.items + stack->slices.count - 1; inner > slice; inner--)
        if (inner->end == OPEN) close_slice(slices, stack, inner, TSP_MAX(slice->end, inner->ts));
      pop_to(stack, depth);
      open_above = false;
    } else if (slice->end < ts || (slice->end == ts && (dur != 0 || slice->ts != ts))) {
      /* Time spans exclude their ends, but instants at one moment pile up. */
      pop_to(stack, depth);
    } else if (dur != OPEN && slice->end > ts && slice->end - ts < dur) {
      return false;
    }
  }
  return true;
}

static TSP_ALWAYS_INLINE tsp_row push(tsp_slices *slices, slice_stack *stack,
                                      const tsp_slice_event *event, int64_t dur) {
  size_t depth = stack->slices.count;
  if (depth == TSP_MOST_SLICE_DEPTH)
    return drop(slices, &tsp_stat_slice_max_depth_exceeded, event->ts);
  tsp_builder *table = slices->table;
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_slice_ts, event->ts);
  tsp_builder_set(table, row, TSP_COL_slice_dur, dur);
  tsp_builder_set(table, row, TSP_COL_slice_track_id, event->track);
  tsp_builder_set_string(table, row, TSP_COL_slice_category, event->category);
  tsp_strid shown = (tsp_strid)tsp_map_get(&slices->new_names, event->name, 0);
  tsp_builder_set_string(table, row, TSP_COL_slice_name, shown ? shown : event->name);
  tsp_builder_set(table, row, TSP_COL_slice_depth, (tsp_cell)depth);
  if (depth > 0)
    tsp_builder_set(table, row, TSP_COL_slice_parent_id, stack->slices.items[depth - 1].row);

  stacked *slice = TSP_PUSH(slices->draft->memory, &stack->slices);
  slice->ts = event->ts;
  slice->end = OPEN;
  slice->row = row;
  slice->category = event->category;
  slice->name = event->name;
  slice->args.memory = slices->draft->memory;
  slice->args.size = 0;
  if (dur == OPEN) {
    tsp_buffer_append(&slice->args, event->args);
  } else {
    if (__builtin_add_overflow(event->ts, dur, &slice->end)) slice->end = INT64_MAX;
    stack->ended++;
    attach_args(slices, slice, event->args);
  }
  if (slices->flows->waiting.count)
    tsp_flows_slice_began(slices->flows, event->ts, event->track, row);
  return row;
}

tsp_row tsp_slice_begin(tsp_slices *slices, const tsp_slice_event *event) {
  slice_stack *stack = stack_of(slices, event->track);
  if (stack->ended) advance(slices, stack, event->ts, OPEN);
  return push(slices, stack, event, OPEN);
}

tsp_row tsp_slice_begin_unnested(tsp_slices *slices, const tsp_slice_event *event) {
  slice_stack *stack = stack_of(slices, event->track);
  stack->unnested_begins++;
  stack->last_unnested_begin = event->ts;
  return stack->slices.count > stack->ended ? TSP_NO_ROW : tsp_slice_begin(slices, event);
}

tsp_row tsp_slice_complete(tsp_slices *slices, const tsp_slice_event *event, int64_t dur,
                           bool *overlaps) {
  if (overlaps) *overlaps = false;
  if (dur < 0) return drop(slices, &tsp_stat_slice_negative_duration, event->ts);
  slice_stack *stack = stack_of(slices, event->track);
  if (advance(slices, stack, event->ts, dur)) return push(slices, stack, event, dur);
  if (!overlaps) return drop(slices, &tsp_stat_slice_drop_overlapping_complete_event, event->ts);
  *overlaps = true;
  return TSP_NO_ROW;
}

static stacked *find_open(const slice_stack *stack, const tsp_slice_event *event) {
  for (size_t depth = stack->slices.count; depth-- > 0;) {
    stacked *slice = &stack->slices.items[depth];
    if (slice->end == OPEN && (!event->category || event->category == slice->category) &&
        (!event->name || !slice->name || event->name == slice->name))
      return slice;
  }
  return NULL;
}

static void hold_begin_count(tsp_slices *slices, const slice_stack *stack, stacked *slice) {
  tsp_arg_writer *args = &slices->draft->scribe.args;
  tsp_arg_add(args, tsp_arg_named(args, "legacy_unnestable_begin_count"), TSP_ARG_INT,
              stack->unnested_begins);
  tsp_arg_add(args, tsp_arg_named(args, "legacy_unnestable_last_begin_ts"), TSP_ARG_INT,
              stack->last_unnested_begin);
  hold_args(slices, slice, tsp_arg_take(args));
}

tsp_row tsp_slice_end(tsp_slices *slices, const tsp_slice_event *event) {
  slice_stack *stack = stack_of(slices, event->track);
  if (stack->ended) advance(slices, stack, event->ts, OPEN);
  stacked *slice = find_open(stack, event);
  if (!slice) return drop(slices, &tsp_stat_slice_end_without_begin, event->ts);
  if (event->args.size) tsp_arg_extend(&slices->draft->scribe.args, &slice->args, event->args);
  if (TSP_UNLIKELY(stack->unnested_begins)) hold_begin_count(slices, stack, slice);
  close_slice(slices, stack, slice, event->ts);
  if (slice == &stack->slices.items[stack->slices.count - 1])
    pop_to(stack, stack->slices.count - 1);
  return slice->row;
}

tsp_row tsp_slice_add_args(tsp_slices *slices, const tsp_slice_event *event) {
  stacked *slice = find_open(stack_of(slices, event->track), event);
  if (!slice) return TSP_NO_ROW;
  hold_args(slices, slice, event->args);
  return slice->row;
}

bool tsp_slice_has_arg(tsp_slices *slices, const tsp_slice_event *event, tsp_strid key) {
  const stacked *slice = find_open(stack_of(slices, event->track), event);
  if (!slice || slice->args.size == 0) return false;
  tsp_arg_reader reader =
      tsp_args_unpack(&slices->draft->trace->args, tsp_buffer_str(&slice->args).data);
  for (tsp_arg arg; tsp_args_next(&reader, &arg);)
    if (arg.name.key == key) return true;
  return false;
}

tsp_row tsp_slice_innermost(const tsp_slices *slices, tsp_row track) {
  if (track >= slices->stacks.count) return TSP_NO_ROW;
  const slice_stack *stack = &slices->stacks.items[track];
  return stack->slices.count ? stack->slices.items[stack->slices.count - 1].row : TSP_NO_ROW;
}

void tsp_slices_finish(tsp_slices *slices) {
  for (size_t track = 0; track < slices->stacks.count; track++) {
    const slice_stack *stack = &slices->stacks.items[track];
    for (size_t depth = 0; depth < stack->slices.count; depth++) {
      const stacked *slice = &stack->slices.items[depth];
      if (slice->end == OPEN) attach_args(slices, slice, tsp_buffer_str(&slice->args));
    }
  }
}
