/* produce.h: what the operators share in being producers (see core/sql/producer.h). */
#pragma once

#include "core/sql/operators/rowset.h"
#include "core/sql/producer.h"

/* False deep within other operators' inputs. A producer that gives up has its work done again by
 * SQLite, which would double the work at every level. */
bool tsp_operator_may_produce(void);

typedef tsp_status tsp_operator_fill(const tsp_producer *self, const tsp_producer_request *request,
                                     tsp_memory *scratch, tsp_rowset *out, tsp_error *err);

/* A producer's `make`, given what fills a row set. `places` is as for tsp_rowset_table(). */
tsp_status tsp_operator_produce(const tsp_producer *self, const tsp_producer_request *request,
                                tsp_operator_fill *fill, const size_t *places, tsp_memory *memory,
                                tsp_table **out, tsp_error *err);
