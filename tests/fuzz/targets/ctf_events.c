/* ctf_events.c: the target for what follows libbabeltrace2, without the cost of its process.
 *
 * A line of the input is "NAME CPU TIME KEY=VALUE ...", and becomes the records of reader.h. A line
 * that starts with "!" is records as they are. */
#include <stdlib.h>

#include "core/import/ctf/ctf.h"
#include "core/import/ctf/decoder.h"
#include "core/import/ctf/reader.h"
#include "core/load/assembly.h"
#include "tests/fuzz/targets/harness.h"

enum { FROM_USER_SPACE = 6, THEN_QUERIED };

typedef struct session {
  tsp_import_progress progress;
  tsp_fuzz_input input;
  tsp_ctf_trace trace;
  tsp_workspace workspace;
  tsp_assembly assembly;

  tsp_buffer records, fields;
  uint64_t class_count, key_count, ts;
} session;

static tsp_str take_until(tsp_str *text, char end) {
  const char *found = memchr(text->data, end, text->size);
  tsp_str taken = {text->data, found ? (size_t)(found - text->data) : text->size};
  *text = tsp_str_skip(*text, taken.size + (found != NULL));
  return taken;
}

static bool parse_number(tsp_str text, uint64_t *out) {
  char digits[32] = {0};
  char *end = NULL;
  *out = strtoull(memcpy(digits, text.data, TSP_MIN(text.size, sizeof digits - 1)), &end, 10);
  return end > digits && !*end;
}

static void put_text(tsp_buffer *out, tsp_str text) {
  tsp_buffer_varint(out, text.size);
  tsp_buffer_append(out, text);
}

static void put_field(session *self, tsp_str field) {
  tsp_str path = take_until(&field, '=');
  uint64_t key = 0;
  do {
    tsp_buffer_varint(&self->records, TSP_CTF_KEY);
    tsp_buffer_varint(&self->records, key);
    tsp_buffer_varint(&self->records, 0);
    put_text(&self->records, take_until(&path, '.'));
    key = ++self->key_count;
  } while (path.size);
  uint64_t number = 0;
  tsp_arg_type type = TSP_ARG_STRING;
  if (parse_number(field, &number)) type = *field.data == '-' ? TSP_ARG_INT : TSP_ARG_UINT;
  tsp_buffer_varint(&self->fields, key << TSP_CTF_TYPE_BITS | type);
  if (type == TSP_ARG_STRING)
    put_text(&self->fields, field);
  else
    tsp_buffer_varint(&self->fields, tsp_zigzag((int64_t)number));
}

static void put_event(session *self, tsp_str line) {
  tsp_buffer_varint(&self->records, TSP_CTF_CLASS);
  put_text(&self->records, take_until(&line, ' '));
  uint64_t cpu = 0;
  uint64_t ts = 0;
  parse_number(take_until(&line, ' '), &cpu);
  parse_number(take_until(&line, ' '), &ts);
  self->fields.size = 0;
  while (line.size) put_field(self, take_until(&line, ' '));
  tsp_buffer_varint(&self->records, TSP_CTF_EVENT);
  tsp_buffer_varint(&self->records, self->class_count++);
  tsp_buffer_varint(&self->records, cpu + 1);
  tsp_buffer_varint(&self->records, tsp_zigzag((int64_t)(ts - self->ts)));
  tsp_buffer_append(&self->records, tsp_buffer_str(&self->fields));
  tsp_buffer_varint(&self->records, 0);
  self->ts = ts;
}

static tsp_status read_records(void *importer, tsp_error *err) {
  (void)err;
  tsp_ctf_handler *handler = importer;
  const tsp_import *import = handler->import;
  session *self = TSP_CONTAINER_OF(import->progress, session, progress);
  tsp_ctf_decoder decoder;
  tsp_ctf_decoder_init(&decoder, handler, &self->trace, import->memory);
  uint32_t size = (uint32_t)self->records.size;
  tsp_buffer_append(&decoder.pending, (tsp_str){(const char *)&size, sizeof size});
  tsp_buffer_append(&decoder.pending, tsp_buffer_str(&self->records));
  tsp_ctf_decode(&decoder);
  tsp_ctf_decoder_flush(&decoder);
  for (size_t i = 0; i < decoder.runs.count; i++)
    tsp_sorter_add_run(import->sorter, i, decoder.runs.items[i]);
  tsp_stats_merge(&import->trackers->draft.scribe.stats, &decoder.stats);
  return TSP_OK;
}

static tsp_status go_on(tsp_import_progress *progress, uint64_t more_bytes, tsp_error *err) {
  (void)progress, (void)more_bytes, (void)err;
  return TSP_OK;
}

static tsp_status observe(void *context, double share, tsp_error *err) {
  (void)context, (void)share, (void)err;
  return TSP_OK;
}

static tsp_status load(void *context, tsp_error *err) {
  session *self = context;
  for (tsp_str rest = self->input.bytes; rest.size;) {
    tsp_str line = take_until(&rest, '\n');
    if (tsp_str_starts_with(line, TSP_STR("!")))
      tsp_buffer_append(&self->records, tsp_str_skip(line, 1));
    else
      put_event(self, line);
  }
  tsp_format format = tsp_ctf_format;
  format.read_folder = read_records;
  tsp_input input = {.name = "session", .path = "session", .format = &format, .is_folder = true};
  tsp_placement placement = {0};
  TSP_TRY(tsp_assembly_start(&self->assembly, &input, &placement, 1, err));
  TSP_TRY(tsp_assembly_read(&self->assembly, 0, err));
  return tsp_assembly_finish(&self->assembly, &(tsp_inputs){.workspace = &self->workspace}, observe,
                             NULL, err);
}

void tsp_fuzz_ctf_events(tsp_fuzz_input input) {
  tsp_memory *memory = tsp_memory_new();
  tsp_load_options options = {.threads = 1, .is_upload = true};
  session self = {
      .progress = {go_on},
      .input = input,
      .trace = {.process_name = "app", .is_kernel = input.way != FROM_USER_SPACE},
      .workspace = {.memory = memory, .options = &options},
      .assembly = {.workspace = &self.workspace, .progress = &self.progress},
      .records.memory = memory,
      .fields.memory = memory,
  };
  tsp_error err;
  if (tsp_guard(load, &self, &err) != TSP_OK) abort();
  tsp_fuzz_read_tables(self.assembly.trace);
  if (input.way == THEN_QUERIED) tsp_fuzz_query_tables(self.assembly.trace);
  tsp_assembly_release(&self.assembly);
  tsp_memory_free(memory);
}
