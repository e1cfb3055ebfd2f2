/* gpu_memory.c: the module for the GPU memory that was in use when recording began. */
#include "core/import/proto/probe.h"

enum { PACKET_GPU_MEMORY = 71, GPU = 1, PID = 2, BYTES = 3 };

/* Pid 0 stands for the whole system. */
static void handle_total(void *module, int64_t ts, const tsp_message *total) {
  tsp_trackers *trackers = ((tsp_probe *)module)->trackers;
  uint32_t gpu = (uint32_t)tsp_get_uint(total, GPU), pid = (uint32_t)tsp_get_uint(total, PID);
  int64_t dimensions[] = {tsp_ugpu_of(trackers, gpu), gpu,
                          tsp_process_of(&trackers->processes, pid)};
  tsp_probe_count(module, ts, pid ? &tsp_process_gpu_memory_track : &tsp_gpu_memory_track,
                  dimensions, (double)tsp_get_uint(total, BYTES));
}

static void *open_gpu_memory(tsp_proto *proto) {
  return TSP_PROBE_OPEN(proto, tsp_probe, handle_total);
}

static const tsp_packet_claim claims[] = {{PACKET_GPU_MEMORY, .read = tsp_probe_defer}, {0}};

const tsp_proto_module tsp_gpu_memory_module = {claims, .open = open_gpu_memory};
