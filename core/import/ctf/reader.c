/* Each stream has a sink of its own, which drains it in one call: merging is the sorter's job. */
#include "core/import/ctf/reader.h"

#include "core/base/system.h"

#ifdef TSP_HAVE_babeltrace2
#include <babeltrace2/babeltrace.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#include "core/base/descriptor.h"
#include "core/import/ctf/child.h"
#include "core/track/arg_writer.h"

enum { BATCH_BYTES = 48 << 10, MOST_ELEMENTS = 1024 };

/* What is known of one field of a class of events, to save asking the library again. */
typedef struct node {
  uint64_t key;
  bt_field_class_type type;
  TSP_ARRAY(struct node *) children; /* By member, element or option. */
} node;

typedef struct event_class {
  uint64_t id;
  node payload, common_context, own_context;
} event_class;

typedef struct reader {
  tsp_memory *memory;
  int pipe;
  bool only_start;
  bt_message_iterator *messages;
  tsp_buffer batch, fields;
  tsp_map classes;
  uint64_t key_count, context_key, cpu;
  const bt_clock_class *clock;
  int64_t clock_offset, last_ts;
} reader;

#define OWN_PLUGIN "-ctf.so" /* After the path of the program. */

static const bt_component_class_source *source_class;

/* A program that carries its own libbabeltrace2, as in the Python wheel, has the plugin with it. */
static const bt_plugin *find_own_plugin(void) {
  char program[PATH_MAX];
  char path[PATH_MAX + sizeof OWN_PLUGIN];
  if (uv_exepath(program, &(size_t){sizeof program}) != 0) return NULL;
  (void)snprintf(path, sizeof path, "%s" OWN_PLUGIN, program);
  static const bt_plugin_set *set;
  if (bt_plugin_find_all_from_file(path, BT_FALSE, &set) == BT_PLUGIN_FIND_ALL_FROM_FILE_STATUS_OK)
    return bt_plugin_set_borrow_plugin_by_index_const(set, 0);
  bt_current_thread_clear_error();
  return NULL;
}

/* Plugins are code, so none is taken from the user's folders or environment. */
static void load_plugin(void) {
  static const bt_plugin *plugin;
  bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
  plugin = find_own_plugin();
  if (plugin || bt_plugin_find("ctf", BT_FALSE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin) ==
                    BT_PLUGIN_FIND_STATUS_OK)
    source_class = bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs");
  bt_current_thread_clear_error();
}

tsp_status tsp_ctf_reader_prepare(tsp_error *err) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, load_plugin);
  if (source_class) return TSP_OK;
  return tsp_fail(err, TSP_UNSUPPORTED,
                  "it is CTF, and the ctf plugin of libbabeltrace2 is missing");
}

static void put_text(tsp_buffer *out, const char *text) {
  tsp_str bytes = tsp_str_of(text ? text : "");
  tsp_buffer_varint(out, bytes.size);
  tsp_buffer_append(out, bytes);
}

static void send_batch(reader *self) {
  uint32_t size = (uint32_t)(self->batch.size - sizeof size);
  memcpy(self->batch.data, &size, sizeof size);
  if (!tsp_descriptor_write(self->pipe, tsp_buffer_str(&self->batch))) _exit(1);
  self->batch.size = sizeof size;
}

static void put_loss(reader *self, tsp_ctf_loss kind, uint64_t count) {
  const uint64_t words[] = {TSP_CTF_LOSS, kind, self->cpu, count};
  for (size_t i = 0; i < TSP_COUNT_OF(words); i++) tsp_buffer_varint(&self->batch, words[i]);
}

/* A member if it has a name, or else an element. */
static uint64_t put_key(reader *self, uint64_t parent, const char *name, uint64_t index) {
  tsp_buffer_varint(&self->batch, TSP_CTF_KEY);
  tsp_buffer_varint(&self->batch, parent);
  tsp_buffer_varint(&self->batch, name ? 0 : index + 1);
  if (name) put_text(&self->batch, name);
  return ++self->key_count;
}

static node *child_of(reader *self, node *parent, const bt_field *whole, uint64_t index) {
  node **child = TSP_REACH(self->memory, &parent->children, index);
  if (TSP_LIKELY(*child)) return *child;
  *child = TSP_NEW(self->memory, node);
  const char *name = NULL;
  if (parent->type == BT_FIELD_CLASS_TYPE_STRUCTURE)
    name = bt_field_class_structure_member_get_name(
        bt_field_class_structure_borrow_member_by_index_const(bt_field_borrow_class_const(whole),
                                                              index));
  bool has_own_key = name || bt_field_class_type_is(parent->type, BT_FIELD_CLASS_TYPE_ARRAY);
  (*child)->key = has_own_key ? put_key(self, parent->key, name, index) : parent->key;
  return *child;
}

