/* stacks.c: the functions that build a call stack as a blob, and the aggregate that makes a pprof
 * profile of such stacks. A stack is a Stack message (protos/stack.proto), leaf first, so two are
 * joined by joining their bytes. */
#include "core/profile/pprof.h"
#include "core/sql/functions.h"
#include "core/sql/values.h"
#include "core/store/lookup.h"
#include "protos/stack.pb-c.h"

typedef Stacks__Entry entry;

/* A sample's arguments are its stack, then any number of these. */
enum { VALUE_TYPE, VALUE_UNIT, VALUE_AMOUNT, ARGUMENTS_PER_VALUE };

typedef struct text_sink {
  ProtobufCBuffer base;
  sqlite3_str *text;
} text_sink;

static void append_bytes(ProtobufCBuffer *sink, size_t size, const uint8_t *data) {
  sqlite3_str_append(((text_sink *)sink)->text, (const char *)data, (int)size);
}

static void append_entry(sqlite3_str *text, entry *one) {
  Stacks__Stack stack = STACKS__STACK__INIT;
  stack.n_entries = 1;
  stack.entries = &one;
  text_sink sink = {{append_bytes}, text};
  stacks__stack__pack_to_buffer(&stack, &sink.base);
}

static tsp_status return_stack(const tsp_call *call, sqlite3_str *text, tsp_error *err) {
  int problem = sqlite3_str_errcode(text);
  int size = sqlite3_str_length(text);
  if (!problem && size)
    sqlite3_result_blob(call->context, sqlite3_str_value(text), size, SQLITE_TRANSIENT);
  sqlite3_free(sqlite3_str_finish(text));
  return problem ? tsp_fail_no_memory(err) : TSP_OK;
}

static tsp_status return_reference(const tsp_call *call, tsp_table_id table,
                                   Stacks__Entry__KindCase kind, tsp_error *err) {
  int64_t id = sqlite3_value_int64(call->argv[0]);
  TSP_TRY(tsp_table_check_id(&call->catalog->trace->tables[table], id, call->name, err));
  entry one = STACKS__ENTRY__INIT;
  one.kind_case = kind;
  one.callsite_id = (uint32_t)id; /* The ids are one union. */
  sqlite3_str *text = sqlite3_str_new(call->catalog->db);
  append_entry(text, &one);
  return return_stack(call, text, err);
}

static tsp_status stack_from_callsite(const tsp_call *call, tsp_error *err) {
  bool annotated = call->argc > 1 && sqlite3_value_int64(call->argv[1]);
  return return_reference(
      call, TSP_TABLE_stack_profile_callsite,
      annotated ? STACKS__ENTRY__KIND_ANNOTATED_CALLSITE_ID : STACKS__ENTRY__KIND_CALLSITE_ID, err);
}

static tsp_status stack_from_frame(const tsp_call *call, tsp_error *err) {
  return return_reference(call, TSP_TABLE_stack_profile_frame, STACKS__ENTRY__KIND_FRAME_ID, err);
}

static tsp_status cat_stacks(const tsp_call *call, tsp_error *err) {
  for (int i = 0; i < call->argc; i++) {
    int type = sqlite3_value_type(call->argv[i]);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
      return tsp_fail(err, TSP_BAD_INPUT, "cat_stacks: argument %d must be a stack, text or NULL",
                      i + 1);
  }
  sqlite3_str *text = sqlite3_str_new(call->catalog->db);
  for (int i = call->argc; i-- > 0;) {
    tsp_value part = tsp_sqlite_value(call->argv[i]);
    if (part.type == TSP_VALUE_BLOB) {
      sqlite3_str_append(text, part.bytes.data, (int)part.bytes.size);
    } else if (part.type == TSP_VALUE_TEXT) {
      entry one = STACKS__ENTRY__INIT;
      one.kind_case = STACKS__ENTRY__KIND_NAME;
      one.name = (ProtobufCBinaryData){part.bytes.size, (uint8_t *)part.bytes.data};
      append_entry(text, &one);
    }
  }
  return return_stack(call, text, err);
}

typedef struct profiler {
  tsp_buffer output; /* Its scope owns the profile. */
  tsp_pprof *profile;
  int64_t *values;
  Stacks__Stack *stack; /* Of the row being added. Kept here in case that unwinds. */
} profiler;

