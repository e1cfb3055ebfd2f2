/* sample.c: see harness.h. */
#include <stdlib.h>

#include "tests/fuzz/targets/harness.h"

/* Nested, open and async slices, a flow, args, a counter, scheduling and samples. */
static const char *const captures[][2] = {
    {"events.json",
     "[{\"ph\":\"X\",\"name\":\"a\",\"cat\":\"c\",\"ts\":1,\"dur\":9,\"pid\":1,\"tid\":1,"
     "\"args\":{\"n\":1,\"r\":0.5,\"s\":\"x\",\"l\":[true,null]}},"
     "{\"ph\":\"X\",\"name\":\"b\",\"ts\":2,\"dur\":3,\"pid\":1,\"tid\":1},"
     "{\"ph\":\"s\",\"name\":\"f\",\"cat\":\"c\",\"id\":1,\"ts\":3,\"pid\":1,\"tid\":1},"
     "{\"ph\":\"f\",\"name\":\"f\",\"cat\":\"c\",\"id\":1,\"ts\":4,\"pid\":1,\"tid\":2},"
     "{\"ph\":\"B\",\"name\":\"a\",\"ts\":5,\"pid\":1,\"tid\":2},"
     "{\"ph\":\"b\",\"name\":\"z\",\"cat\":\"c\",\"id\":2,\"ts\":6,\"pid\":1},"
     "{\"ph\":\"C\",\"name\":\"m\",\"ts\":7,\"pid\":1,\"args\":{\"v\":2.5}},"
     "{\"ph\":\"C\",\"name\":\"m\",\"ts\":8,\"pid\":1,\"args\":{\"v\":-1}}]"},
    {"kernel.txt",
     "# tracer: nop\n"
     "  app-1 (1) [000] .... 0.000001: sched_switch: prev_comm=app prev_pid=1 prev_prio=120 "
     "prev_state=S ==> next_comm=io next_pid=2 next_prio=120\n"
     "  io-2 (1) [000] .... 0.000004: sched_waking: comm=app pid=1 prio=120 target_cpu=000\n"
     "  io-2 (1) [000] .... 0.000005: cpu_frequency: state=1000 cpu_id=0\n"
     "  io-2 (1) [000] .... 0.000009: sched_switch: prev_comm=io prev_pid=2 prev_prio=120 "
     "prev_state=D ==> next_comm=app next_pid=1 next_prio=120\n"},
    {"stacks.txt", "main;parse;read 3\nmain;parse;parse 2\nmain;write 1\n"},
};

tsp_trace *tsp_fuzz_sample_trace(const char *folder) {
  static tsp_trace *trace;
  if (trace) return trace;
  tsp_memory *memory = tsp_memory_new();
  const char *paths[TSP_COUNT_OF(captures)];
  for (size_t i = 0; i < TSP_COUNT_OF(captures); i++)
    paths[i] = tsp_fuzz_write(memory, folder, captures[i][0], tsp_str_of(captures[i][1]));
  tsp_load_options options = {.boots = TSP_BOOTS_SAME};
  trace = tsp_fuzz_load(&options, (tsp_trace_paths){paths, TSP_COUNT_OF(paths)}, TSP_STR(""));
  if (!trace) abort();
  tsp_memory_free(memory);
  return trace;
}
