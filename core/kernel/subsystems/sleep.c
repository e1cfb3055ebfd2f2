/* sleep.c: the module for what turns off and on: the system, its devices and its CPUs, and the
 * wakeup sources that keep it awake. */
#include "core/kernel/rule.h"

static const tsp_track_kind steps = {"suspend_resume", .name = "Suspend/Resume Latency"};
static const tsp_track_kind minimal = {"suspend_resume_minimal", .name = "Suspend/Resume Minimal"};
static const tsp_track_kind wakelock = {"wakesource_wakelock",
                                        .dimensions = {{"wakelock_event", TSP_ARG_STRING}}};
static const tsp_track_kind hotplug = {"cpu_hotplug", .name = "CPU Hotplug {0}",
                                       .dimensions = {{"cpu"}}};
/* Perfetto makes this a counter track, although it holds slices. */
static const tsp_track_kind runtime_status = {"linux_rpm", true,
                                              .dimensions = {{"linux_device", TSP_ARG_STRING}}};

typedef struct sleeper {
  tsp_rules rules;
  tsp_strid open_attempt; /* The name of a suspend_enter that has not ended. */
  bool is_freezing;       /* Whether that has gone on to freeze processes. */
  tsp_map activations;    /* By the name of a wakeup source. */
  tsp_buffer text;
} sleeper;

static void init(void *state, tsp_trackers *trackers) {
  sleeper *self = state;
  tsp_rules_init(&self->rules, trackers);
  self->activations.memory = self->text.memory = trackers->draft.memory;
}

/* Empties the text. */
static tsp_strid take_text(sleeper *self, const tsp_kernel_event *event) {
  tsp_strid text = tsp_intern(&event->trackers->draft.scribe.strings, tsp_buffer_str(&self->text));
  self->text.size = 0;
  return text;
}

#define STEP_ARGS(type, device, driver, phase)                                               \
  .args = {{"utid", TSP_ARG_UINT, "{$utid}"},       {"event_type", TSP_ARG_STRING, type},    \
           {"cpu", TSP_ARG_UINT, "{$cpu}"},         {"device_name", TSP_ARG_STRING, device}, \
           {"driver_name", TSP_ARG_STRING, driver}, {"callback_phase", TSP_ARG_STRING, phase}}

static void on_step(void *state, const tsp_kernel_event *event) {
  enum { ACTION, VALUE, IS_START };
  static const tsp_rule begin = {TSP_BEGIN, &steps, .cookie = "{$given}", .name = "{$given}",
                                 STEP_ARGS("Main Kernel Suspend Event", NULL, NULL, NULL)};
  static const tsp_rule end = {TSP_END, &steps, .cookie = "{$given}"};
  sleeper *self = state;
  tsp_str action = tsp_field_text(event, ACTION);
  /* This one's value is a CPU, and the CPU that resumes need not be the one that suspended. */
  int value = tsp_str_is(action, "timekeeping_freeze") ? 0 : (int)tsp_field_integer(event, VALUE);
  tsp_buffer_append(&self->text, action);
  tsp_buffer_printf(&self->text, "(%d)", value);
  tsp_strid name = take_text(self, event);
  bool is_start = tsp_field_integer(event, IS_START) != 0;
  tsp_rule_apply_given(&self->rules, is_start ? &begin : &end, event, TSP_ARG_STRING, name);

  if (tsp_str_is(action, "suspend_enter")) {
    self->open_attempt = is_start ? name : 0;
    self->is_freezing = false;
  } else if (is_start && tsp_str_is(action, "freeze_processes")) {
    self->is_freezing = self->open_attempt != 0;
  } else if (!is_start && self->is_freezing && tsp_str_is(action, "thaw_processes")) {
    /* The freeze failed, and the kernel gives up without ending suspend_enter. */
    tsp_rule_apply_given(&self->rules, &end, event, TSP_ARG_STRING, self->open_attempt);
    self->open_attempt = 0;
    self->is_freezing = false;
  }
}

/* The kernel's PM_EVENT_ bits, from the lowest. */
static const char *transition_of(int64_t message) {
  static const char *const names[] = {"freeze", "suspend", "hibernate", "quiesce",
                                      "resume", "thaw",    "restore",   "recover"};
  for (size_t bit = 0; bit < TSP_COUNT_OF(names); bit++)
    if (message == 1 << bit) return names[bit];
  return "(unknown PM event)";
}