static tsp_status start_profile(const tsp_call *call, profiler *self, tsp_error *err) {
  if (call->argc % ARGUMENTS_PER_VALUE != 1)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "experimental_profile: expected a stack, then type, unit and value in threes");
  tsp_memory *memory = self->output.memory = tsp_memory_new();
  if (!memory) return tsp_fail_no_memory(err);
  tsp_pprof *profile = tsp_pprof_new(call->catalog->trace, memory);
  if (call->argc == 1) tsp_pprof_add_type(profile, TSP_STR("samples"), TSP_STR("count"));
  for (int i = 1; i < call->argc; i += ARGUMENTS_PER_VALUE) {
    tsp_value type = tsp_sqlite_value(call->argv[i + VALUE_TYPE]);
    tsp_value unit = tsp_sqlite_value(call->argv[i + VALUE_UNIT]);
    if (type.type != TSP_VALUE_TEXT || unit.type != TSP_VALUE_TEXT)
      return tsp_fail(err, TSP_BAD_INPUT, "experimental_profile: a type and a unit must be text");
    tsp_pprof_add_type(profile, type.bytes, unit.bytes);
  }
  self->values = tsp_alloc(memory, (size_t)call->argc * sizeof *self->values);
  self->values[0] = 1;
  self->profile = profile;
  return TSP_OK;
}

static tsp_status push_entry(const tsp_call *call, tsp_pprof *profile, const entry *one,
                             tsp_error *err) {
  const tsp_table *tables = call->catalog->trace->tables;
  if (one->kind_case == STACKS__ENTRY__KIND_NAME) {
    tsp_pprof_push_name(
        profile, one->name.len ? (tsp_str){(char *)one->name.data, one->name.len} : TSP_STR(""));
  } else if (one->kind_case == STACKS__ENTRY__KIND_FRAME_ID) {
    TSP_TRY(
        tsp_table_check_id(&tables[TSP_TABLE_stack_profile_frame], one->frame_id, call->name, err));
    tsp_pprof_push_frame(profile, one->frame_id);
  } else if (one->kind_case != STACKS__ENTRY__KIND__NOT_SET) {
    TSP_TRY(tsp_table_check_id(&tables[TSP_TABLE_stack_profile_callsite], one->callsite_id,
                               call->name, err));
    tsp_pprof_push_callsite(profile, one->callsite_id,
                            one->kind_case == STACKS__ENTRY__KIND_ANNOTATED_CALLSITE_ID);
  }
  return TSP_OK;
}

static tsp_status profile_step(const tsp_call *call, tsp_error *err) {
  profiler *self = sqlite3_aggregate_context(call->context, sizeof *self);
  if (!self) return tsp_fail_no_memory(err);
  if (!self->profile) TSP_TRY(start_profile(call, self, err));
  for (int i = 1; i < call->argc; i += ARGUMENTS_PER_VALUE) {
    if (sqlite3_value_type(call->argv[i + VALUE_AMOUNT]) != SQLITE_INTEGER)
      return tsp_fail(err, TSP_BAD_INPUT, "experimental_profile: a value must be an integer");
    self->values[i / ARGUMENTS_PER_VALUE] = sqlite3_value_int64(call->argv[i + VALUE_AMOUNT]);
  }
  tsp_value blob = tsp_sqlite_value(call->argv[0]);
  stacks__stack__free_unpacked(self->stack, NULL);
  self->stack = blob.type == TSP_VALUE_BLOB
                    ? stacks__stack__unpack(NULL, blob.bytes.size, (const uint8_t *)blob.bytes.data)
                    : NULL;
  if (!self->stack)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "experimental_profile: argument 1 must be a stack, such as cat_stacks() gives");
  for (size_t i = 0; i < self->stack->n_entries; i++)
    TSP_TRY(push_entry(call, self->profile, self->stack->entries[i], err));
  tsp_pprof_add_sample(self->profile, self->values);
  return TSP_OK;
}

static tsp_status return_profile(void *context, tsp_error *err) {
  (void)err;
  profiler *self = sqlite3_aggregate_context(context, 0);
  tsp_pprof_write(self->profile, &self->output);
  sqlite3_result_blob64(context, self->output.data, self->output.size, SQLITE_TRANSIENT);
  return TSP_OK;
}

static void profile_final(sqlite3_context *context) {
  const profiler *self = sqlite3_aggregate_context(context, 0);
  if (!self) return;
  if (self->profile) tsp_function_guard(context, return_profile, context);
  stacks__stack__free_unpacked(self->stack, NULL);
  tsp_memory_free(self->output.memory);
}

const tsp_function tsp_stack_functions[] = {
    {"stack_from_stack_profile_callsite", 1, .run = stack_from_callsite, .types = "i"},
    {"stack_from_stack_profile_callsite", 2, .run = stack_from_callsite, .types = "ii"},
    {"stack_from_stack_profile_frame", 1, .run = stack_from_frame, .types = "i"},
    {"cat_stacks", -1, .run = cat_stacks},
    {"experimental_profile", -1, .run = profile_step, .final = profile_final},
    {0},
};
