/* printer.h: a sink that prints results on standard output, in one of several formats.
 *
 * Output is written when 64 KiB have gathered, when a statement ends and, on a terminal, when rows
 * have waited. What a failed statement has not written by then is dropped, as in Perfetto, which
 * prints nothing of a statement that fails. */
#pragma once

#include <stdatomic.h>

#include "core/sql/result.h"

typedef struct tsp_format tsp_format;

tsp_status tsp_format_named(const char *name, const tsp_format **out, tsp_error *err);

typedef struct tsp_print_options {
  const tsp_format *format; /* NULL for Perfetto's. */
  unsigned text_width;      /* Where a table shortens text. 0 for nowhere. */
  const atomic_bool *stop;  /* Optional. Cancels the statement once it is set. */
} tsp_print_options;

typedef struct tsp_printer tsp_printer;

tsp_status tsp_printer_new(const tsp_print_options *options, tsp_printer **out, tsp_error *err);
void tsp_printer_free(tsp_printer *printer);

tsp_sink *tsp_printer_sink(tsp_printer *printer);

/* Call it after each statement that succeeds. */
tsp_status tsp_printer_end_statement(tsp_printer *printer, tsp_error *err);

uint64_t tsp_printer_row_count(const tsp_printer *printer);
