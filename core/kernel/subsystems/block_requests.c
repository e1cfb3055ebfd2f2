/* block_requests.c: the module that fills `block_request` from LTTng's events.
 *
 * The events name a request only by its disk and its first sector. It gets its row when it is
 * issued, since one that is queued may yet be merged into another. */
#include "core/kernel/module.h"

static const tsp_stat unissued = {"block_completion_without_issue", TSP_SEVERITY_INFO,
                                  TSP_STAT_FROM_ANALYSIS,
                                  "Completions of block requests whose issue was not seen"};

enum { SECTOR_BYTES = 512, MINOR_BITS = 20 };
enum { DEV, SECTOR, SECTOR_COUNT, FLAGS, TID, BYTES, ERROR };

typedef struct request {
  struct request *older; /* At the same place, or in the list of spare ones. */
  int64_t queued, issued, sectors_left;
  tsp_row row, utid;
} request;

typedef struct block_requests {
  tsp_draft *draft;
  tsp_builder *table;
  tsp_map queued, issued; /* By disk and sector. */
  tsp_map names;          /* By disk. */
  request *spare;
  TSP_ARRAY(tsp_row) unnamed;
} block_requests;

typedef struct place {
  uint64_t disk, sector;
} place;

static void init(void *state, tsp_trackers *trackers) {
  tsp_map empty = {.memory = trackers->draft.memory};
  *(block_requests *)state =
      (block_requests){&trackers->draft, &trackers->draft.tables[TSP_TABLE_block_request], empty,
                       empty, .names = empty};
}

/* A request with no data, such as a flush, is at sector 0 or -1 as the kernel pleases. */
static place place_of(const tsp_kernel_event *event) {
  int64_t sector = tsp_field_integer(event, SECTOR);
  bool is_empty = tsp_field_integer(event, SECTOR_COUNT) == 0;
  return (place){(uint32_t)tsp_field_integer(event, DEV) | (uint64_t)is_empty << 32,
                 sector == -1 ? 0 : (uint64_t)sector};
}

static void put(tsp_map *map, place at, request *item) {
  item->older = tsp_map_get_pointer(map, at.disk, at.sector);
  tsp_map_set_pointer(map, at.disk, at.sector, item);
}

/* The newest, so that one whose completion was lost disturbs no other. */
static request *take(tsp_map *map, place at) {
  request *item = tsp_map_get_pointer(map, at.disk, at.sector);
  if (item) tsp_map_set_pointer(map, at.disk, at.sector, item->older);
  return item;
}

static void release(block_requests *self, request *item) {
  if (!item) return;
  item->older = self->spare;
  self->spare = item;
}

static request *new_request(block_requests *self, const tsp_kernel_event *event, tsp_cell queued) {
  request *item = self->spare ? self->spare : TSP_NEW(self->draft->memory, request);
  self->spare = item->older;
  int64_t tid = tsp_field_exists(event, TID) ? tsp_field_tid(event, TID) : event->tid;
  *item = (request){
      .queued = queued, .row = TSP_NO_ROW, .utid = tsp_thread_of(&event->trackers->processes, tid)};
  return item;
}

/* LTTng's own bits. A flush is flagged as a write or a read too, but has no data. */
static const char *operation_of(const tsp_kernel_event *event) {
  enum { WRITE = 1, DISCARD = 2, READ = 4, FLUSH = 1 << 8, PREFLUSH = 1 << 10 };
  int64_t flags = tsp_field_integer(event, FLAGS);
  if (flags & DISCARD) return "discard";
  if (tsp_field_integer(event, SECTOR_COUNT) == 0)
    return flags & (FLUSH | PREFLUSH) ? "flush" : "other";
  if (flags & WRITE) return "write";
  return flags & READ ? "read" : "other";
}

static void add_row(block_requests *self, const tsp_kernel_event *event, request *item) {
  tsp_builder *table = self->table;
  tsp_row row = item->row = tsp_builder_add(table);
  int64_t sectors = (uint32_t)tsp_field_integer(event, SECTOR_COUNT);
  uint32_t dev = (uint32_t)tsp_field_integer(event, DEV);
  item->issued = event->ts;
  item->sectors_left = sectors;
  tsp_builder_set(table, row, TSP_COL_block_request_ts, event->ts);
  tsp_builder_set(table, row, TSP_COL_block_request_dur, -1);
  if (item->queued != TSP_NULL)
    tsp_builder_set(table, row, TSP_COL_block_request_queue_dur, event->ts - item->queued);
  tsp_builder_set(table, row, TSP_COL_block_request_dev, dev);
  tsp_builder_set_string(table, row, TSP_COL_block_request_operation,
                         tsp_intern_text(&self->draft->scribe.strings, operation_of(event)));
  if (sectors)
    tsp_builder_set(table, row, TSP_COL_block_request_sector, tsp_field_integer(event, SECTOR));
  tsp_builder_set(table, row, TSP_COL_block_request_size,
                  sectors ? sectors * SECTOR_BYTES : tsp_field_integer(event, BYTES));
  tsp_builder_set(table, row, TSP_COL_block_request_utid, item->utid);
  tsp_strid name = (tsp_strid)tsp_map_get(&self->names, dev, 0);
  tsp_builder_set_string(table, row, TSP_COL_block_request_device, name);
  if (!name) *TSP_PUSH(self->draft->memory, &self->unnamed) = row;
}

