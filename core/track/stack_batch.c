#include "core/track/stack_batch.h"

enum { MOST_KEPT_NODES = 1 << 16 };

void tsp_stack_batch_start(tsp_stack_batch *batch) {
  batch->places.memory = batch->node_ids.memory;
  if (batch->nodes.count <= MOST_KEPT_NODES) return;
  tsp_map_clear(&batch->node_ids);
  tsp_map_clear(&batch->places);
  batch->nodes.count = batch->committed = 0;
}

static uint64_t number_of_place(tsp_stack_batch *batch, uint64_t place) {
  if (place == 0) return 0;
  uint64_t number = tsp_map_get(&batch->places, place, 0);
  if (!number) tsp_map_set(&batch->places, place, 0, number = batch->places.count + 1);
  return number;
}

tsp_batch_node tsp_stack_batch_call(tsp_stack_batch *batch, tsp_batch_node caller,
                                    tsp_named_frame callee) {
  uint64_t owner = tsp_named_frame_owner(callee);
  uint64_t position = number_of_place(batch, tsp_named_frame_place(callee)) << 32 | caller;
  uint64_t node = tsp_map_get(&batch->node_ids, owner, position);
  if (!node) {
    *TSP_PUSH(batch->node_ids.memory, &batch->nodes) =
        (struct tsp_batch_entry){callee, caller, TSP_NO_ROW};
    tsp_map_set(&batch->node_ids, owner, position, node = batch->nodes.count);
  }
  return (tsp_batch_node)node;
}

void tsp_stack_batch_commit(tsp_stack_batch *batch, tsp_stacks *stacks) {
  for (; batch->committed < batch->nodes.count; batch->committed++) {
    struct tsp_batch_entry *node = &batch->nodes.items[batch->committed];
    node->callsite = tsp_callsite_of(stacks, tsp_stack_batch_callsite(batch, node->parent),
                                     tsp_named_frame_of(stacks, node->frame));
  }
}
