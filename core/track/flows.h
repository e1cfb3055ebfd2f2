/* flows.h: links the slices that share a flow id, and fills `flow`.
 *
 * A slice of TSP_NO_ROW, as tsp_slice_innermost() may give, is counted as a problem at `ts`.
 * Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/draft.h"

typedef struct tsp_flows {
  tsp_draft *draft;
  tsp_map open;    /* From an id to the slice that the flow last reached, plus one. */
  tsp_map named;   /* From a legacy id, with its category and name, to an id plus one. */
  tsp_map names;   /* From such an id to its category and name. */
  tsp_map waiting; /* From a track to the array of ids that end at its next slice. */
} tsp_flows;

void tsp_flows_init(tsp_flows *flows, tsp_draft *draft);

/* The id of a legacy flow, whose own id is unique only with its category and name. */
uint64_t tsp_flow_legacy_id(tsp_flows *flows, uint64_t id, tsp_strid category, tsp_strid name);

bool tsp_flow_is_open(const tsp_flows *flows, uint64_t id);
void tsp_flow_begin(tsp_flows *flows, int64_t ts, uint64_t id, tsp_row slice);
void tsp_flow_step(tsp_flows *flows, int64_t ts, uint64_t id, tsp_row slice);

/* Unless `close`, further ends may link from the same slice. */
void tsp_flow_end(tsp_flows *flows, int64_t ts, uint64_t id, tsp_row slice, bool close);

/* Ends the flow at whichever slice begins next on the track. */
void tsp_flow_end_at_next(tsp_flows *flows, uint64_t id, tsp_row track);

/* A link with no id. */
void tsp_flow_link(tsp_flows *flows, tsp_row slice_out, tsp_row slice_in);

/* For the slice tracker, while any flow is waiting. */
void tsp_flows_slice_began(tsp_flows *flows, int64_t ts, tsp_row track, tsp_row slice);
