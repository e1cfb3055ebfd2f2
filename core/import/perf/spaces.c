/* A space is the root of a treap of extents that do not overlap. A change copies only the nodes on
 * its path, so every earlier state stays valid, and a fork costs nothing. */
#include "core/import/perf/spaces.h"

#include <stdlib.h>

#define NO_REGION UINT32_MAX

typedef struct tsp_perf_change {
  int64_t ts;
  size_t order;
  uint32_t pid;
  uint32_t parent_pid, region; /* A fork has no region. */
} change;

typedef struct tsp_perf_node {
  tsp_perf_extent extent;
  tsp_perf_space lower, higher;
} node;

typedef struct moment {
  int64_t ts;
  tsp_perf_space space;
} moment;

typedef TSP_ARRAY(moment) timeline;

typedef struct halves {
  tsp_perf_space lower, higher;
} halves;

static void add_change(tsp_perf_spaces *spaces, change added) {
  added.order = spaces->changes.count;
  *TSP_PUSH(spaces->timelines.memory, &spaces->changes) = added;
}

void tsp_perf_spaces_map(tsp_perf_spaces *spaces, int64_t ts, uint32_t pid,
                         const tsp_perf_region *region) {
  add_change(spaces, (change){ts, .pid = pid, .region = (uint32_t)spaces->regions.count});
  *TSP_PUSH(spaces->timelines.memory, &spaces->regions) = *region;
}

void tsp_perf_spaces_fork(tsp_perf_spaces *spaces, int64_t ts, uint32_t pid, uint32_t parent_pid) {
  add_change(spaces, (change){ts, .pid = pid, .parent_pid = parent_pid, .region = NO_REGION});
}

static tsp_perf_space add_node(tsp_perf_spaces *spaces, node added) {
  if (spaces->nodes.count == UINT32_MAX) tsp_out_of_memory();
  *TSP_PUSH(spaces->timelines.memory, &spaces->nodes) = added;
  return (tsp_perf_space)spaces->nodes.count - 1;
}

/* Everything in `lower` lies below everything in `higher`. */
static tsp_perf_space join(tsp_perf_spaces *spaces, tsp_perf_space lower, tsp_perf_space higher) {
  if (!lower || !higher) return lower ? lower : higher;
  node low = spaces->nodes.items[lower];
  node high = spaces->nodes.items[higher];
  if (tsp_hash_pair(low.extent.start, spaces->seed) >
      tsp_hash_pair(high.extent.start, spaces->seed)) {
    low.higher = join(spaces, low.higher, higher);
    return add_node(spaces, low);
  }
  high.lower = join(spaces, lower, high.lower);
  return add_node(spaces, high);
}

/* The extents that start below `address`, and the others. */
static halves split(tsp_perf_spaces *spaces, tsp_perf_space space, uint64_t address) {
  if (!space) return (halves){0, 0};
  node top = spaces->nodes.items[space];
  bool is_lower = top.extent.start < address;
  tsp_perf_space *inner = is_lower ? &top.higher : &top.lower;
  halves parts = split(spaces, *inner, address);
  tsp_perf_space *kept = is_lower ? &parts.lower : &parts.higher;
  bool is_whole = *inner == *kept;
  *inner = *kept;
  *kept = is_whole ? space : add_node(spaces, top);
  return parts;
}

static tsp_perf_space only(tsp_perf_spaces *spaces, tsp_perf_extent extent) {
  return extent.start < extent.end ? add_node(spaces, (node){extent, 0, 0}) : 0;
}

static tsp_perf_space map_over(tsp_perf_spaces *spaces, tsp_perf_space space, uint32_t index) {
  const tsp_perf_region *region = &spaces->regions.items[index];
  tsp_perf_extent added = {region->start, region->end, index};
  if (added.start == added.end) return space;
  /* What is left, on each side, of the extents that it cuts. */
  tsp_perf_extent before = {added.start, added.start, 0};
  tsp_perf_extent after = {added.end, added.end, 0};
  const tsp_perf_extent *cut = tsp_perf_extent_at(spaces, space, added.start);
  if (cut) before = (tsp_perf_extent){cut->start, added.start, cut->region};
  cut = tsp_perf_extent_at(spaces, space, added.end - 1);
  if (cut) after = (tsp_perf_extent){added.end, cut->end, cut->region};

  halves parts = split(spaces, space, before.start);
  tsp_perf_space higher = split(spaces, parts.higher, after.end).higher;
  tsp_perf_space middle = join(spaces, only(spaces, before), only(spaces, added));
  middle = join(spaces, middle, only(spaces, after));
  return join(spaces, join(spaces, parts.lower, middle), higher);
}

