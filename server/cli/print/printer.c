#include "server/cli/print/printer.h"

#include <errno.h>
#include <stdlib.h>
#include <uv.h>

#include "server/cli/print/format.h"
#include "server/cli/terminal.h"

enum { WRITE_SIZE = 64 * 1024, TERMINAL_WAIT_NS = 250 * 1000 * 1000 };

struct tsp_printer {
  tsp_sink sink;
  tsp_print_options options;
  bool to_terminal;
  bool has_results;    /* Whether any statement has had some. */
  tsp_listing listing; /* Its memory is NULL unless a statement with results is running. */
  uint64_t row_count;
  uint64_t rows_shown, shown_ns; /* As of the last time that everything was written. */

  /* The arguments of the sink's call in progress, for the function under its guard. */
  const tsp_result_header *header;
  const tsp_vector *columns;
  size_t block_rows;
};

tsp_status tsp_format_named(const char *name, const tsp_format **out, tsp_error *err) {
  const tsp_format *const formats[] = {&tsp_perfetto_format, &tsp_csv_format, &tsp_jsonl_format,
                                       &tsp_table_format};
  for (size_t i = 0; i < TSP_COUNT_OF(formats); i++) {
    if (strcmp(formats[i]->name, name) != 0) continue;
    *out = formats[i];
    return TSP_OK;
  }
  return tsp_fail(err, TSP_BAD_INPUT, "unknown format '%s': use perfetto, csv, jsonl or table",
                  name);
}

static tsp_status write_out(tsp_buffer *out, tsp_error *err) {
  tsp_str text = tsp_buffer_str(out);
  out->size = 0;
  if (fwrite(text.data, 1, text.size, stdout) != text.size || fflush(stdout) != 0)
    return tsp_fail(err, TSP_IO_ERROR, "cannot write the results: %s", strerror(errno));
  return TSP_OK;
}

static tsp_status check_stop(const tsp_printer *printer, tsp_error *err) {
  const atomic_bool *stop = printer->options.stop;
  return stop && *stop ? tsp_fail(err, TSP_CANCELLED, "interrupted") : TSP_OK;
}

static tsp_status print_header(void *context, tsp_error *err) {
  (void)err;
  tsp_printer *printer = context;
  const tsp_format *format = printer->options.format;
  if (printer->has_results) tsp_buffer_append(&printer->listing.out, tsp_str_of(format->separator));
  printer->has_results = true;
  format->header(&printer->listing, printer->header->column_names);
  return TSP_OK;
}

static tsp_status print_rows(void *context, tsp_error *err) {
  tsp_printer *printer = context;
  tsp_listing *listing = &printer->listing;
  for (size_t row = 0; row < printer->block_rows; row++) {
    printer->options.format->row(listing, printer->columns, row);
    if (listing->out.size >= WRITE_SIZE) TSP_TRY(write_out(&listing->out, err));
  }
  printer->row_count += printer->block_rows;
  return check_stop(printer, err);
}

static tsp_status print_held_rows(void *context, tsp_error *err) {
  tsp_printer *printer = context;
  if (printer->options.format->flush) printer->options.format->flush(&printer->listing);
  printer->rows_shown = printer->row_count;
  printer->shown_ns = uv_hrtime();
  return write_out(&printer->listing.out, err);
}

static tsp_status on_begin(tsp_sink *sink, const tsp_result_header *header, tsp_error *err) {
  tsp_printer *printer = TSP_CONTAINER_OF(sink, tsp_printer, sink);
  TSP_TRY(check_stop(printer, err));
  if (header->column_count == 0 || header->is_silent) return TSP_OK;
  tsp_memory *memory = tsp_memory_new();
  if (!memory) return tsp_fail_no_memory(err);
  printer->listing = (tsp_listing){.memory = memory,
                                   .out = {.memory = memory},
                                   .column_count = header->column_count,
                                   .text_width = printer->options.text_width};
  printer->header = header;
  printer->shown_ns = uv_hrtime();
  return tsp_guard(print_header, printer, err);
}

static tsp_status on_rows(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                          tsp_error *err) {
  tsp_printer *printer = TSP_CONTAINER_OF(sink, tsp_printer, sink);
  if (!printer->listing.memory) return TSP_OK;
  printer->columns = columns;
  printer->block_rows = row_count;
  return tsp_guard(print_rows, printer, err);
}

static tsp_status on_tick(tsp_sink *sink, tsp_error *err) {
  tsp_printer *printer = TSP_CONTAINER_OF(sink, tsp_printer, sink);
  if (printer->to_terminal && printer->row_count > printer->rows_shown &&
      uv_hrtime() - printer->shown_ns > TERMINAL_WAIT_NS)
    TSP_TRY(tsp_guard(print_held_rows, printer, err));
  return check_stop(printer, err);
}

tsp_status tsp_printer_new(const tsp_print_options *options, tsp_printer **out, tsp_error *err) {
  tsp_printer *printer = calloc(1, sizeof *printer);
  if (!printer) return tsp_fail_no_memory(err);
  printer->sink = (tsp_sink){.begin = on_begin, .rows = on_rows, .tick = on_tick};
  printer->options = *options;
  if (!options->format) printer->options.format = &tsp_perfetto_format;
  printer->to_terminal = tsp_is_terminal(stdout);
  *out = printer;
  return TSP_OK;
}

void tsp_printer_free(tsp_printer *printer) {
  tsp_memory_free(printer->listing.memory);
  free(printer);
}

tsp_sink *tsp_printer_sink(tsp_printer *printer) {
  return &printer->sink;
}

tsp_status tsp_printer_end_statement(tsp_printer *printer, tsp_error *err) {
  if (!printer->listing.memory) return TSP_OK;
  tsp_status status = tsp_guard(print_held_rows, printer, err);
  tsp_memory_free(printer->listing.memory);
  printer->listing = (tsp_listing){0};
  return status;
}

uint64_t tsp_printer_row_count(const tsp_printer *printer) {
  return printer->row_count;
}