static void put_value(reader *self, const node *place, tsp_arg_type type, int64_t value) {
  uint8_t *at = tsp_buffer_reserve(&self->fields, 2 * (size_t)TSP_VARINT_MAX);
  at = tsp_varint_put(at, place->key << TSP_CTF_TYPE_BITS | type);
  tsp_buffer_commit(&self->fields, tsp_varint_put(at, tsp_zigzag(value)));
}

static void put_field(reader *self, node *place, const bt_field *field) {
  if (!field) return;
  if (TSP_UNLIKELY(!place->type)) place->type = bt_field_get_class_type(field);
  bt_field_class_type type = place->type;
  if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
    put_value(self, place, TSP_ARG_INT, bt_field_integer_signed_get_value(field));
  } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
    put_value(self, place, TSP_ARG_UINT, (int64_t)bt_field_integer_unsigned_get_value(field));
  } else if (type == BT_FIELD_CLASS_TYPE_STRING) {
    tsp_buffer_varint(&self->fields, place->key << TSP_CTF_TYPE_BITS | TSP_ARG_STRING);
    put_text(&self->fields, bt_field_string_get_value(field));
  } else if (type == BT_FIELD_CLASS_TYPE_STRUCTURE) {
    uint64_t count = place->children.count;
    if (!count)
      count = bt_field_class_structure_get_member_count(bt_field_borrow_class_const(field));
    for (uint64_t i = 0; i < count; i++)
      put_field(self, child_of(self, place, field, i),
                bt_field_structure_borrow_member_field_by_index_const(field, i));
  } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY)) {
    uint64_t count = bt_field_array_get_length(field);
    if (count > MOST_ELEMENTS) put_loss(self, TSP_CTF_LOST_ELEMENTS, 1);
    for (uint64_t i = 0; i < TSP_MIN(count, MOST_ELEMENTS); i++)
      put_field(self, child_of(self, place, field, i),
                bt_field_array_borrow_element_field_by_index_const(field, i));
  } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_VARIANT)) {
    put_field(self, child_of(self, place, field, bt_field_variant_get_selected_option_index(field)),
              bt_field_variant_borrow_selected_option_field_const(field));
  } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_REAL)) {
    put_value(self, place, TSP_ARG_REAL,
              tsp_real_cell(type == BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL
                                ? bt_field_real_single_precision_get_value(field)
                                : bt_field_real_double_precision_get_value(field)));
  }
}

static event_class *class_of(reader *self, const bt_event *event) {
  const bt_event_class *theirs = bt_event_borrow_class_const(event);
  event_class *ours = tsp_map_get_pointer(&self->classes, (uintptr_t)theirs, 0);
  if (TSP_LIKELY(ours)) return ours;
  ours = TSP_NEW(self->memory, event_class);
  ours->id = self->classes.count;
  ours->common_context.key = ours->own_context.key = self->context_key;
  tsp_map_set_pointer(&self->classes, (uintptr_t)theirs, 0, ours);
  tsp_buffer_varint(&self->batch, TSP_CTF_CLASS);
  put_text(&self->batch, bt_event_class_get_name(theirs));
  return ours;
}

static void put_event(reader *self, const bt_message *message) {
  int64_t ts = 0;
  if (!self->clock || bt_clock_snapshot_get_ns_from_origin(
                          bt_message_event_borrow_default_clock_snapshot_const(message), &ts) !=
                          BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK) {
    bt_current_thread_clear_error();
    put_loss(self, TSP_CTF_LOST_TIME, 1);
    return;
  }
  ts = tsp_saturated_difference(ts, self->clock_offset);
  const bt_event *event = bt_message_event_borrow_event_const(message);
  event_class *kind = class_of(self, event);
  self->fields.size = 0;
  put_field(self, &kind->payload, bt_event_borrow_payload_field_const(event));
  put_field(self, &kind->common_context, bt_event_borrow_common_context_field_const(event));
  put_field(self, &kind->own_context, bt_event_borrow_specific_context_field_const(event));
  const uint64_t words[] = {TSP_CTF_EVENT, kind->id, self->cpu,
                            tsp_zigzag((int64_t)((uint64_t)ts - (uint64_t)self->last_ts))};
  for (size_t i = 0; i < TSP_COUNT_OF(words); i++) tsp_buffer_varint(&self->batch, words[i]);
  tsp_buffer_append(&self->batch, tsp_buffer_str(&self->fields));
  tsp_buffer_byte(&self->batch, 0);
  self->last_ts = ts;
}

static void begin_stream(reader *self, const bt_stream *stream) {
  self->cpu = 0;
  self->clock =
      bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream));
  if (!self->clock) return;
  self->clock_offset = 0;
  (void)bt_clock_class_cycles_to_ns_from_origin(self->clock, 0, &self->clock_offset);
  bt_current_thread_clear_error();
  tsp_buffer_varint(&self->batch, TSP_CTF_CLOCK);
  tsp_buffer_varint(&self->batch, tsp_zigzag(self->clock_offset));
}

