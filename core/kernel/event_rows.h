/* event_rows.h: fills `ftrace_event`, and stores its args, on a thread of its own.
 *
 * The table has a row for every kernel event, which is nearly half of the work of handling one, and
 * nothing reads it during a load. Its rows join the draft when the trackers finish. Their arg sets
 * then take ids after those stored so far, and none is shared with another table.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: that of the sorter's handlers. */
#pragma once

#include "core/track/trackers.h"

typedef struct tsp_event_row {
  int64_t ts;
  tsp_strid name;
  tsp_row utid; /* TSP_NO_ROW if it is not known. */
  uint16_t cpu; /* TSP_MOST_CPUS if it is not known. */
  uint16_t flags;
} tsp_event_row;

/* In a batch, the packed args follow this. */
typedef struct __attribute__((packed, may_alias)) tsp_waiting_row {
  int64_t ts;
  tsp_strid name;
  tsp_row utid;
  uint16_t cpu, flags;
  tsp_input_id input;
  uint32_t args_size;
} tsp_waiting_row;

typedef struct tsp_event_rows {
  tsp_draft *draft;
  uint8_t *at, *end; /* The room that is left in the batch. */
  tsp_buffer *batch;
  struct tsp_row_writer *writer;
} tsp_event_rows;

/* The load's one instance. */
tsp_event_rows *tsp_event_rows_of(tsp_trackers *trackers);

/* The slow half of tsp_event_row_start(). */
void tsp_event_rows_make_room(tsp_event_rows *rows, size_t size);

/* Returns room for `most` bytes of packed args. Write them, and give their end to the next call. */
static inline uint8_t *tsp_event_row_start(tsp_event_rows *rows, tsp_event_row row, size_t most) {
  size_t size = sizeof(tsp_waiting_row) + most;
  if (TSP_UNLIKELY(size > (size_t)(rows->end - rows->at))) tsp_event_rows_make_room(rows, size);
  __builtin_prefetch(rows->at + 512, 1);
  tsp_waiting_row *waiting = (tsp_waiting_row *)rows->at;
  waiting->ts = row.ts;
  waiting->name = row.name;
  waiting->utid = row.utid;
  waiting->cpu = row.cpu;
  waiting->flags = row.flags;
  waiting->input = rows->draft->input;
  return (uint8_t *)(waiting + 1);
}

static inline void tsp_event_row_end(tsp_event_rows *rows, uint8_t *args_end) {
  tsp_waiting_row *waiting = (tsp_waiting_row *)rows->at;
  waiting->args_size = (uint32_t)(args_end - (uint8_t *)(waiting + 1));
  if (!tsp_draft_will_cut(rows->draft, waiting->ts, 0)) rows->at = args_end;
}

static inline void tsp_event_row_add(tsp_event_rows *rows, tsp_event_row row, tsp_str args) {
  uint8_t *at = tsp_event_row_start(rows, row, args.size);
  if (args.size) memcpy(at, args.data, args.size);
  tsp_event_row_end(rows, at + args.size);
}
