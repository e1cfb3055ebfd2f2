/* stack_batch.h: lets the threads that decode text look up stacks of named frames side by side.
 *
 * Each grows a tree of its own while it decodes a chunk. In the ordered step only the nodes that
 * are new to it become call sites, so ids follow the input however that was cut.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own. */
#pragma once

#include "core/track/stacks.h"

/* A stack within a batch. 0 is the empty one. */
typedef uint32_t tsp_batch_node;

/* Start one as `{.node_ids.memory = memory}`. */
typedef struct tsp_stack_batch {
  tsp_map node_ids;
  TSP_ARRAY(struct tsp_batch_entry {
    tsp_named_frame frame;
    tsp_batch_node parent;
    tsp_row callsite;
  })
  nodes;
  tsp_map places; /* Numbers the source lines, to keep a node's key short. */
  size_t committed;
} tsp_stack_batch;

/* Call it before each chunk. It may forget every node, which bounds the batch's memory. */
void tsp_stack_batch_start(tsp_stack_batch *batch);

tsp_batch_node tsp_stack_batch_call(tsp_stack_batch *batch, tsp_batch_node caller,
                                    tsp_named_frame callee);

/* For the ordered step. */
void tsp_stack_batch_commit(tsp_stack_batch *batch, tsp_stacks *stacks);

/* Of a node that has been committed. */
static inline tsp_row tsp_stack_batch_callsite(const tsp_stack_batch *batch, tsp_batch_node node) {
  return node ? batch->nodes.items[node - 1].callsite : TSP_NO_ROW;
}
