/* functions_test.c: the SQL functions on call stacks and kernel events, over tables that are built
 * here, and the cancelling of operators. */
#include <stdio.h>

#include "core/base/buffer.h"
#include "core/sql/session.h"
#include "core/store/builder.h"
#include "protos/profile.pb-c.h"
#include "tests/support/check.h"

typedef struct fixture {
  tsp_sink sink;
  tsp_trace *trace;
  tsp_session *session;
  tsp_buffer output;
} fixture;

/* One stack, root first. Frame i lies in mapping i, and call site i is at frame i. */
static const struct {
  const char *function, *file;
} stack[] = {
    {"_ZN3art4mainEv", "/apex/libart.so"}, {"onDraw", "/app/base.odex"},
    {"nterp_helper", "/apex/libart.so"},   {"art_jni_trampoline", "/boot.oat"},
    {"nativeDraw", "/apex/libart.so"},     {"", "/bin/app"},
};
enum { DEPTH = TSP_COUNT_OF(stack), SYMBOL_SET = 9 };

static void set_text(tsp_trace *trace, tsp_builder *table, tsp_row row, size_t column,
                     const char *text) {
  tsp_builder_set_string(table, row, column, tsp_pool_intern(&trace->strings, tsp_str_of(text)));
}

static void add_stack(tsp_trace *trace, tsp_builder *tables) {
  tsp_builder *mappings = &tables[TSP_TABLE_stack_profile_mapping];
  tsp_builder *frames = &tables[TSP_TABLE_stack_profile_frame];
  tsp_builder *callsites = &tables[TSP_TABLE_stack_profile_callsite];
  for (tsp_row i = 0; i < DEPTH; i++) {
    set_text(trace, mappings, tsp_builder_add(mappings), TSP_COL_stack_profile_mapping_name,
             stack[i].file);
    tsp_builder_set(mappings, i, TSP_COL_stack_profile_mapping_start, 0x1000);
    set_text(trace, frames, tsp_builder_add(frames), TSP_COL_stack_profile_frame_name,
             stack[i].function);
    tsp_builder_set(frames, i, TSP_COL_stack_profile_frame_mapping, i);
    tsp_builder_set(frames, i, TSP_COL_stack_profile_frame_rel_pc, i);
    tsp_builder_set(callsites, tsp_builder_add(callsites), TSP_COL_stack_profile_callsite_depth, i);
    tsp_builder_set(callsites, i, TSP_COL_stack_profile_callsite_frame_id, i);
    tsp_builder_set(callsites, i, TSP_COL_stack_profile_callsite_parent_id, tsp_row_cell(i - 1));
  }
  tsp_builder *symbols = &tables[TSP_TABLE_stack_profile_symbol];
  tsp_builder_set(frames, DEPTH - 1, TSP_COL_stack_profile_frame_symbol_set_id, SYMBOL_SET);
  for (tsp_row i = 0; i < 2; i++) {
    set_text(trace, symbols, tsp_builder_add(symbols), TSP_COL_stack_profile_symbol_name,
             i ? "outer" : "inlined");
    tsp_builder_set(symbols, i, TSP_COL_stack_profile_symbol_symbol_set_id, SYMBOL_SET);
    tsp_builder_set(symbols, i, TSP_COL_stack_profile_symbol_line_number, 10 + i);
  }
}

enum { MAX_FIELDS = 7 };

/* Thread 0 is the idle task, and thread 1 is "a-b" with tid 7. */
static const struct event {
  const char *name;
  tsp_row thread;
  struct {
    const char *key, *text;
    int64_t number;
  } fields[MAX_FIELDS];
  const char *line; /* As Perfetto writes it. */
} events[] = {
    {"sched_switch",
     1,
     {{"prev_comm", "a-b", 0},
      {"prev_pid", NULL, 7},
      {"prev_prio", NULL, 120},
      {"prev_state", NULL, 3},
      {"next_comm", "idle", 0},
      {"next_pid", NULL, 0},
      {"next_prio", NULL, 120}},
     "             a_b-7     (-----) [002] .... 1.500002: sched_switch: prev_comm=a-b prev_pid=7 "
     "prev_prio=120 prev_state=S|D ==> next_comm=idle next_pid=0 next_prio=120"},
    {"print",
     1,
     {{"buf", "hello\n", 0}},
     "             a_b-7     (-----) [002] .... 1.500003: tracing_mark_write: hello"},
    {"softirq_entry",
     0,
     {{"vec", NULL, 3}},
     "          <idle>-0     (-----) [002] .... 1.500004: softirq_entry: vec=3 [action=NET_RX]"},
    {"cpu_frequency",
     0,
     {{"state", NULL, 300000}, {"cpu_id", NULL, 2}},
     "          <idle>-0     (-----) [002] .... 1.500005: cpu_frequency: state=300000 cpu_id=2"},
};

