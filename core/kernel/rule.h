/* rule.h: describes in data how a kernel event becomes a counter's value or a slice.
 *
 *   static const tsp_kernel_handler handlers[] = {
 *       TSP_RULE("cpu_idle", TSP_COUNT, &idle_track, {"{cpu_id}"}, .value = "{state}"), {0}};
 *   const tsp_kernel_module tsp_idle_module = {handlers, &tsp_rules_type};
 *
 * An event may have several rules. Strings are templates (see template.h) unless stated.
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/kernel/template.h"

enum { TSP_MOST_RULE_ARGS = 6 };

typedef enum tsp_rule_action {
  TSP_COUNT,   /* The counter takes `value`. */
  TSP_TOTAL,   /* It takes the sum of `value` so far. Without one, each event adds 1. */
  TSP_BEGIN,   /* A slice begins. */
  TSP_END,     /* The innermost that has the category and name, where they are given, ends. */
  TSP_INSTANT, /* A slice of no length. */
  TSP_STATE,   /* The open slice, if any, ends. If there is a name, another begins. */
} tsp_rule_action;

typedef struct tsp_rule {
  tsp_rule_action action;
  /* With no kind, the track is a thread's own: the running one's, unless a dimension gives a tid.
   */
  const tsp_track_kind *track;
  const char *dimensions[TSP_MOST_DIMENSIONS];
  const char *track_name; /* Where the kind's own name will not do. */
  const char *cookie;     /* Slices that may overlap take lanes, and this pairs their ends. */
  const char *category, *name;
  const char *value;
  double scale; /* Optional. Multiplies the counter's value; a total is then rounded down. */
  struct {
    const char *key; /* Not a template. */
    tsp_arg_type type;
    const char *value;
  } args[TSP_MOST_RULE_ARGS];
  /* Optional. The rule applies only if `field` has this value or, with `unless`, another. */
  struct {
    const char *field;
    int64_t value;
    bool unless;
  } when;
} tsp_rule;

/* The state of a module that has rules. One with more state starts it with a tsp_rules. */
typedef struct tsp_rules {
  tsp_map compiled; /* By a rule's address. */
  tsp_map totals;   /* By track. */
  tsp_buffer text, packed;
} tsp_rules;

extern const tsp_tracker_type tsp_rules_type;
void tsp_rules_init(void *rules, tsp_trackers *trackers);

/* For handlers that decide or compute something first. A rule is known by its address. */
void tsp_rule_apply(tsp_rules *rules, const tsp_rule *rule, const tsp_kernel_event *event);
void tsp_rule_apply_given(tsp_rules *rules, const tsp_rule *rule, const tsp_kernel_event *event,
                          tsp_arg_type type, int64_t given);

/* A handler that applies the rule in its `data`. */
void tsp_rule_handle(void *rules, const tsp_kernel_event *event);

#define TSP_RULE_DATA(...) .data = (&(const tsp_rule){.action = __VA_ARGS__})
#define TSP_RULE(event, ...) \
  { event, tsp_rule_handle, TSP_RULE_DATA(__VA_ARGS__) }
