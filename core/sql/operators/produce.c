/* produce.c: see produce.h. */
#include "core/sql/operators/produce.h"

#include "core/sql/operators/bulk.h"
#include "core/sql/operators/input.h"

enum { MOST_NESTED_PRODUCERS = 4 };

bool tsp_operator_may_produce(void) {
  return tsp_input_nesting() < MOST_NESTED_PRODUCERS;
}

tsp_status tsp_operator_produce(const tsp_producer *self, const tsp_producer_request *request,
                                tsp_operator_fill *fill, const size_t *places, tsp_memory *memory,
                                tsp_table **out, tsp_error *err) {
  tsp_memory **kept = tsp_input_scope(memory);
  tsp_memory **scratch = tsp_input_scope(memory);
  tsp_rowset rows = {.memory = *kept};
  tsp_status status = fill(self, request, *scratch, &rows, err);
  tsp_input_end_scope(scratch);
  *out = status == TSP_OK ? tsp_rowset_table(&rows, self->column_names, places, self->column_count)
                          : NULL;
  if (!*out) tsp_input_end_scope(kept);
  return status == TSP_BAD_INPUT ? TSP_OK : status;
}
