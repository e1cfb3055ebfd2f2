/* A rule's templates are compiled when it is first applied. */
#include "core/kernel/rule.h"

#include <math.h>

typedef struct compiled {
  const tsp_rule *rule;
  const tsp_template *dimensions[TSP_MOST_DIMENSIONS];
  const tsp_template *track_name, *cookie, *category, *name, *value, *when;
  size_t arg_count;
  tsp_arg_key keys[TSP_MOST_RULE_ARGS];
  const tsp_template *args[TSP_MOST_RULE_ARGS];
  uint32_t shape;
} compiled;

void tsp_rules_init(void *rules, tsp_trackers *trackers) {
  tsp_memory *memory = trackers->draft.memory;
  *(tsp_rules *)rules =
      (tsp_rules){{.memory = memory}, {.memory = memory}, {.memory = memory}, {.memory = memory}};
}

const tsp_tracker_type tsp_rules_type = {.size = sizeof(tsp_rules), .init = tsp_rules_init};

static compiled *compile(tsp_draft *draft, const tsp_rule *rule) {
  compiled *made = TSP_NEW(draft->memory, compiled);
  made->rule = rule;
  for (size_t i = 0; i < TSP_MOST_DIMENSIONS; i++)
    made->dimensions[i] = tsp_template_new(draft, rule->dimensions[i]);
  made->track_name = tsp_template_new(draft, rule->track_name);
  made->cookie = tsp_template_new(draft, rule->cookie);
  made->category = tsp_template_new(draft, rule->category);
  made->name = tsp_template_new(draft, rule->name);
  made->value = tsp_template_new(draft, rule->value);
  made->when = tsp_template_new(draft, rule->when.field);
  tsp_arg_writer *writer = &draft->scribe.args;
  for (size_t i = 0; i < TSP_MOST_RULE_ARGS && rule->args[i].key; made->arg_count = ++i) {
    made->keys[i] = (tsp_arg_key){tsp_arg_named(writer, rule->args[i].key), rule->args[i].type};
    made->args[i] = tsp_template_new(draft, rule->args[i].value);
  }
  if (made->arg_count) made->shape = tsp_arg_shape(writer, made->keys, made->arg_count);
  return made;
}

static int64_t value_as(tsp_rules *rules, tsp_arg_type type, const tsp_template *form,
                        const tsp_kernel_event *event) {
  return type == TSP_ARG_STRING ? tsp_template_string(form, event, &rules->text)
                                : tsp_template_integer(form, event, &rules->text);
}

static tsp_row track_of(tsp_rules *rules, const compiled *plan, const tsp_kernel_event *event) {
  tsp_trackers *trackers = event->trackers;
  const tsp_track_kind *kind = plan->rule->track;
  if (!kind) {
    int64_t tid = event->tid;
    if (plan->dimensions[0])
      tid = (uint32_t)tsp_template_integer(plan->dimensions[0], event, &rules->text);
    return tsp_track_of_thread(&trackers->tracks, tsp_thread_of(&trackers->processes, tid));
  }
  int64_t dimensions[TSP_MOST_DIMENSIONS] = {0};
  for (size_t i = 0; i < TSP_MOST_DIMENSIONS && plan->dimensions[i]; i++)
    dimensions[i] = value_as(rules, kind->dimensions[i].type, plan->dimensions[i], event);
  bool is_new = false;
  tsp_row track = TSP_NO_ROW;
  if (plan->cookie)
    track =
        tsp_lane_for_cookie(&trackers->lanes, tsp_lane_group_of(&trackers->lanes, kind, dimensions),
                            tsp_template_value(plan->cookie, event, &rules->text).value,
                            plan->rule->action == TSP_END ? TSP_LANE_END : TSP_LANE_BEGIN, &is_new);
  else
    track = tsp_track_of(&trackers->tracks, kind, dimensions, &is_new);
  if (is_new && plan->track_name)
    tsp_track_at(&trackers->tracks, track)->name =
        tsp_template_string(plan->track_name, event, &rules->text);
  return track;
}