static tsp_cell add_fields(tsp_trace *trace, const struct event *event) {
  tsp_arg_key keys[MAX_FIELDS];
  size_t count = 0;
  for (; count < MAX_FIELDS && event->fields[count].key; count++) {
    tsp_strid key = tsp_pool_intern(&trace->strings, tsp_str_of(event->fields[count].key));
    keys[count] =
        (tsp_arg_key){{key, key}, event->fields[count].text ? TSP_ARG_STRING : TSP_ARG_INT};
  }
  tsp_buffer set = {.memory = trace->memory};
  tsp_str shape = {(const char *)keys, count * sizeof *keys};
  tsp_buffer_varint(&set, tsp_pool_intern(&trace->args.shapes, shape));
  for (size_t i = 0; i < count; i++) {
    const char *text = event->fields[i].text;
    tsp_buffer_varint(&set, tsp_zigzag(text ? tsp_pool_intern(&trace->strings, tsp_str_of(text))
                                            : event->fields[i].number));
  }
  return tsp_pool_intern(&trace->args.sets, tsp_buffer_str(&set)) - 1;
}

static void add_events(tsp_trace *trace, tsp_builder *tables) {
  tsp_builder *threads = &tables[TSP_TABLE_thread];
  tsp_builder_set(threads, tsp_builder_add(threads), TSP_COL_thread_tid, 0);
  tsp_builder_set(threads, tsp_builder_add(threads), TSP_COL_thread_tid, 7);
  set_text(trace, threads, 1, TSP_COL_thread_name, "a-b");
  tsp_builder *table = &tables[TSP_TABLE_ftrace_event];
  for (tsp_row i = 0; i < TSP_COUNT_OF(events); i++) {
    set_text(trace, table, tsp_builder_add(table), TSP_COL_ftrace_event_name, events[i].name);
    tsp_builder_set(table, i, TSP_COL_ftrace_event_ts, 1500002000 + i * 1000);
    tsp_builder_set(table, i, TSP_COL_ftrace_event_cpu, 2);
    tsp_builder_set(table, i, TSP_COL_ftrace_event_utid, events[i].thread);
    tsp_builder_set(table, i, TSP_COL_ftrace_event_arg_set_id, add_fields(trace, &events[i]));
  }
}

static tsp_status begin(tsp_sink *sink, const tsp_result_header *header, tsp_error *err) {
  (void)header, (void)err;
  ((fixture *)sink)->output.size = 0;
  return TSP_OK;
}

static tsp_status keep_bytes(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                             tsp_error *err) {
  (void)err;
  assert_int_equal(row_count, 1);
  tsp_value value = tsp_vector_get(columns, 0);
  assert_true(value.type == TSP_VALUE_TEXT || value.type == TSP_VALUE_BLOB);
  tsp_buffer_append(&((fixture *)sink)->output, value.bytes);
  return TSP_OK;
}

static int set_up(void **state) {
  static fixture self = {.sink = {.begin = begin, .rows = keep_bytes}};
  static tsp_builder tables[TSP_TABLE_COUNT];
  tsp_error err;
  assert_int_equal(tsp_trace_new(&self.trace, &err), TSP_OK);
  tsp_memory *memory = self.output.memory = self.trace->memory;
  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    tsp_builder_init(&tables[i], &tsp_schema[i], &self.trace->heap, memory);
  add_stack(self.trace, tables);
  add_events(self.trace, tables);
  for (size_t i = 0; i < TSP_TABLE_COUNT; i++)
    tsp_builder_finish(&tables[i], &self.trace->strings, &self.trace->tables[i]);
  *state = &self;
  return tsp_session_new(self.trace, &(tsp_session_options){0}, &self.session, &err);
}

static int tear_down(void **state) {
  fixture *self = *state;
  tsp_session_free(self->session);
  tsp_trace_release(self->trace);
  return 0;
}

/* The one value that the statement gives, with a NUL after it. */
static const char *run(fixture *self, const char *sql) {
  tsp_error err;
  size_t offset = 0;
  if (tsp_session_run(self->session, tsp_str_of(sql), &offset, &self->sink, &err) != TSP_OK)
    fail_msg("%s", err.message);
  *tsp_buffer_reserve(&self->output, 1) = 0;
  return (const char *)self->output.data;
}

static void ancestors_come_root_first(void **state) {
  assert_string_equal(run(*state,
                          "SELECT group_concat(id || '@' || depth) "
                          "FROM experimental_ancestor_stack_profile_callsite(3)"),
                      "0@0,1@1,2@2");
}

static void a_stack_is_annotated_leaf_first(void **state) {
  assert_string_equal(run(*state,
                          "SELECT group_concat(id || ifnull(annotation, '-'), ' ') "
                          "FROM experimental_annotated_callstack(5)"),
                      "5- 4- 3common-frame 2common-frame-interp 1aot 0-");
}

static void describe_text(const Pprof__Profile *profile, int64_t index, tsp_buffer *out) {
  const ProtobufCBinaryData *text = &profile->string_table[index];
  tsp_buffer_printf(out, "%.*s ", (int)text->len, text->len ? (const char *)text->data : "");
}

