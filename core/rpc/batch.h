/* batch.h: the batch encoder: rows in, CellsBatch messages out.
 *
 * A batch holds whole rows and at most TSP_BATCH_LIMIT encoded bytes; only a single larger row
 * exceeds that. Its fields grow apart, and tsp_batch_take() joins them:
 *
 *   0A size cell types | 12 size varints | 1A size doubles | 2A size strings | 22 size blob ... |
 *   30 is_last_batch
 *
 * Threads: one at a time. */
#pragma once

#include "core/sql/result.h"

enum { TSP_BATCH_LIMIT = 131072, TSP_ROW_LIMIT = 255 << 20 };

typedef struct tsp_batch tsp_batch;

/* Called when the next row does not fit. Unless it fails, it must call tsp_batch_take(). */
typedef tsp_status (*tsp_batch_full)(void *context, tsp_error *err);

tsp_status tsp_batch_new(tsp_batch **out, tsp_error *err);
void tsp_batch_free(tsp_batch *batch); /* Accepts NULL. */

/* Starts a result, dropping any rows that are left of the last. */
void tsp_batch_start(tsp_batch *batch, size_t column_count, tsp_batch_full on_full, void *context);

/* Text is cut at its first NUL, since that ends a string on the wire. */
tsp_status tsp_batch_add(tsp_batch *batch, const tsp_vector *columns, size_t row_count,
                         tsp_error *err);

bool tsp_batch_is_empty(const tsp_batch *batch);
size_t tsp_batch_size(const tsp_batch *batch);

/* Writes tsp_batch_size() bytes, and empties the batch. */
void tsp_batch_take(tsp_batch *batch, bool is_last, uint8_t *at);