static void begin_packet(reader *self, const bt_packet *packet) {
  const bt_field *context = bt_packet_borrow_context_field_const(packet);
  const bt_field *cpu =
      context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") : NULL;
  if (cpu &&
      bt_field_class_type_is(bt_field_get_class_type(cpu), BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
    self->cpu = bt_field_integer_unsigned_get_value(cpu) + 1;
}

static void put_message(reader *self, const bt_message *message) {
  uint64_t count = 1;
  bool is_counted = false;
  switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT: put_event(self, message); break;
    case BT_MESSAGE_TYPE_STREAM_BEGINNING:
      begin_stream(self, bt_message_stream_beginning_borrow_stream_const(message));
      break;
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
      begin_packet(self, bt_message_packet_beginning_borrow_packet_const(message));
      break;
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
      is_counted = bt_message_discarded_events_get_count(message, &count);
      put_loss(self, is_counted ? TSP_CTF_LOST_EVENTS : TSP_CTF_LOST_UNCOUNTED,
               is_counted ? count : 1);
      break;
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
      is_counted = bt_message_discarded_packets_get_count(message, &count);
      put_loss(self, is_counted ? TSP_CTF_LOST_PACKETS : TSP_CTF_LOST_UNCOUNTED,
               is_counted ? count : 1);
      break;
    default: break;
  }
}

static tsp_status drain_stream(void *context, tsp_error *err) {
  (void)err;
  reader *self = context;
  bt_message_iterator_next_status status = BT_MESSAGE_ITERATOR_NEXT_STATUS_OK;
  do {
    bt_message_array_const messages = NULL;
    uint64_t count = 0;
    status = bt_message_iterator_next(self->messages, &messages, &count);
    if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) break;
    for (uint64_t i = 0; i < count; i++) {
      put_message(self, messages[i]);
      bt_message_put_ref(messages[i]);
    }
    tsp_child_note_progress();
    if (self->batch.size >= BATCH_BYTES) send_batch(self);
  } while (!self->only_start);
  tsp_buffer_varint(&self->batch, TSP_CTF_STREAM_END);
  return status < 0 ? TSP_BAD_INPUT : TSP_OK;
}

/* The library calls this, so it has a guard of its own. */
static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *messages,
                                                                  void *context) {
  tsp_error err;
  ((reader *)context)->messages = messages;
  return tsp_guard(drain_stream, context, &err) == TSP_OK
             ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END
             : BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
}

static bool run_graph(reader *self, const char *folder) {
  bt_graph *graph = bt_graph_create(0);
  bt_value *parameters = bt_value_map_create();
  bt_value *inputs = NULL;
  const bt_component_source *source = NULL;
  if (!graph || !parameters ||
      bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
      bt_value_array_append_string_element(inputs, folder) ||
      bt_graph_add_source_component(graph, source_class, "source", parameters,
                                    BT_LOGGING_LEVEL_NONE, &source))
    return false;
  uint64_t count = bt_component_source_get_output_port_count(source);
  for (uint64_t i = 0; i < count; i++) {
    const bt_port_output *port = bt_component_source_borrow_output_port_by_index_const(source, i);
    const bt_component_sink *sink = NULL;
    if (bt_graph_add_simple_sink_component(graph,
                                           bt_port_get_name(bt_port_output_as_port_const(port)),
                                           NULL, consume, NULL, self, &sink) ||
        bt_graph_connect_ports(graph, port,
                               bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL))
      return false;
  }
  return count == 0 || bt_graph_run(graph) == BT_GRAPH_RUN_STATUS_OK;
}

void tsp_ctf_read(const char *folder, bool only_start, int pipe) {
  tsp_memory *memory = tsp_memory_new();
  if (!memory) return;
  reader self = {memory,
                 pipe,
                 only_start,
                 .batch.memory = memory,
                 .fields.memory = memory,
                 .classes.memory = memory};
  tsp_buffer_append(&self.batch, TSP_STR("size"));
  self.context_key = put_key(&self, 0, "context", 0);
  if (run_graph(&self, folder)) {
    tsp_buffer_varint(&self.batch, TSP_CTF_DONE);
  } else {
    const bt_error *error = bt_current_thread_take_error();
    tsp_buffer_varint(&self.batch, TSP_CTF_FAILURE);
    put_text(&self.batch, error && bt_error_get_cause_count(error)
                              ? bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0))
                              : NULL);
  }
  send_batch(&self);
}

#else

tsp_status tsp_ctf_reader_prepare(tsp_error *err) {
  return tsp_fail(err, TSP_UNSUPPORTED,
                  "it is CTF, and libbabeltrace2 is missing from this build: " TSP_SEE_REMOTE);
}

#endif
