/* spaces.h: what each process had mapped at each time, and what the kernel had.
 *
 * Mappings and forks are added in the order of the file, which is not quite that of time, and are
 * put in order by tsp_perf_spaces_settle().
 * Calls unwind when memory runs out (see memory.h).
 * Threads: those of the trackers. Once it is settled, any thread may look things up. */
#pragma once

#include "core/import/perf/recording.h"
#include "core/symbols/symbolizer.h"

#define TSP_PERF_KERNEL_PATH "[kernel.kallsyms]"

/* The state of an address space. It never changes, so it is a key for caches. 0 is empty. */
typedef uint32_t tsp_perf_space;

/* One mapping. */
typedef struct tsp_perf_region {
  uint64_t start, end, offset;
  tsp_strid path, build_id;
  bool in_kernel;
  bool is_jitted;   /* As in embedded.h. */
  bool is_function; /* Code that the kernel made, such as a BPF program. `path` is its name. */

  tsp_row mapping;    /* Set when it is settled. */
  tsp_binary *binary; /* For user_stacks.c. */
  bool has_frames;    /* For callsites.c. */
} tsp_perf_region;

/* Start one as `{.timelines.memory = memory}`. */
typedef struct tsp_perf_spaces {
  tsp_map timelines; /* By pid. */
  TSP_ARRAY(tsp_perf_region) regions;
  TSP_ARRAY(struct tsp_perf_change) changes;
  TSP_ARRAY(struct tsp_perf_node) nodes;
  uint64_t seed;
  tsp_perf_space kernel;
} tsp_perf_spaces;

void tsp_perf_spaces_map(tsp_perf_spaces *spaces, int64_t ts, uint32_t pid,
                         const tsp_perf_region *region);
void tsp_perf_spaces_fork(tsp_perf_spaces *spaces, int64_t ts, uint32_t pid, uint32_t parent_pid);

/* Also gives each region its build id and its mapping. */
void tsp_perf_spaces_settle(tsp_perf_spaces *spaces, tsp_perf_recording *recording);

/* `until` is the last time at which the answer still holds. */
tsp_perf_space tsp_perf_space_at(const tsp_perf_spaces *spaces, uint32_t pid, int64_t ts,
                                 int64_t *until);

/* What a region has left of its addresses, after later ones have been mapped over it. */
typedef struct tsp_perf_extent {
  uint64_t start, end;
  uint32_t region;
} tsp_perf_extent;

/* NULL if nothing is mapped there. */
const tsp_perf_extent *tsp_perf_extent_at(const tsp_perf_spaces *spaces, tsp_perf_space space,
                                          uint64_t address);
