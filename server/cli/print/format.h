/* format.h: what the printer asks of an output format. A format only appends to a buffer, under the
 * printer's guard. */
#pragma once

#include "core/base/buffer.h"
#include "server/cli/print/printer.h"

/* One statement's results on their way out. */
typedef struct tsp_listing {
  tsp_memory *memory; /* Lasts until the statement ends. */
  tsp_buffer out;
  size_t column_count;
  unsigned text_width;
  void *state; /* The format's own. */
} tsp_listing;

struct tsp_format {
  const char *name;
  const char *separator; /* Between the results of two statements. */
  void (*header)(tsp_listing *listing, const char *const *names);
  void (*row)(tsp_listing *listing, const tsp_vector *columns, size_t row);
  void (*flush)(tsp_listing *listing); /* Optional. Appends the rows that it has held back. */
};

extern const tsp_format tsp_perfetto_format, tsp_csv_format, tsp_jsonl_format, tsp_table_format;
