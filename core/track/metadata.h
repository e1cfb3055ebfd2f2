/* metadata.h: fills the `metadata` table. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/draft.h"

typedef struct tsp_metadata {
  tsp_draft *draft;
  tsp_map rows; /* From the name of a single value to its row, plus one. */
} tsp_metadata;

typedef enum tsp_metadata_kind {
  TSP_METADATA_SINGLE, /* A later value replaces an earlier one. */
  TSP_METADATA_MULTI,  /* Each value has a row. */
} tsp_metadata_kind;

void tsp_metadata_init(tsp_metadata *metadata, tsp_draft *draft);
void tsp_metadata_integer(tsp_metadata *metadata, tsp_metadata_kind kind, tsp_str name,
                          int64_t value);
void tsp_metadata_text(tsp_metadata *metadata, tsp_metadata_kind kind, tsp_str name, tsp_str value);
bool tsp_metadata_has(tsp_metadata *metadata, tsp_str single_name);

/* The integer that a single value holds, or TSP_NULL. */
tsp_cell tsp_metadata_get(tsp_metadata *metadata, tsp_str single_name);
