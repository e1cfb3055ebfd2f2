/* call_tree.c: see call_tree.h.
 *
 * A node is a list of members. Its children are found by taking each member one step, to its
 * callees or to its caller, and grouping those by function. A node that is pruned is never opened,
 * so a flame graph costs about what it shows, even inverted. Grouping uses an array by code and no
 * hashing. Inverted, a node's members are shared out among its children in place. */
#include "core/profile/call_tree.h"

#include <stdlib.h>

typedef struct member {
  tsp_row call;   /* Inverted: the next to be grouped, and 0 when its stack has ended. */
  tsp_row origin; /* The call whose weights it carries. */
} member;

typedef struct group {
  tsp_tree_node node;
  size_t first, count; /* Its members. */
  int64_t heaviest;    /* Of its members' weights, without sign. */
  bool is_kept;
} group;

typedef struct step {
  member to;
  uint32_t child;
} step;

/* A group's place in the order of visits. */
typedef struct rank {
  int64_t weights[2];
  const tsp_calls *calls;
  const group *group;
} rank;

typedef struct walker {
  const tsp_calls *calls;
  const tsp_tree_shape *shape;
  const int64_t *carried; /* What each origin adds to totals. */
  TSP_ARRAY(member) members;
  TSP_ARRAY(group) waiting, children;
  TSP_ARRAY(step) steps;
  TSP_ARRAY(rank) ranks;
  uint32_t *child_of_code;          /* Plus one. All zero between nodes. */
  int64_t whole[TSP_MEASURE_COUNT]; /* What shares are of. */
} walker;

static int compare_ranks(const void *left, const void *right) {
  const rank *a = left;
  const rank *b = right;
  for (size_t i = 0; i < TSP_COUNT_OF(a->weights); i++)
    if (a->weights[i] != b->weights[i]) return a->weights[i] > b->weights[i] ? -1 : 1;
  uint32_t a_code = a->group->node.code;
  uint32_t b_code = b->group->node.code;
  int order = tsp_str_compare(tsp_calls_name(a->calls, a_code), tsp_calls_name(a->calls, b_code));
  const tsp_code *codes = a->calls->codes.items;
  return order ? order
               : (codes[a_code].id > codes[b_code].id) - (codes[a_code].id < codes[b_code].id);
}

static group new_group(uint32_t code, uint32_t depth, tsp_row parent) {
  return (group){.node = {code, depth, parent, .symbol = TSP_NO_ROW}, .heaviest = -1};
}

static inline void offer_symbol(group *into, tsp_row symbol, int64_t weight) {
  int64_t size = llabs(weight);
  if (size < into->heaviest || (size == into->heaviest && symbol >= into->node.symbol)) return;
  into->heaviest = size;
  into->node.symbol = symbol;
}

static inline void join(const walker *self, group *into, tsp_row call, tsp_row origin) {
  const tsp_calls *calls = self->calls;
  const int64_t *carried = &self->carried[origin * calls->width];
  tsp_measures_add(into->node.total, carried, calls->width);
  if (call == origin)
    tsp_measures_add(into->node.self, &calls->self.items[call * calls->width], calls->width);
  offer_symbol(into, calls->nodes.items[call].symbol, carried[TSP_WEIGHT]);
  into->count++;
}

static inline member member_at(const walker *self, tsp_row call, tsp_row origin) {
  return (member){self->shape->is_inverted ? self->calls->nodes.items[call].caller : call, origin};
}

static bool has_samples(const tsp_calls *calls, const int64_t *sums, size_t call) {
  sums += call * calls->width;
  return sums[TSP_COUNT] || (calls->width > TSP_BASELINE_COUNT && sums[TSP_BASELINE_COUNT]);
}

static group root_of_all(walker *self) {
  const tsp_calls *calls = self->calls;
  group root = new_group(0, 0, TSP_NO_ROW);
  tsp_measures_add(root.node.total, calls->total, calls->width);
  bool is_inverted = self->shape->is_inverted;
  self->carried = is_inverted ? calls->self.items : calls->total;
  if (!is_inverted) *TSP_PUSH(calls->memory, &self->members) = (member){0, 0};
  for (tsp_row call = 1; is_inverted && call < calls->nodes.count; call++)
    if (has_samples(calls, calls->self.items, call))
      *TSP_PUSH(calls->memory, &self->members) = (member){call, call};
  root.count = self->members.count;
  return root;
}

