/* recording.h: what is known of a whole recording: its events, and the features that describe it.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: those of the trackers. Any thread may
 * read the first part of an attr, which neither moves nor changes. */
#pragma once

#include "core/import/perf/embedded.h"
#include "core/import/perf/layout.h"
#include "core/track/trackers.h"

enum { TSP_PERF_BUILD_ID_BYTES = 20 };

/* Old files name events by their config alone. */
#define TSP_PERF_ANY_TYPE UINT64_MAX

/* One event that was recorded: a perf_event_attr. */
typedef struct tsp_perf_attr {
  uint32_t index, type;
  uint64_t config;
  uint64_t period; /* Of a sample that states none. */
  uint64_t sample_type, read_format, branch_sample_type, user_registers;
  bool inherit, sample_id_all;
  uint32_t clock; /* As in clocks.h. */
  tsp_time_base time_base;

  tsp_strid name; /* 0 until something names it. */
} tsp_perf_attr;

typedef struct tsp_perf_recording {
  tsp_trackers *trackers;
  TSP_ARRAY(tsp_perf_attr *) attrs;
  tsp_map attrs_by_id;
  tsp_map names_by_kind; /* From a type and a config. */
  tsp_map build_ids;     /* From a path to hex text, both as string ids. */
  tsp_strid host, arch, release, command;
  bool is_simpleperf, traces_off_cpu;
  bool has_switches_of_threads; /* Records of each thread's own context switches. */
  tsp_buffer tracing_data;      /* The formats of tracepoints. */
  tsp_buffer first_records;     /* Simpleperf may put the first mappings in a feature. */
  tsp_perf_embedded embedded;
} tsp_perf_recording;

void tsp_perf_recording_init(tsp_perf_recording *recording, tsp_trackers *trackers);

/* `ids` is an array of u64. False, adding nothing, if the attr is too short to be one. The clock of
 * the first becomes that of the trace. */
bool tsp_perf_add_attr(tsp_perf_recording *recording, tsp_str attr, tsp_str ids);

/* NULL for an id that no attr has. */
static inline tsp_perf_attr *tsp_perf_attr_of_id(const tsp_perf_recording *recording, uint64_t id) {
  /* The records that perf makes up have id 0. */
  if (recording->attrs.count == 1 || (recording->attrs.count && id == 0))
    return recording->attrs.items[0];
  return tsp_map_get_pointer(&recording->attrs_by_id, id, 0);
}

/* NULL if the sample's id is missing or unknown. */
const tsp_perf_attr *tsp_perf_attr_of_sample(const tsp_perf_recording *recording, tsp_str body);

/* The fields that end any other record of the kernel. Those that it lacks are 0, and NULL. */
typedef struct tsp_perf_stamp {
  int64_t ts;
  tsp_cell cpu, pid, tid;
} tsp_perf_stamp;

/* `rest` is what is left of the record after its own fields. */
tsp_perf_stamp tsp_perf_stamp_of(const tsp_perf_recording *recording, tsp_str rest);

/* The name that the recording gives an event, or else `known`, or else perf's usual one. */
tsp_strid tsp_perf_name_of(tsp_perf_recording *recording, const tsp_perf_attr *attr,
                           tsp_strid known);

/* In hex. 0 for one that is empty or all zeros. */
tsp_strid tsp_perf_build_id_text(tsp_perf_recording *recording, tsp_str bytes);
