/* reclaim.c: the module for the time that threads spend in making memory free, as slices: direct
 * and cgroup reclaim, shrinkers, contiguous allocations, and the runs of a Pixel's kswapd. */
#include <inttypes.h>
#include <math.h>

#include "core/kernel/machine.h"
#include "core/kernel/module.h"

/* A handler's data: what becomes of its event, and of each of its fields in turn. */
typedef struct slice_edge {
  const char *begins; /* The slice's name, or NULL for an event that ends the innermost. */
  struct {
    const char *key;
    tsp_arg_type type;
  } args[TSP_MOST_HANDLER_FIELDS];
} slice_edge;

enum { MIGRATION_COUNTS = 3 };
typedef struct migration {
  int64_t pages[MIGRATION_COUNTS];
} migration;

typedef struct reclaim {
  const tsp_machine *machine;
  tsp_scribe *scribe;
  TSP_ARRAY(migration) migrations; /* By thread: that of its contiguous allocation. */
} reclaim;

static void init(void *tracker, tsp_trackers *trackers) {
  *(reclaim *)tracker = (reclaim){tsp_machine_of(trackers), .scribe = &trackers->draft.scribe};
}

static void add_arg(reclaim *self, const char *key, tsp_arg_type type, int64_t value) {
  tsp_arg_add(&self->scribe->args, tsp_arg_named(&self->scribe->args, key), type, value);
}

/* A text trace spells out some numbers, such as flags, and a function with no symbol is a number.
 */
static void add_fields(reclaim *self, const tsp_kernel_event *event) {
  const slice_edge *edge = event->data;
  for (size_t i = 0; edge->args[i].key; i++) {
    tsp_strid text = tsp_field_string(event, i);
    int64_t number = tsp_field_integer(event, i);
    if (!text && edge->args[i].type == TSP_ARG_STRING)
      text = tsp_intern_printf(&self->scribe->strings, "%#" PRIx64, (uint64_t)number);
    add_arg(self, edge->args[i].key, text ? TSP_ARG_STRING : edge->args[i].type,
            text ? text : number);
  }
}

/* With the args added so far. */
static void add_edge(reclaim *self, const tsp_kernel_event *event, const char *name, bool begins) {
  tsp_slice_event slice = tsp_event_slice(event, 0, tsp_intern_text(&self->scribe->strings, name));
  slice.args = tsp_arg_take(&self->scribe->args);
  if (begins)
    tsp_slice_begin(&event->trackers->slices, &slice);
  else
    tsp_slice_end(&event->trackers->slices, &slice);
}

static void on_edge(void *state, const tsp_kernel_event *event) {
  const char *name = ((const slice_edge *)event->data)->begins;
  add_fields(state, event);
  add_edge(state, event, name, name != NULL);
}

/* A contiguous allocation ends with cma_alloc_info from Linux 5.10, and with cma_alloc_finish from
 * 6.1. An older kernel has neither. */
static bool is_at_least(const reclaim *self, unsigned major, unsigned minor) {
  return self->machine->major > major ||
         (self->machine->major == major && self->machine->minor >= minor);
}

static migration *migration_of(reclaim *self, const tsp_kernel_event *event) {
  tsp_row utid = tsp_event_utid(event);
  return TSP_REACH(event->trackers->draft.memory, &self->migrations, utid);
}

static void on_allocation_start(void *state, const tsp_kernel_event *event) {
  if (!is_at_least(state, 5, 10)) return;
  *migration_of(state, event) = (migration){0};
  add_edge(state, event, "mm_cma_alloc", true);
}

static void on_allocation_info(void *state, const tsp_kernel_event *event) {
  if (is_at_least(state, 5, 10) && !is_at_least(state, 6, 1)) on_edge(state, event);
}

static void on_migration(void *state, const tsp_kernel_event *event) {
  migration *counts = migration_of(state, event);
  for (size_t i = 0; i < MIGRATION_COUNTS; i++) counts->pages[i] = tsp_field_integer(event, i);
}

static void on_allocation_finish(void *state, const tsp_kernel_event *event) {
  static const char *const keys[] = {"cma_nr_migrated", "cma_nr_reclaimed", "cma_nr_mapped"};
  if (!is_at_least(state, 6, 1)) return;
  add_fields(state, event);
  const migration *counts = migration_of(state, event);
  for (size_t i = 0; i < MIGRATION_COUNTS; i++)
    add_arg(state, keys[i], TSP_ARG_UINT, counts->pages[i]);
  add_edge(state, event, NULL, false);
}

