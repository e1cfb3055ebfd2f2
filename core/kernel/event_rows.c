/* The writer shares nothing with the draft: it has a builder, a heap and a pool of its own, which
 * the trace adopts at the end. Its thread starts with the first full batch. */
#include "core/kernel/event_rows.h"

#include "core/base/channel.h"

enum { BATCHES = 16, BATCH_BYTES = 128 << 10, FIRST_BATCH_BYTES = 4 << 10, CACHE_LINE = 64 };

typedef struct tsp_row_writer {
  tsp_channel *empty, *full; /* Of batches. */
  size_t batch_count;
  uv_thread_t thread;
  bool is_running;
  char apart[CACHE_LINE];

  /* The thread's, while it runs. */
  tsp_status status;
  tsp_input_id input;
  tsp_builder table;
  tsp_arg_sets arg_sets;
  tsp_heap heap;
  tsp_pool sets;
} row_writer;

static void write_batch(row_writer *writer, const tsp_buffer *batch) {
  tsp_builder *table = &writer->table;
  for (const uint8_t *at = batch->data, *end = at + batch->size; at < end;) {
    __builtin_prefetch(at + 1024);
    const tsp_waiting_row *event = (const tsp_waiting_row *)at;
    if (TSP_UNLIKELY(event->input != writer->input)) {
      tsp_builder_assign(table, writer->input);
      writer->input = event->input;
    }
    tsp_row row = tsp_builder_add(table);
    tsp_builder_set_new(table, row, TSP_COL_ftrace_event_ts, event->ts);
    tsp_builder_set_new(table, row, TSP_COL_ftrace_event_name, tsp_string_cell(event->name));
    tsp_builder_set_new(table, row, TSP_COL_ftrace_event_cpu,
                        event->cpu < TSP_MOST_CPUS ? event->cpu : TSP_NULL);
    tsp_builder_set_new(table, row, TSP_COL_ftrace_event_utid, tsp_row_cell(event->utid));
    tsp_builder_set_new(table, row, TSP_COL_ftrace_event_common_flags, event->flags);
    tsp_str args = {(const char *)(event + 1), event->args_size};
    tsp_arg_sets_attach_padded(&writer->arg_sets, table, row, TSP_COL_ftrace_event_arg_set_id,
                               args);
    at += sizeof *event + args.size;
  }
}

static tsp_status write_batches(void *context, tsp_error *err) {
  (void)err;
  row_writer *writer = context;
  for (tsp_buffer *batch = NULL; (batch = tsp_channel_receive(writer->full));) {
    write_batch(writer, batch);
    tsp_channel_send(writer->empty, batch);
  }
  return TSP_OK;
}

static void writer_thread(void *context) {
  row_writer *writer = context;
  tsp_error err;
  writer->status = tsp_guard(write_batches, writer, &err);
  tsp_channel_close(writer->full);
  tsp_channel_close(writer->empty);
}

/* Waits for the batches that have been sent. */
static void stop(void *context) {
  row_writer *writer = context;
  tsp_channel_close(writer->full);
  if (writer->is_running) uv_thread_join(&writer->thread);
  writer->is_running = false;
}

static tsp_buffer *take_batch(tsp_event_rows *rows) {
  row_writer *writer = rows->writer;
  if (writer->batch_count == BATCHES) return tsp_channel_receive(writer->empty);
  writer->batch_count++;
  tsp_buffer *fresh = TSP_NEW(rows->draft->memory, tsp_buffer);
  fresh->memory = rows->draft->memory;
  return fresh;
}

static void send_batch(tsp_event_rows *rows) {
  row_writer *writer = rows->writer;
  if (!writer->is_running && uv_thread_create(&writer->thread, writer_thread, writer) != 0)
    tsp_out_of_memory();
  writer->is_running = true;
  if (!tsp_channel_send(writer->full, rows->batch) || !(rows->batch = take_batch(rows)))
    tsp_out_of_memory();
  rows->batch->size = 0;
}

static void open_batch(tsp_event_rows *rows, size_t room) {
  rows->at = tsp_buffer_reserve(rows->batch, room + TSP_ARG_SET_PADDING);
  rows->end = rows->at + room;
}

void tsp_event_rows_make_room(tsp_event_rows *rows, size_t size) {
  tsp_buffer_commit(rows->batch, rows->at);
  if (rows->batch->size >= BATCH_BYTES / 2) send_batch(rows);
  open_batch(rows, TSP_MAX(size, BATCH_BYTES));
}

static void init(void *tracker, tsp_trackers *trackers) {
  tsp_event_rows *rows = tracker;
  tsp_memory *memory = trackers->draft.memory;
  tsp_memory *lasting = trackers->draft.trace->memory;
  row_writer *writer = TSP_NEW(memory, row_writer);
  writer->empty = tsp_channel_new(memory, BATCHES);
  writer->full = tsp_channel_new(memory, BATCHES);
  writer->heap.memory = lasting;
  tsp_builder_init(&writer->table, &tsp_schema[TSP_TABLE_ftrace_event], &writer->heap, memory);
  tsp_pool_init(&writer->sets, lasting);
  tsp_arg_sets_init(&writer->arg_sets, &writer->sets, memory);
  tsp_memory_defer(memory, stop, writer);
  *rows = (tsp_event_rows){&trackers->draft, .writer = writer};
  rows->batch = take_batch(rows);
  open_batch(rows, FIRST_BATCH_BYTES);
}

static void finish(void *tracker) {
  tsp_event_rows *rows = tracker;
  tsp_draft *draft = rows->draft;
  row_writer *writer = rows->writer;
  stop(writer);
  if (writer->status != TSP_OK) tsp_out_of_memory();
  tsp_buffer_commit(rows->batch, rows->at);
  write_batch(writer, rows->batch);
  tsp_arg_sets_flush(&writer->arg_sets);
  if (writer->input) tsp_builder_assign(&writer->table, writer->input);

  tsp_arg_sets_flush(&draft->arg_sets);
  tsp_builder_raise(&writer->table, TSP_COL_ftrace_event_arg_set_id,
                    tsp_args_set_count(&draft->trace->args));
  tsp_pool_adopt(&draft->trace->args.sets, &writer->sets);
  tsp_builder_move(&writer->table, &draft->trace->heap);
  draft->tables[TSP_TABLE_ftrace_event] = writer->table;
}

tsp_event_rows *tsp_event_rows_of(tsp_trackers *trackers) {
  static const tsp_tracker_type type = {sizeof(tsp_event_rows), init, finish};
  return tsp_shared_tracker_of(trackers, &type);
}