static tsp_perf_space latest_space(const tsp_perf_spaces *spaces, uint32_t pid) {
  const timeline *past = tsp_map_get_pointer(&spaces->timelines, pid, 0);
  return past ? past->items[past->count - 1].space : 0;
}

static void set_space(tsp_perf_spaces *spaces, const change *cause, tsp_perf_space space) {
  tsp_memory *memory = spaces->timelines.memory;
  timeline *past = tsp_map_get_pointer(&spaces->timelines, cause->pid, 0);
  if (!past)
    tsp_map_set_pointer(&spaces->timelines, cause->pid, 0, past = TSP_NEW(memory, timeline));
  if (past->count && past->items[past->count - 1].ts == cause->ts) past->count--;
  *TSP_PUSH(memory, past) = (moment){cause->ts, space};
}

static int by_time(const void *left, const void *right) {
  const change *a = left;
  const change *b = right;
  if (a->ts != b->ts) return a->ts < b->ts ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static bool is_kernel_image(const tsp_perf_recording *recording, const tsp_perf_region *region) {
  tsp_str path = tsp_pool_text(&recording->trackers->draft.trace->strings, region->path);
  return region->in_kernel && tsp_str_starts_with(path, TSP_STR(TSP_PERF_KERNEL_PATH));
}

static void add_mapping(tsp_perf_recording *recording, tsp_perf_region *region) {
  tsp_strid path = region->path;
  if (is_kernel_image(recording, region)) {
    path = tsp_intern_text(&recording->trackers->draft.scribe.strings, TSP_PERF_KERNEL_PATH);
    /* It is not an offset, but the address of the symbol that ends the path. */
    if (region->offset == region->start) region->offset = 0;
  }
  if (!region->build_id) region->build_id = (tsp_strid)tsp_map_get(&recording->build_ids, path, 0);
  tsp_mapping mapping = {region->path, region->build_id, region->start, region->end,
                         .exact_offset = region->offset};
  region->mapping = tsp_mapping_of(tsp_stacks_of(recording->trackers), &mapping);
}

void tsp_perf_spaces_settle(tsp_perf_spaces *spaces, tsp_perf_recording *recording) {
  spaces->seed = uv_hrtime(); /* So that no file can be made to unbalance the trees. */
  add_node(spaces, (node){0});
  if (spaces->changes.count == 0) return;
  qsort(spaces->changes.items, spaces->changes.count, sizeof(change), by_time);

  /* The image first, since old recordings stretch it over the modules. */
  for (uint32_t i = 0; i < spaces->regions.count; i++)
    if (is_kernel_image(recording, &spaces->regions.items[i]))
      spaces->kernel = map_over(spaces, spaces->kernel, i);

  for (size_t i = 0; i < spaces->changes.count; i++) {
    const change *next = &spaces->changes.items[i];
    if (next->region == NO_REGION) {
      /* With no time, it may be a description of a process that was there from the start. */
      if (next->ts || !latest_space(spaces, next->pid))
        set_space(spaces, next, latest_space(spaces, next->parent_pid));
      continue;
    }
    tsp_perf_region *region = &spaces->regions.items[next->region];
    add_mapping(recording, region);
    if (!region->in_kernel)
      set_space(spaces, next, map_over(spaces, latest_space(spaces, next->pid), next->region));
    else if (!is_kernel_image(recording, region))
      spaces->kernel = map_over(spaces, spaces->kernel, next->region);
  }
}

tsp_perf_space tsp_perf_space_at(const tsp_perf_spaces *spaces, uint32_t pid, int64_t ts,
                                 int64_t *until) {
  const timeline *past = tsp_map_get_pointer(&spaces->timelines, pid, 0);
  *until = INT64_MAX;
  if (!past) return 0;
  size_t next = 0; /* The first moment after `ts`. */
  for (size_t end = past->count; next < end;) {
    size_t middle = next + (end - next) / 2;
    if (past->items[middle].ts <= ts)
      next = middle + 1;
    else
      end = middle;
  }
  if (next < past->count) *until = past->items[next].ts - 1;
  return next ? past->items[next - 1].space : 0;
}

const tsp_perf_extent *tsp_perf_extent_at(const tsp_perf_spaces *spaces, tsp_perf_space space,
                                          uint64_t address) {
  while (space) {
    const node *top = &spaces->nodes.items[space];
    if (address >= top->extent.start && address < top->extent.end) return &top->extent;
    space = address < top->extent.start ? top->lower : top->higher;
  }
  return NULL;
}