static void describe_sample(const Pprof__Profile *profile, const Pprof__Sample *sample,
                            tsp_buffer *out) {
  for (size_t i = 0; i < sample->n_location_id; i++) {
    const Pprof__Location *location = profile->location[sample->location_id[i] - 1];
    for (size_t j = 0; j < location->n_line; j++) {
      describe_text(profile, profile->function[location->line[j]->function_id - 1]->name, out);
      if (location->line[j]->line) tsp_buffer_printf(out, "L%d ", (int)location->line[j]->line);
    }
    if (location->address) tsp_buffer_printf(out, "%x ", (unsigned)location->address);
  }
  for (size_t i = 0; i < sample->n_value; i++) tsp_buffer_printf(out, "=%d", (int)sample->value[i]);
  tsp_buffer_printf(out, "\n");
}

/* The types, then a line for each sample. */
static const char *describe_profile(fixture *self, const char *sql) {
  run(self, sql);
  Pprof__Profile *profile = pprof__profile__unpack(NULL, self->output.size, self->output.data);
  assert_non_null(profile);
  assert_int_equal(profile->string_table[0].len, 0);
  tsp_buffer out = {.memory = self->trace->memory};
  for (size_t i = 0; i < profile->n_sample_type; i++) {
    describe_text(profile, profile->sample_type[i]->type, &out);
    describe_text(profile, profile->sample_type[i]->unit, &out);
  }
  tsp_buffer_printf(&out, "\n");
  for (size_t i = 0; i < profile->n_sample; i++) describe_sample(profile, profile->sample[i], &out);
  pprof__profile__free_unpacked(profile, NULL);
  return (const char *)out.data;
}

static void a_profile_counts_equal_stacks_together(void **state) {
  assert_string_equal(
      describe_profile(*state,
                       "SELECT experimental_profile(stack_from_stack_profile_callsite(column1, 1)) "
                       "FROM (VALUES (1), (0), (1))"),
      "samples count \n"
      "onDraw [aot] 1001 art::main() 1000 =2\n"
      "art::main() 1000 =1\n");
}

static void a_profile_has_made_up_frames_inlining_and_values(void **state) {
  assert_string_equal(
      describe_profile(*state,
                       "SELECT experimental_profile(cat_stacks('thread', "
                       "stack_from_stack_profile_callsite(1), stack_from_stack_profile_frame(5)), "
                       "'size', 'bytes', column1, 'n', 'count', 1) FROM (VALUES (40), (-8))"),
      "size bytes n count \n"
      "inlined L10 outer L11 1005 onDraw 1001 art::main() 1000 thread =32=2\n");
}

static void events_are_written_as_the_kernel_writes_them(void **state) {
  for (size_t i = 0; i < TSP_COUNT_OF(events); i++) {
    char sql[32];
    (void)snprintf(sql, sizeof sql, "SELECT to_ftrace(%zu)", i);
    assert_string_equal(run(*state, sql), events[i].line);
  }
}

static tsp_status cancel(tsp_sink *sink, tsp_error *err) {
  (void)sink;
  return tsp_fail(err, TSP_CANCELLED, "cancelled");
}

/* Each does far more work in its sweep than SQLite does to feed it. */
static void operators_can_be_cancelled(void **state) {
  fixture *self = *state;
  run(self,
      "CREATE TABLE n AS WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r "
      "LIMIT 400) SELECT i FROM r");
  run(self, "CREATE VIEW a AS SELECT i, 0 AS ts, 999 AS dur FROM n");
  run(self, "CREATE VIEW b AS SELECT i AS ts, 1 AS dur FROM n");
  run(self, "CREATE VIRTUAL TABLE j USING SPAN_JOIN(a PARTITIONED i, b)");
  run(self,
      "CREATE VIRTUAL TABLE m USING __intrinsic_slice_mipmap("
      "(SELECT n.i AS id, -n.i AS ts FROM n, n AS again))");
  static const char *const statements[] = {
      "SELECT 'done' FROM j LIMIT 1",
      "SELECT 'done' FROM m(-400, 1, 401) WHERE count = 160000",
      "WITH s AS (SELECT * FROM a) SELECT 'done' FROM __intersection_rows((SELECT __intersect("
      "(SELECT __intervals(i, ts, dur) FROM s), (SELECT __intervals(i, ts, dur) FROM s)))) LIMIT 1",
  };
  for (size_t i = 0; i < TSP_COUNT_OF(statements); i++) {
    self->sink.tick = cancel;
    tsp_error err;
    size_t offset = 0;
    assert_int_equal(
        tsp_session_run(self->session, tsp_str_of(statements[i]), &offset, &self->sink, &err),
        TSP_CANCELLED);
    self->sink.tick = NULL;
    assert_string_equal(run(self, statements[i]), "done");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ancestors_come_root_first),
      cmocka_unit_test(a_stack_is_annotated_leaf_first),
      cmocka_unit_test(a_profile_counts_equal_stacks_together),
      cmocka_unit_test(a_profile_has_made_up_frames_inlining_and_values),
      cmocka_unit_test(events_are_written_as_the_kernel_writes_them),
      cmocka_unit_test(operators_can_be_cancelled),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