static const char KSWAPD_RUN[] = "kswapd_efficiency";

static void on_kswapd_done(void *state, const tsp_kernel_event *event) {
  enum { SCANNED, RECLAIMED, ALLOCATED };
  int64_t scanned = tsp_field_integer(event, SCANNED);
  int64_t reclaimed = tsp_field_integer(event, RECLAIMED);
  if (tsp_field_exists(event, SCANNED)) add_arg(state, "pages scanned", TSP_ARG_UINT, scanned);
  if (tsp_field_exists(event, RECLAIMED)) {
    add_arg(state, "pages reclaimed", TSP_ARG_UINT, reclaimed);
    if (scanned)
      add_arg(state, "efficiency %", TSP_ARG_UINT,
              llround((double)reclaimed * 100 / (double)scanned));
  }
  if (tsp_field_exists(event, ALLOCATED))
    add_arg(state, "pages allocated", TSP_ARG_UINT, tsp_field_integer(event, ALLOCATED));
  add_edge(state, event, KSWAPD_RUN, false);
}

#define EDGE(name, ...)         \
  .data = &(const slice_edge) { \
    name, {                     \
      __VA_ARGS__               \
    }                           \
  }
#define INT(key) \
  { key, TSP_ARG_INT }
#define UINT(key) \
  { key, TSP_ARG_UINT }
#define TEXT(key) \
  { key, TSP_ARG_STRING }

static const tsp_kernel_handler handlers[] = {
    {"mm_vmscan_direct_reclaim_begin", on_edge, .fields = {"order", "may_writepage", "gfp_flags"},
     EDGE("mm_vmscan_direct_reclaim", INT("direct_reclaim_order"),
          INT("direct_reclaim_may_writepage"), UINT("direct_reclaim_gfp_flags"))},
    {"mm_vmscan_direct_reclaim_end", on_edge, .fields = {"nr_reclaimed"},
     EDGE(NULL, UINT("direct_reclaim_nr_reclaimed"))},
    {"mm_vmscan_memcg_reclaim_begin", on_edge, .fields = {"order", "may_writepage", "gfp_flags"},
     EDGE("mm_vmscan_memcg_reclaim", INT("memcg_reclaim_order"), INT("memcg_reclaim_may_writepage"),
          UINT("memcg_reclaim_gfp_flags"))},
    {"mm_vmscan_memcg_reclaim_end", on_edge, .fields = {"nr_reclaimed"},
     EDGE(NULL, UINT("memcg_reclaim_nr_reclaimed"))},
    {"mm_shrink_slab_start", on_edge, .fields = {"shrink", "total_scan", "priority"},
     EDGE("mm_vmscan_shrink_slab", TEXT("shrink_name"), UINT("total_scan"), INT("priority"))},
    {"mm_shrink_slab_end", on_edge, .fields = {"retval"}, EDGE(NULL, INT("freed"))},

    {"cma_alloc_start", .handle = on_allocation_start},
    {"cma_alloc_info", on_allocation_info,
     .fields = {"name", "pfn", "count", "nr_migrated", "nr_reclaimed", "nr_mapped", "err_iso",
                "err_mig", "err_test"},
     EDGE(NULL, TEXT("cma_name"), UINT("cma_pfn"), UINT("cma_req_pages"), UINT("cma_nr_migrated"),
          UINT("cma_nr_reclaimed"), UINT("cma_nr_mapped"), UINT("cma_nr_isolate_fail"),
          UINT("cma_nr_migrate_fail"), UINT("cma_nr_test_fail"))},
    {"mm_alloc_contig_migrate_range_info", on_migration,
     .fields = {"nr_migrated", "nr_reclaimed", "nr_mapped"}},
    {"cma_alloc_finish", on_allocation_finish, .fields = {"name", "pfn", "count"},
     EDGE(NULL, TEXT("cma_name"), UINT("cma_pfn"), UINT("cma_req_pages"))},

    {"pixel_mm_kswapd_wake", on_edge, EDGE(KSWAPD_RUN, {0})},
    {"pixel_mm_kswapd_done", on_kswapd_done,
     .fields = {"delta_nr_scanned", "delta_nr_reclaimed", "delta_nr_allocated"}},
    {0},
};

static const tsp_tracker_type state_type = {sizeof(reclaim), .init = init};

const tsp_kernel_module tsp_reclaim_module = {handlers, .state = &state_type};
