#include "server/cli/script.h"

#include <errno.h>
#include <stdio.h>

#include "core/sql/tokenizer.h"

enum { READ_SIZE = 64 * 1024 };

typedef struct reading {
  const char *path;
  FILE *file;
  tsp_buffer *script;
} reading;

static tsp_status cannot_read(const char *path, const char *cause, tsp_error *err) {
  return tsp_fail(err, TSP_IO_ERROR, "cannot read SQL from '%s': %s", path, cause);
}

static void replace_bytes(uint8_t *bytes, size_t size, uint8_t from, uint8_t to) {
  for (size_t i = 0; i < size; i++)
    if (bytes[i] == from) bytes[i] = to;
}

/* Only LF ends a `--` comment, so with CR alone the first would hide the rest of the file. Once the
 * tokens can be told, those in quotes get their CRs back. */
static void end_lines_with_lf(tsp_buffer *script) {
  if (memchr(script->data, '\n', script->size)) return;
  replace_bytes(script->data, script->size, '\r', '\n');
  tsp_str sql = tsp_buffer_str(script);
  size_t end = 0;
  for (tsp_token token; (token = tsp_token_next(sql, &end)).kind != TSP_TOKEN_END;)
    replace_bytes(script->data + end - token.text.size, token.text.size, '\n', '\r');
}

static tsp_status read_text(void *context, tsp_error *err) {
  reading *from = context;
  tsp_buffer *script = from->script;
  while (!feof(from->file)) {
    uint8_t *room = tsp_buffer_reserve(script, READ_SIZE);
    size_t size = fread(room, 1, READ_SIZE, from->file);
    if (ferror(from->file)) return cannot_read(from->path, strerror(errno), err);
    if (memchr(room, 0, size))
      return cannot_read(from->path, "it is UTF-16 or binary, and SQL must be UTF-8", err);
    script->size += size;
  }
  tsp_str mark = TSP_STR("\xef\xbb\xbf");
  if (tsp_str_starts_with(tsp_buffer_str(script), mark)) tsp_buffer_consume(script, mark.size);
  end_lines_with_lf(script);
  return TSP_OK;
}

tsp_status tsp_script_read(const char *path, tsp_buffer *script, tsp_error *err) {
  reading from = {path, strcmp(path, "-") == 0 ? stdin : fopen(path, "r"), script};
  if (!from.file) return cannot_read(path, strerror(errno), err);
  tsp_status status = tsp_guard(read_text, &from, err);
  if (from.file != stdin) (void)fclose(from.file);
  return status;
}

tsp_status tsp_script_run(tsp_session *session, tsp_str script, const tsp_print_options *options,
                          uint64_t *row_count, tsp_error *err) {
  tsp_printer *printer = NULL;
  tsp_status status = tsp_printer_new(options, &printer, err);
  if (status != TSP_OK) return status;
  for (size_t at = 0; status == TSP_OK && tsp_script_has_statement(script, at);) {
    status = tsp_session_run(session, script, &at, tsp_printer_sink(printer), err);
    if (status == TSP_OK) status = tsp_printer_end_statement(printer, err);
  }
  *row_count = tsp_printer_row_count(printer);
  tsp_printer_free(printer);
  return status;
}
