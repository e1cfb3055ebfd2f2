/* heaps.c: the module for memory that devices share: ION, DMA heaps, FastRPC and the GPU's.
 *
 * A heap has a counter for its size, one on each thread for the changes that it makes, and, where
 * buffers have ids, a slice for the life of each. */
#include <inttypes.h>

#include "core/kernel/module.h"
#include "core/track/shared_tracks.h"

enum { CHANGE, TOTAL, KEY };

static const tsp_track_kind ion_size = {"ion", true, "mem.ion",
                                        .dimensions = {{"heap_name", TSP_ARG_STRING}}};
static const tsp_track_kind ion_change = {"ion_change", true, "mem.ion_change",
                                          .dimensions = {{"heap_name", TSP_ARG_STRING}, {"utid"}}};
static const tsp_track_kind ion_buffers = {"android_ion_allocations", .name = "mem.ion_buffer"};
static const tsp_track_kind dma_size = {"android_dma_heap", true, .name = "mem.dma_heap"};
static const tsp_track_kind dma_change = {"android_dma_heap_change", true, "mem.dma_heap_change",
                                          .dimensions = {{"utid"}}};
static const tsp_track_kind dma_buffers = {"android_dma_allocations", .name = "mem.dma_buffer"};
static const tsp_track_kind fastrpc_size = {"fastrpc", true, "mem.fastrpc",
                                            .dimensions = {{"cid"}}};
static const tsp_track_kind fastrpc_change = {"fastrpc_change", true, "mem.fastrpc_change",
                                              .dimensions = {{"cid"}, {"utid"}}};

static tsp_interner *strings_of(const tsp_kernel_event *event) {
  return &event->trackers->draft.scribe.strings;
}

/* Counts on the track of one of several heaps, whose name is its kind's and then `suffix`. */
static void count_in_heap(const tsp_kernel_event *event, const tsp_track_kind *kind, int64_t heap,
                          const char *const suffix[3], int64_t value) {
  tsp_tracks *tracks = &event->trackers->tracks;
  bool is_new = false;
  tsp_row track = tsp_track_of(tracks, kind, (int64_t[]){heap, tsp_event_utid(event)}, &is_new);
  if (is_new)
    tsp_track_at(tracks, track)->name = tsp_intern_printf(strings_of(event), "%s%s%s%s", kind->name,
                                                          suffix[0], suffix[1], suffix[2]);
  tsp_draft_add_counter(&event->trackers->draft, event->ts, track, (double)value);
}

static void count_in_ion(const tsp_kernel_event *event, tsp_strid heap, int64_t total,
                         int64_t change) {
  tsp_str name = tsp_interned_text(strings_of(event), heap);
  const char *const suffix[] = {name.size ? "." : "", name.data, ""};
  count_in_heap(event, &ion_size, heap, suffix, total);
  count_in_heap(event, &ion_change, heap, suffix, change);
}

static void track_buffer(const tsp_kernel_event *event, const tsp_track_kind *kind) {
  tsp_trackers *trackers = event->trackers;
  int64_t size = tsp_field_integer(event, CHANGE);
  tsp_row group = tsp_lane_group_of(&trackers->lanes, kind, NULL);
  tsp_slice_event slice = {event->ts, .track = tsp_lane_for_cookie(
                                          &trackers->lanes, group, tsp_field_integer(event, KEY),
                                          size > 0 ? TSP_LANE_BEGIN : TSP_LANE_END, NULL)};
  if (size <= 0) {
    tsp_slice_end(&trackers->slices, &slice);
    return;
  }
  slice.name = tsp_intern_printf(strings_of(event), "%" PRId64 " kB", size / 1024);
  tsp_slice_begin(&trackers->slices, &slice);
}

/* The variant is the change's sign, and the total is from before the change. */
static void on_ion_resize(void *state, const tsp_kernel_event *event) {
  (void)state;
  uint64_t change = (uint64_t)tsp_field_integer(event, CHANGE) * (uint64_t)event->variant;
  tsp_strid heap = tsp_field_string(event, KEY);
  count_in_ion(event, heap ? heap : tsp_intern_text(strings_of(event), "unknown"),
               (int64_t)((uint64_t)tsp_field_integer(event, TOTAL) + change), (int64_t)change);
}

