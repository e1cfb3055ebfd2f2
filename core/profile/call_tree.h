/* call_tree.h: merges finished calls (calls.h) by function, into a tree or a flat list.
 *
 * Nothing here recurses, so a stack may have any depth. Both calls may unwind (see memory.h), and
 * take their working space from the calls' scope. Threads: one at a time. */
#pragma once

#include "core/profile/calls.h"

typedef struct tsp_tree_shape {
  bool is_inverted; /* A node's children are its callers. */
  /* For each code, whether it is the function to put at the root. NULL for the whole profile. */
  const bool *focus;
  /* The ids of the functions from a child of the root down to a node. Only those nodes and what
   * lies under the last are visited, and the two limits count from it. */
  const int64_t *zoom;
  size_t zoom_depth;
  double min_share;
  uint64_t max_depth;
} tsp_tree_shape;

/* Calls of one function that have been merged. */
typedef struct tsp_tree_node {
  uint32_t code, depth;
  tsp_row parent; /* Nodes are numbered as they are visited. TSP_NO_ROW at the root. */
  tsp_row symbol; /* That of the heaviest call. */
  int64_t self[TSP_MEASURE_COUNT], total[TSP_MEASURE_COUNT];
  int64_t pruned_weight; /* Of the children that are not visited. */
} tsp_tree_node;

/* `work` is how many calls were examined for the node. A failure ends the walk. */
typedef tsp_status tsp_tree_visit(void *context, const tsp_tree_node *node, size_t work,
                                  tsp_error *err);

/* Visits a node, then each of its children's trees, the heaviest first. */
tsp_status tsp_call_tree_walk(const tsp_calls *calls, const tsp_tree_shape *shape,
                              tsp_tree_visit *visit, void *context, tsp_error *err);

/* Visits a node for each function, the greatest self weight first. A sample counts once in a total,
 * however often the function is on its stack. */
tsp_status tsp_call_tree_flatten(const tsp_calls *calls, tsp_tree_visit *visit, void *context,
                                 tsp_error *err);
