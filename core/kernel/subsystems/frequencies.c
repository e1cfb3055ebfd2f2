/* frequencies.c: the module for how fast, how busy and how hot CPUs and devices are. */
#include "core/kernel/rule.h"
#include "core/track/shared_tracks.h"

#define OF_CPU(type, name)                      \
  {                                             \
    type, true, name, .dimensions = { {"cpu"} } \
  }
#define OF_DEVICE(type, name)                                            \
  {                                                                      \
    type, true, name, .dimensions = { {"linux_device", TSP_ARG_STRING} } \
  }

static const tsp_track_kind idle = OF_CPU("cpu_idle", "cpuidle");
static const tsp_track_kind fastest = OF_CPU("cpu_max_frequency_limit", "Cpu {0} Max Freq Limit");
static const tsp_track_kind slowest = OF_CPU("cpu_min_frequency_limit", "Cpu {0} Min Freq Limit");
static const tsp_track_kind throttle = OF_CPU("cpu_frequency_throttle", "cpufreq_throttle");
static const tsp_track_kind utilization = OF_CPU("cpu_utilization", "Cpu {0} Util");
static const tsp_track_kind capacity = OF_CPU("cpu_capacity", "Cpu {0} Cap");
static const tsp_track_kind running = OF_CPU("cpu_nr_running", "Cpu {0} Nr Running");
static const tsp_track_kind clock_state = OF_DEVICE("clock_state", "{0} State");
static const tsp_track_kind devfreq = OF_DEVICE("linux_device_frequency", "devfreq_{0}");
static const tsp_track_kind cooling = OF_DEVICE("cooling_device_counter", "{0} Cooling Device");
static const tsp_track_kind temperature = {"thermal_temperature", true, "{0} Temperature",
                                           .dimensions = {{"thermal_zone", TSP_ARG_STRING}}};
static const tsp_track_kind gpu_power = {"powervr_gpu_power_state",
                                         .name = "powervr_gpu_power_state"};

static void on_gpu_frequency(void *rules, const tsp_kernel_event *event) {
  tsp_row ugpu = tsp_ugpu_of(event->trackers, (uint32_t)tsp_field_integer(event, 0));
  tsp_rule_apply_given(rules, event->data, event, TSP_ARG_INT, ugpu);
}

/* A device such as 17000010.devfreq_mif has the track devfreq_mif. */
static void on_device_frequency(void *rules, const tsp_kernel_event *event) {
  static const tsp_rule whole = {TSP_COUNT, &devfreq, {"{dev_name}"}, .value = "{freq}"};
  static const tsp_rule shortened = {
      TSP_COUNT, &devfreq, {"{dev_name}"}, .track_name = "{$given}", .value = "{freq}"};
  tsp_str device = tsp_field_text(event, 0);
  for (; device.size; device = tsp_str_skip(device, 1)) {
    if (!tsp_str_starts_with(device, TSP_STR("devfreq_"))) continue;
    tsp_rule_apply_given(rules, &shortened, event, TSP_ARG_STRING,
                         tsp_intern(&event->trackers->draft.scribe.strings, device));
    return;
  }
  tsp_rule_apply(rules, &whole, event);
}

#define COUNTER(event, track, owner, field) \
  TSP_RULE(event, TSP_COUNT, track, {"{" owner "}"}, .value = "{" field "}")
#define GPU_COUNTER(event, field, factor)                                            \
  {                                                                                  \
    event, on_gpu_frequency, {"gpu_id"},                                             \
        TSP_RULE_DATA(TSP_COUNT, &tsp_gpu_frequency_track, {"{$given}", "{gpu_id}"}, \
                      .value = "{" field "}", .scale = (factor))                     \
  }

static const tsp_kernel_handler handlers[] = {
    COUNTER("cpu_frequency", &tsp_cpu_frequency_track, "cpu_id", "state"),
    COUNTER("cpu_idle", &idle, "cpu_id", "state"),
    COUNTER("cpu_frequency_limits", &fastest, "cpu_id", "max_freq|max"),
    COUNTER("cpu_frequency_limits", &slowest, "cpu_id", "min_freq|min"),
    COUNTER("dcvsh_freq", &throttle, "cpu", "freq"),
    COUNTER("sched_cpu_util_cfs", &utilization, "cpu", "cpu_util"),
    COUNTER("sched_cpu_util_cfs", &capacity, "cpu", "capacity"),
    COUNTER("sched_cpu_util_cfs", &running, "cpu", "nr_running"),
    COUNTER("clock_set_rate", &tsp_clock_frequency_track, "name", "state"),
    COUNTER("clock_enable", &clock_state, "name", "state"),
    COUNTER("clock_disable", &clock_state, "name", "state"),
    COUNTER("thermal_temperature", &temperature, "thermal_zone", "temp"),
    COUNTER("cdev_update", &cooling, "type", "target"),
    {"devfreq_frequency", on_device_frequency, .fields = {"dev_name"}},
    GPU_COUNTER("gpu_frequency", "state", 1),
    GPU_COUNTER("kgsl_gpu_frequency", "gpu_freq", 1000),
    TSP_RULE("gpu_power_state", TSP_STATE, &gpu_power,
             .name = "{new_state:0=OFF,1=PG,2=ON,Unknown}"),
    {0},
};

const tsp_kernel_module tsp_frequencies_module = {handlers, .state = &tsp_rules_type};