static tsp_str args_of(tsp_rules *rules, const compiled *plan, const tsp_kernel_event *event) {
  if (!plan->arg_count) return TSP_NO_ARGS;
  int64_t values[TSP_MOST_RULE_ARGS];
  for (size_t i = 0; i < plan->arg_count; i++)
    values[i] = value_as(rules, plan->keys[i].type, plan->args[i], event);
  rules->packed.size = 0;
  tsp_arg_pack_values(plan->shape, plan->keys, values, plan->arg_count, &rules->packed);
  return tsp_buffer_str(&rules->packed);
}

static double counter_value(tsp_rules *rules, const compiled *plan, const tsp_kernel_event *event,
                            tsp_row track) {
  double scale = plan->rule->scale != 0 ? plan->rule->scale : 1;
  if (plan->rule->action == TSP_TOTAL) {
    uint64_t total = tsp_map_get(&rules->totals, track, 0);
    total += plan->value ? (uint64_t)tsp_template_integer(plan->value, event, &rules->text) : 1;
    tsp_map_set(&rules->totals, track, 0, total);
    return floor(scale * (double)total);
  }
  tsp_kernel_field field = tsp_template_value(plan->value, event, &rules->text);
  switch (field.type) {
    case TSP_ARG_STRING: return 0;
    case TSP_ARG_REAL: return scale * tsp_cell_real(field.value);
    case TSP_ARG_UINT: return scale * (double)(uint64_t)field.value;
    default: return scale * (double)field.value;
  }
}

static void add_slice(tsp_slices *slices, tsp_rule_action action, const tsp_slice_event *slice) {
  if (action == TSP_STATE && tsp_slice_innermost(slices, slice->track) != TSP_NO_ROW)
    tsp_slice_end(slices, &(tsp_slice_event){.ts = slice->ts, .track = slice->track});
  if (action == TSP_END)
    tsp_slice_end(slices, slice);
  else if (action == TSP_INSTANT)
    tsp_slice_complete(slices, slice, 0, NULL);
  else if (action == TSP_BEGIN || slice->name)
    tsp_slice_begin(slices, slice);
}

void tsp_rule_apply(tsp_rules *rules, const tsp_rule *rule, const tsp_kernel_event *event) {
  tsp_draft *draft = &event->trackers->draft;
  const compiled *plan = tsp_map_get_pointer(&rules->compiled, (uintptr_t)rule, 0);
  if (TSP_UNLIKELY(!plan)) {
    plan = compile(draft, rule);
    tsp_map_set_pointer(&rules->compiled, (uintptr_t)rule, 0, plan);
  }
  if (plan->when && (tsp_template_integer(plan->when, event, &rules->text) == rule->when.value) ==
                        rule->when.unless)
    return;
  tsp_row track = track_of(rules, plan, event);
  tsp_str args = args_of(rules, plan, event);
  if (rule->action == TSP_COUNT || rule->action == TSP_TOTAL) {
    tsp_row row =
        tsp_draft_add_counter(draft, event->ts, track, counter_value(rules, plan, event, track));
    if (args.size)
      tsp_draft_attach_args(draft, &draft->tables[TSP_TABLE_counter], row,
                            TSP_COL_counter_arg_set_id, args);
    return;
  }
  tsp_slice_event slice = {event->ts, track, .args = args};
  slice.category = tsp_template_string(plan->category, event, &rules->text);
  slice.name = tsp_template_string(plan->name, event, &rules->text);
  add_slice(&event->trackers->slices, rule->action, &slice);
}

void tsp_rule_apply_given(tsp_rules *rules, const tsp_rule *rule, const tsp_kernel_event *event,
                          tsp_arg_type type, int64_t given) {
  tsp_kernel_event extended = *event;
  extended.fields[TSP_GIVEN_FIELD] = (tsp_kernel_field){type, given};
  tsp_rule_apply(rules, rule, &extended);
}

void tsp_rule_handle(void *rules, const tsp_kernel_event *event) {
  tsp_rule_apply(rules, event->data, event);
}