/* Each sample belongs to one call of the function: for its callers the innermost, and for its
 * callees the outermost. So recursion shows in both trees, and is counted once. */
static group root_of_focus(walker *self) {
  const tsp_calls *calls = self->calls;
  const tsp_call_node *nodes = calls->nodes.items;
  size_t width = calls->width;
  tsp_row *owners = tsp_alloc(calls->memory, calls->nodes.count * sizeof *owners);
  int64_t *owned = tsp_alloc(calls->memory, calls->self.count * sizeof *owned);
  for (tsp_row call = 1; call < calls->nodes.count; call++) {
    tsp_row owner = owners[nodes[call].caller];
    if (self->shape->focus[nodes[call].code] && (self->shape->is_inverted || !owner)) owner = call;
    owners[call] = owner;
    if (owner) tsp_measures_add(&owned[owner * width], &calls->self.items[call * width], width);
  }
  self->carried = owned;
  group root = new_group(0, 0, TSP_NO_ROW);
  for (tsp_row call = 1; call < calls->nodes.count; call++) {
    if (owners[call] != call || !has_samples(calls, owned, call)) continue;
    int64_t heaviest = root.heaviest;
    join(self, &root, call, call);
    if (root.heaviest > heaviest) root.node.code = nodes[call].code;
    *TSP_PUSH(calls->memory, &self->members) = member_at(self, call, call);
  }
  if (!self->shape->is_inverted) self->carried = calls->total;
  return root;
}

static inline void step_to(walker *self, tsp_row call, tsp_row origin) {
  tsp_memory *memory = self->calls->memory;
  uint32_t code = self->calls->nodes.items[call].code;
  if (!self->child_of_code[code]) {
    *TSP_PUSH(memory, &self->children) = new_group(code, 0, TSP_NO_ROW);
    self->child_of_code[code] = (uint32_t)self->children.count;
  }
  uint32_t child = self->child_of_code[code] - 1;
  join(self, &self->children.items[child], call, origin);
  *TSP_PUSH(memory, &self->steps) = (step){member_at(self, call, origin), child};
}

static void find_children(walker *self, const group *parent) {
  const tsp_call_node *nodes = self->calls->nodes.items;
  self->children.count = self->steps.count = 0;
  for (size_t i = parent->first; i < parent->first + parent->count; i++) {
    member from = self->members.items[i];
    if (!self->shape->is_inverted) {
      for (tsp_row call = nodes[from.call].first_callee; call; call = nodes[call].next_callee)
        step_to(self, call, call);
    } else if (from.call) {
      step_to(self, from.call, from.origin);
    }
  }
  for (size_t i = 0; i < self->children.count; i++)
    self->child_of_code[self->children.items[i].node.code] = 0;
}

static bool has_share(const walker *self, const tsp_tree_node *node, tsp_measure side) {
  return node->total[side] && (double)llabs(node->total[side]) >=
                                  self->shape->min_share * (double)llabs(self->whole[side]);
}

static bool is_wanted(const walker *self, const tsp_tree_node *node) {
  const tsp_tree_shape *shape = self->shape;
  if (node->depth <= shape->zoom_depth)
    return self->calls->codes.items[node->code].id == shape->zoom[node->depth - 1];
  if (node->depth - shape->zoom_depth > shape->max_depth) return false;
  return shape->min_share == 0 || has_share(self, node, TSP_WEIGHT) ||
         has_share(self, node, TSP_BASELINE_WEIGHT);
}