/* NULL for the main stage. The kernel names no callbacks for the outermost. */
static const char *stage_of(tsp_str callbacks, tsp_str transition) {
  static const char *const stages[] = {"early", "late", "noirq"};
  if (!callbacks.size && tsp_str_is(transition, "suspend")) return "prepare";
  if (!callbacks.size && tsp_str_is(transition, "resume")) return "complete";
  for (size_t i = 0; i < TSP_COUNT_OF(stages); i++)
    if (tsp_str_starts_with(callbacks, tsp_str_of(stages[i]))) return stages[i];
  return NULL;
}

static void on_device_callback(void *state, const tsp_kernel_event *event) {
  enum { CALLBACKS, MESSAGE };
  static const tsp_rule begin = {
      TSP_BEGIN, &steps, .cookie = "{device} {driver}", .name = "{device} {driver}",
      STEP_ARGS("Device PM Suspend Event", "{device}", "{driver}", "{$given}")};
  sleeper *self = state;
  tsp_str transition = tsp_field_string(event, MESSAGE)
                           ? tsp_field_text(event, MESSAGE)
                           : tsp_str_of(transition_of(tsp_field_integer(event, MESSAGE)));
  const char *stage = stage_of(tsp_field_text(event, CALLBACKS), transition);
  tsp_buffer_append(&self->text, transition);
  if (stage) tsp_buffer_printf(&self->text, ":%s", stage);
  tsp_rule_apply_given(&self->rules, &begin, event, TSP_ARG_STRING, take_text(self, event));
}

/* Several sources may have one name. Its slice lasts while any of them is active. */
static void on_wakeup_source(void *state, const tsp_kernel_event *event) {
  enum { LONGEST_LABEL = 31 }; /* Perfetto's, which queries may spell out. */
  static const tsp_rule begin = {
      TSP_BEGIN, &wakelock, {"{name}"}, .track_name = "{$given}", .name = "{$given}"};
  static const tsp_rule end = {TSP_END, &wakelock, .dimensions = {"{name}"}};
  sleeper *self = state;
  bool activates = event->variant;
  uint64_t active = tsp_map_get(&self->activations, tsp_field_string(event, 0), 0);
  if (!activates && !active) return;
  tsp_map_set(&self->activations, tsp_field_string(event, 0), 0,
              activates ? active + 1 : active - 1);
  if (!activates && active == 1) tsp_rule_apply(&self->rules, &end, event);
  if (active) return;
  tsp_buffer_append(&self->text, TSP_STR("Wakelock("));
  tsp_buffer_append(&self->text, tsp_field_text(event, 0));
  tsp_buffer_byte(&self->text, ')');
  self->text.size = TSP_MIN(self->text.size, (size_t)LONGEST_LABEL);
  tsp_rule_apply_given(&self->rules, &begin, event, TSP_ARG_STRING, take_text(self, event));
}

#define HOTPLUG_STEP(event)                                                                    \
  TSP_RULE(event, TSP_BEGIN, &hotplug, {"{cpu}"}, .category = "cpu", .name = "cpuhp({idx:d})", \
           .args = {{"action_cpu", TSP_ARG_UINT, "{$cpu}"}, {"cpuhp_idx", TSP_ARG_INT, "{idx}"}})

enum { RPM_SUSPENDED = 2 }; /* The usual status of a device, which gets no slice. */

static const tsp_kernel_handler handlers[] = {
    {"suspend_resume", on_step, .fields = {"action", "val", "start"}},
    {"device_pm_callback_start", on_device_callback, .fields = {"pm_ops", "event"}},
    TSP_RULE("device_pm_callback_end", TSP_END, &steps, .cookie = "{device} {driver}"),
    TSP_RULE("suspend_resume_minimal", TSP_BEGIN, &minimal, .name = "Suspended",
             .when = {"{start}", 0, .unless = true}),
    TSP_RULE("suspend_resume_minimal", TSP_END, &minimal, .when = {"{start}", 0}),
    {"wakeup_source_activate", on_wakeup_source, {"name"}, .variant = true},
    {"wakeup_source_deactivate", on_wakeup_source, {"name"}, .variant = false},
    TSP_RULE("rpm_status", TSP_STATE, &runtime_status, {"{name}"},
             .name = "{status:0=Active,1=Resuming,3=Suspending,Invalid State}",
             .when = {"{status}", RPM_SUSPENDED, .unless = true}),
    TSP_RULE("rpm_status", TSP_STATE, &runtime_status, {"{name}"},
             .when = {"{status}", RPM_SUSPENDED}),
    HOTPLUG_STEP("cpuhp_enter"),
    HOTPLUG_STEP("cpuhp_multi_enter"),
    TSP_RULE("cpuhp_exit", TSP_END, &hotplug, .dimensions = {"{cpu}"}),
    {0},
};
static const tsp_tracker_type state = {.size = sizeof(sleeper), .init = init};

const tsp_kernel_module tsp_sleep_module = {handlers, .state = &state};
