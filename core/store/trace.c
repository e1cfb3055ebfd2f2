#include "core/store/trace.h"

static tsp_status start_pools(void *context, tsp_error *err) {
  (void)err;
  tsp_trace *trace = context;
  tsp_pool_init(&trace->strings, trace->memory);
  tsp_pool_init(&trace->args.shapes, trace->memory);
  tsp_pool_init(&trace->args.sets, trace->memory);
  return TSP_OK;
}

tsp_status tsp_trace_new(tsp_trace **out, tsp_error *err) {
  tsp_memory *memory = tsp_memory_new();
  if (memory) tsp_memory_make_common(memory);
  tsp_trace *trace = memory ? tsp_try_alloc(memory, sizeof *trace) : NULL;
  if (trace) {
    trace->memory = trace->heap.memory = memory;
    trace->problems = "";
    atomic_init(&trace->references, 1);
  }
  if (!trace || tsp_guard(start_pools, trace, err) != TSP_OK) {
    tsp_memory_free(memory);
    return tsp_fail_no_memory(err);
  }
  *out = trace;
  return TSP_OK;
}

size_t tsp_trace_size(const tsp_trace *trace) {
  return tsp_memory_size(trace->memory) + trace->cached_bytes;
}

tsp_trace *tsp_trace_retain(tsp_trace *trace) {
  atomic_fetch_add(&trace->references, 1);
  return trace;
}

void tsp_trace_release(tsp_trace *trace) {
  if (trace && atomic_fetch_sub(&trace->references, 1) == 1) tsp_memory_free(trace->memory);
}