static void on_insert(void *state, const tsp_kernel_event *event) {
  block_requests *self = state;
  request *item = take(&self->queued, place_of(event));
  if (!item || item->row == TSP_NO_ROW) { /* Unless it was sent back. */
    release(self, item);
    item = new_request(self, event, event->ts);
  }
  put(&self->queued, place_of(event), item);
}

/* The data goes before that of a queued request, which now starts at it. */
static void on_front_merge(void *state, const tsp_kernel_event *event) {
  block_requests *self = state;
  place at = place_of(event);
  request *item =
      take(&self->queued,
           (place){at.disk, at.sector + (uint64_t)tsp_field_integer(event, SECTOR_COUNT)});
  if (item) put(&self->queued, at, item);
}

static void on_merge(void *state, const tsp_kernel_event *event) {
  release(state, take(&((block_requests *)state)->queued, place_of(event)));
}

static void on_issue(void *state, const tsp_kernel_event *event) {
  block_requests *self = state;
  request *item = take(&self->queued, place_of(event));
  if (!item) item = new_request(self, event, TSP_NULL);
  if (item->row == TSP_NO_ROW) add_row(self, event, item);
  put(&self->issued, place_of(event), item);
}

static void on_requeue(void *state, const tsp_kernel_event *event) {
  block_requests *self = state;
  request *item = take(&self->issued, place_of(event));
  if (item) put(&self->queued, place_of(event), item);
}

/* A device may complete a request a part at a time. */
static void on_complete(void *state, const tsp_kernel_event *event) {
  block_requests *self = state;
  place at = place_of(event);
  request *item = take(&self->issued, at);
  if (!item) {
    tsp_stats_at_time(&self->draft->scribe.stats, &unissued, event->ts);
    return;
  }
  int64_t sectors = (uint32_t)tsp_field_integer(event, SECTOR_COUNT);
  item->sectors_left -= sectors;
  if (item->sectors_left > 0) {
    put(&self->issued, (place){at.disk, at.sector + (uint64_t)sectors}, item);
    return;
  }
  tsp_builder_set(self->table, item->row, TSP_COL_block_request_dur, event->ts - item->issued);
  tsp_builder_set(self->table, item->row, TSP_COL_block_request_error,
                  tsp_field_integer(event, ERROR));
  release(self, item);
}

static void on_disk(void *state, const tsp_kernel_event *event) {
  tsp_map_set(&((block_requests *)state)->names, (uint32_t)tsp_field_integer(event, DEV), 0,
              tsp_field_string(event, 1));
}

/* The state dump may come after a disk's first requests. */
static void finish(void *state) {
  block_requests *self = state;
  for (size_t i = 0; i < self->unnamed.count; i++) {
    tsp_row row = self->unnamed.items[i];
    uint32_t dev = (uint32_t)tsp_builder_get(self->table, row, TSP_COL_block_request_dev);
    if (!tsp_map_get(&self->names, dev, 0))
      tsp_map_set(&self->names, dev, 0,
                  tsp_intern_printf(&self->draft->scribe.strings, "%u:%u", dev >> MINOR_BITS,
                                    dev & ((1U << MINOR_BITS) - 1)));
    tsp_builder_set_string(self->table, row, TSP_COL_block_request_device,
                           (tsp_strid)tsp_map_get(&self->names, dev, 0));
  }
}

#define REQUEST .fields = {"dev", "sector", "nr_sector", "rwbs", "tid", "bytes", "error|errors"}

static const tsp_kernel_handler handlers[] = {
    {"lttng_block_rq_insert", on_insert, REQUEST},
    {"lttng_block_bio_frontmerge", on_front_merge, REQUEST},
    {"lttng_block_rq_merge", on_merge, REQUEST},
    {"lttng_block_rq_issue", on_issue, REQUEST},
    {"lttng_block_rq_requeue", on_requeue, REQUEST},
    {"lttng_block_rq_complete", on_complete, REQUEST},
    {"lttng_statedump_block_device", on_disk, .fields = {"dev", "diskname"}},
    {0},
};
static const tsp_tracker_type state = {sizeof(block_requests), init, finish};
static const tsp_stat *const stats[] = {&unissued, NULL};

const tsp_kernel_module tsp_block_requests_module = {handlers, &state, stats};