/* Gives the children that are wanted their members, and has them visited next. */
static void keep_children(walker *self, group *parent, tsp_row number) {
  tsp_memory *memory = self->calls->memory;
  size_t end = self->shape->is_inverted ? parent->first : self->members.count;
  self->ranks.count = 0;
  for (size_t i = 0; i < self->children.count; i++) {
    group *child = &self->children.items[i];
    child->node.depth = parent->node.depth + 1;
    child->node.parent = number;
    const int64_t *total = child->node.total;
    child->is_kept = is_wanted(self, &child->node);
    if (!child->is_kept) {
      parent->node.pruned_weight += total[TSP_WEIGHT];
      continue;
    }
    child->first = end += child->count; /* It is filled from its end. */
    *TSP_PUSH(memory, &self->ranks) =
        (rank){{total[TSP_WEIGHT], total[TSP_BASELINE_WEIGHT]}, self->calls, child};
  }
  TSP_RESERVE(memory, &self->members, end);
  self->members.count = TSP_MAX(self->members.count, end);
  for (size_t i = self->steps.count; i-- > 0;) {
    group *child = &self->children.items[self->steps.items[i].child];
    if (child->is_kept) self->members.items[--child->first] = self->steps.items[i].to;
  }
  if (self->ranks.count > 1)
    qsort(self->ranks.items, self->ranks.count, sizeof(rank), compare_ranks);
  for (size_t i = self->ranks.count; i-- > 0;)
    *TSP_PUSH(memory, &self->waiting) = *self->ranks.items[i].group;
}

tsp_status tsp_call_tree_walk(const tsp_calls *calls, const tsp_tree_shape *shape,
                              tsp_tree_visit *visit, void *context, tsp_error *err) {
  walker self = {.calls = calls, .shape = shape};
  self.child_of_code = tsp_alloc(calls->memory, calls->codes.count * sizeof(uint32_t));
  group root = shape->focus ? root_of_focus(&self) : root_of_all(&self);
  if (shape->focus && !root.count) return TSP_OK;
  *TSP_PUSH(calls->memory, &self.waiting) = root;
  for (tsp_row number = 0; self.waiting.count; number++) {
    group current = self.waiting.items[--self.waiting.count];
    if (current.node.depth == shape->zoom_depth)
      memcpy(self.whole, current.node.total, sizeof self.whole);
    find_children(&self, &current);
    keep_children(&self, &current, number);
    TSP_TRY(visit(context, &current.node, self.steps.count + 1, err));
  }
  return TSP_OK;
}

static void sum_by_code(const tsp_calls *calls, group *groups) {
  const tsp_call_node *nodes = calls->nodes.items;
  for (tsp_row call = nodes[0].first_callee; call;) {
    group *into = &groups[nodes[call].code];
    const int64_t *total = &calls->total[call * calls->width];
    tsp_measures_add(into->node.self, &calls->self.items[call * calls->width], calls->width);
    /* Its count is how often the function is on the current stack. */
    if (into->count++ == 0) tsp_measures_add(into->node.total, total, calls->width);
    offer_symbol(into, nodes[call].symbol, total[TSP_WEIGHT]);
    tsp_row next = nodes[call].first_callee;
    for (; !next && call; call = nodes[call].caller) {
      groups[nodes[call].code].count--;
      next = nodes[call].next_callee;
    }
    call = next;
  }
}

tsp_status tsp_call_tree_flatten(const tsp_calls *calls, tsp_tree_visit *visit, void *context,
                                 tsp_error *err) {
  size_t count = calls->codes.count;
  group *groups = tsp_alloc(calls->memory, count * sizeof *groups);
  rank *ranks = tsp_alloc(calls->memory, count * sizeof *ranks);
  for (uint32_t code = 0; code < count; code++) groups[code] = new_group(code, 0, TSP_NO_ROW);
  sum_by_code(calls, groups);
  for (size_t code = 1; code < count; code++) {
    const tsp_tree_node *node = &groups[code].node;
    ranks[code] = (rank){{node->self[TSP_WEIGHT], node->total[TSP_WEIGHT]}, calls, &groups[code]};
  }
  qsort(ranks + 1, count - 1, sizeof *ranks, compare_ranks);
  for (size_t i = 1; i < count; i++) TSP_TRY(visit(context, &ranks[i].group->node, 1, err));
  return TSP_OK;
}