static void on_ion_buffer(void *state, const tsp_kernel_event *event) {
  (void)state;
  count_in_ion(event, 0, tsp_field_integer(event, TOTAL), tsp_field_integer(event, CHANGE));
  track_buffer(event, &ion_buffers);
}

static void on_dma_buffer(void *state, const tsp_kernel_event *event) {
  (void)state;
  tsp_draft *draft = &event->trackers->draft;
  tsp_arg_writer *args = &draft->scribe.args;
  tsp_event_count(event, &dma_size, NULL, (double)tsp_field_integer(event, TOTAL));
  tsp_row row = tsp_event_count(event, &dma_change, (int64_t[]){tsp_event_utid(event)},
                                (double)tsp_field_integer(event, CHANGE));
  tsp_arg_add(args, tsp_arg_named(args, "inode"), TSP_ARG_UINT, tsp_field_integer(event, KEY));
  tsp_draft_attach_args(draft, &draft->tables[TSP_TABLE_counter], row, TSP_COL_counter_arg_set_id,
                        tsp_arg_take(args));
  track_buffer(event, &dma_buffers);
}

static void on_fastrpc(void *state, const tsp_kernel_event *event) {
  (void)state;
  static const char *const processors[] = {"ASDP", "MDSP", "SDSP",
                                           "CDSP"}; /* As Perfetto spells. */
  uint32_t channel = (uint32_t)tsp_field_integer(event, KEY);
  const char *name =
      channel < TSP_COUNT_OF(processors)
          ? processors[channel]
          : tsp_interned_text(strings_of(event),
                              tsp_intern_printf(strings_of(event), "%" PRIu32, channel))
                .data;
  const char *const suffix[] = {"[", name, "]"};
  count_in_heap(event, &fastrpc_size, channel, suffix, tsp_field_integer(event, TOTAL));
  count_in_heap(event, &fastrpc_change, channel, suffix, tsp_field_integer(event, CHANGE));
}

/* Pid 0 stands for the whole system. A worker may free a process's memory after its death, which
 * must not bring it back. */
static void on_gpu_total(void *state, const tsp_kernel_event *event) {
  (void)state;
  enum { GPU, PID, BYTES };
  tsp_processes *processes = &event->trackers->processes;
  uint32_t gpu = (uint32_t)tsp_field_integer(event, GPU);
  int64_t pid = tsp_field_tid(event, PID);
  int64_t dimensions[] = {tsp_ugpu_of(event->trackers, gpu), gpu, 0};
  if (pid) {
    if (tsp_thread_find(processes, pid) == TSP_NO_ROW) return;
    tsp_row utid = tsp_thread_in(processes, pid, pid);
    dimensions[2] = tsp_thread_at(processes, utid)->upid;
  }
  tsp_event_count(event, pid ? &tsp_process_gpu_memory_track : &tsp_gpu_memory_track, dimensions,
                  (double)(uint64_t)tsp_field_integer(event, BYTES));
}

static const tsp_kernel_handler handlers[] = {
    {"ion_heap_grow", on_ion_resize, .fields = {"len", "total_allocated", "heap_name"},
     .variant = 1},
    {"ion_heap_shrink", on_ion_resize, .fields = {"len", "total_allocated", "heap_name"},
     .variant = -1},
    {"ion_stat", on_ion_buffer, .fields = {"len", "total_allocated", "buffer_id"}},
    {"dma_heap_stat", on_dma_buffer, .fields = {"len", "total_allocated", "inode"}},
    {"fastrpc_dma_stat", on_fastrpc, .fields = {"len", "total_allocated", "cid"}},
    {"gpu_mem_total", on_gpu_total, .fields = {"gpu_id", "pid", "size"}},
    {0},
};

const tsp_kernel_module tsp_heaps_module = {.handlers = handlers};
