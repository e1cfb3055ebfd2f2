#include "core/import/json/v8_profile.h"

#include <stdlib.h>

#include "core/import/json/stats.h"
#include "core/track/stacks.h"

/* Packed args are records, each a tag and zigzag varints. */
enum {
  START,  /* Nanoseconds. */
  NODE,   /* Its id, its function's name and its script's URL. */
  LINK,   /* The ids of a parent and a child. */
  SAMPLE, /* A node's id. */
  DELTA,  /* Nanoseconds from one sample to the next. */
};

enum { US_TO_NS_DIGITS = 3 };

typedef struct packer {
  tsp_json_scanner *scanner;
  tsp_interner *strings;
  tsp_buffer *out;
} packer;

static void put(const packer *self, uint8_t tag, const int64_t *values, size_t count) {
  tsp_buffer_byte(self->out, tag);
  for (size_t i = 0; i < count; i++) tsp_buffer_varint(self->out, tsp_zigzag(values[i]));
}

/* The opening bracket of a member that has this key and is such a container, or NULL. */
static const char *container(const tsp_json_member *member, const char *key, char bracket) {
  bool fits = member->value.type == TSP_JSON_CONTAINER && member->value.text.data[0] == bracket;
  return fits && tsp_str_is(member->key, key) ? member->value.text.data : NULL;
}

/* Steps through an array as tsp_json_next_member() does through an object. */
typedef struct items {
  const char *at;
} items;

static items items_of(const packer *self, const char *array) {
  return (items){array ? tsp_json_first(self->scanner, array) : NULL};
}

static bool next_item(const packer *self, items *list, tsp_json_value *out) {
  if (!list->at || *list->at == ']') return false;
  const char *end = tsp_json_read(self->scanner, list->at, out);
  list->at = tsp_json_next(self->scanner, end, ']');
  return end;
}

static bool as_nanoseconds(const tsp_json_value *value, int64_t *out) {
  return value->type == TSP_JSON_NUMBER && tsp_json_scale(&value->number, US_TO_NS_DIGITS, out);
}

static void read_call_frame(const packer *self, const char *at, int64_t *name, int64_t *url) {
  for (tsp_json_member member; tsp_json_next_member(self->scanner, &at, &member);) {
    if (member.value.type != TSP_JSON_STRING || member.value.text.size == 0) continue;
    if (tsp_str_is(member.key, "functionName"))
      *name = tsp_intern(self->strings, member.value.text);
    if (tsp_str_is(member.key, "url")) *url = tsp_intern(self->strings, member.value.text);
  }
}

/* V8 gives each node its parent, and DevTools its children. */
static void pack_node(const packer *self, const char *at) {
  int64_t id = 0, name = 0, url = 0, relative = 0;
  bool has_parent = false;
  const char *children = NULL;
  for (tsp_json_member member; tsp_json_next_member(self->scanner, &at, &member);) {
    if (tsp_str_is(member.key, "id")) tsp_json_rounded(&member.value, &id);
    if (tsp_str_is(member.key, "parent")) has_parent = tsp_json_rounded(&member.value, &relative);
    if (container(&member, "children", '[')) children = member.value.text.data;
    read_call_frame(self, container(&member, "callFrame", '{'), &name, &url);
  }
  put(self, NODE, (int64_t[]){id, name, url}, 3);
  if (has_parent) put(self, LINK, (int64_t[]){relative, id}, 2);
  tsp_json_value child;
  for (items list = items_of(self, children); next_item(self, &list, &child);)
    if (tsp_json_rounded(&child, &relative)) put(self, LINK, (int64_t[]){id, relative}, 2);
}

static void pack_cpu_profile(const packer *self, const char *at) {
  for (tsp_json_member member; tsp_json_next_member(self->scanner, &at, &member);) {
    items nodes = items_of(self, container(&member, "nodes", '['));
    items samples = items_of(self, container(&member, "samples", '['));
    tsp_json_value item;
    while (next_item(self, &nodes, &item))
      if (item.type == TSP_JSON_CONTAINER && item.text.data[0] == '{')
        pack_node(self, item.text.data);
    while (next_item(self, &samples, &item)) {
      int64_t node = -1;
      tsp_json_rounded(&item, &node);
      put(self, SAMPLE, &node, 1);
    }
  }
}

static void pack_data(const packer *self, const char *at) {
  for (tsp_json_member member; tsp_json_next_member(self->scanner, &at, &member);) {
    int64_t ns = 0;
    if (tsp_str_is(member.key, "startTime") && as_nanoseconds(&member.value, &ns))
      put(self, START, &ns, 1);
    items deltas = items_of(self, container(&member, "timeDeltas", '['));
    pack_cpu_profile(self, container(&member, "cpuProfile", '{'));
    for (tsp_json_value delta; next_item(self, &deltas, &delta);) {
      if (!as_nanoseconds(&delta, &ns)) ns = 0;
      put(self, DELTA, &ns, 1);
    }
  }
}

void tsp_v8_profile_pack(tsp_json_scanner *scanner, tsp_interner *strings, const char *args,
                         tsp_buffer *out) {
  const packer self = {scanner, strings, out};
  for (tsp_json_member member; tsp_json_next_member(scanner, &args, &member);)
    pack_data(&self, container(&member, "data", '{'));
}

/* Nodes are referred to by their index, and the first stands for none. */
typedef struct node {
  tsp_row frame; /* TSP_NO_ROW while it is only mentioned. */
  tsp_row callsite;
  uint32_t parent;
  bool visited;
} node;

typedef struct sample {
  int64_t ts;
  size_t order;
  uint32_t node;
  tsp_row utid;
} sample;

typedef struct profiles {
  tsp_draft *draft;
  tsp_stacks *stacks;
  tsp_map profile_ids;        /* From a process and an id. Plus one. */
  tsp_map node_ids;           /* From a profile and an id. */
  TSP_ARRAY(uint64_t) clocks; /* By profile: the time of its last sample. */
  TSP_ARRAY(node) nodes;
  TSP_ARRAY(sample) samples;
  TSP_ARRAY(int64_t) deltas;
  TSP_ARRAY(uint32_t) path;
} profiles;

static void init(void *tracker, tsp_trackers *trackers) {
  profiles *self = tracker;
  tsp_memory *memory = trackers->draft.memory;
  *self = (profiles){&trackers->draft, tsp_stacks_of(trackers), .profile_ids.memory = memory,
                     .node_ids.memory = memory};
  *TSP_PUSH(memory, &self->nodes) = (node){TSP_NO_ROW, TSP_NO_ROW, .visited = true};
}

/* A node has no call site if an ancestor was never given, or is the node itself. */
static void place_node(profiles *self, uint32_t index) {
  node *nodes = self->nodes.items;
  for (; !nodes[index].visited; index = nodes[index].parent) {
    nodes[index].visited = true;
    *TSP_PUSH(self->draft->memory, &self->path) = index;
  }
  while (self->path.count) {
    node *next = &nodes[self->path.items[--self->path.count]];
    tsp_row caller = nodes[next->parent].callsite;
    if (next->frame == TSP_NO_ROW) continue;
    if (next->parent && caller == TSP_NO_ROW)
      tsp_stats_add(&self->draft->scribe.stats, &tsp_stat_legacy_v8_cpu_profile_invalid_callsite,
                    TSP_NO_INDEX, 1);
    else
      next->callsite = tsp_callsite_of(self->stacks, caller, next->frame);
  }
}

static int compare_samples(const void *left, const void *right) {
  const sample *a = left, *b = right;
  if (a->ts != b->ts) return a->ts < b->ts ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static void finish(void *tracker) {
  profiles *self = tracker;
  tsp_scribe *scribe = &self->draft->scribe;
  for (uint32_t i = 1; i < self->nodes.count; i++) place_node(self, i);
  if (self->samples.count)
    qsort(self->samples.items, self->samples.count, sizeof(sample), compare_samples);
  tsp_sample row = {.cpu = TSP_NULL,
                    .event = tsp_intern_text(&scribe->strings, "samples"),
                    .unit = tsp_intern_text(&scribe->strings, "count"),
                    .source = tsp_intern_text(&scribe->strings, "json"),
                    .weight = 1};
  for (size_t i = 0; i < self->samples.count; i++) {
    const sample *next = &self->samples.items[i];
    row.ts = next->ts;
    row.utid = next->utid;
    row.callsite = self->nodes.items[next->node].callsite;
    if (row.ts < 0 || row.callsite == TSP_NO_ROW)
      tsp_stats_at_time(&scribe->stats, &tsp_stat_legacy_v8_cpu_profile_invalid_sample, row.ts);
    else
      tsp_cpu_sample_add(self->stacks, &row, 0);
  }
}

static int64_t take(const uint8_t **at) {
  return tsp_unzigzag(tsp_varint_take(at));
}

static uint32_t take_node(profiles *self, size_t profile, const uint8_t **at) {
  uint64_t id = tsp_varint_take(at);
  uint64_t index = tsp_map_get(&self->node_ids, id, profile);
  if (!index) {
    tsp_map_set(&self->node_ids, id, profile, index = self->nodes.count);
    *TSP_PUSH(self->draft->memory, &self->nodes) = (node){TSP_NO_ROW, .callsite = TSP_NO_ROW};
  }
  return (uint32_t)index;
}

static void read_record(profiles *self, size_t profile, tsp_row utid, const uint8_t **at) {
  tsp_memory *memory = self->draft->memory;
  uint8_t tag = *(*at)++;
  if (tag == START) {
    self->clocks.items[profile] = (uint64_t)take(at);
    return;
  }
  if (tag == DELTA) {
    *TSP_PUSH(memory, &self->deltas) = take(at);
    return;
  }
  uint32_t index = take_node(self, profile, at);
  if (tag == SAMPLE) {
    sample next = {.order = self->samples.count, index, utid};
    *TSP_PUSH(memory, &self->samples) = next;
  } else if (tag == LINK) {
    uint32_t child = take_node(self, profile, at);
    self->nodes.items[child].parent = index;
  } else {
    tsp_named_frame frame = {.name = (tsp_strid)take(at)};
    frame.source_file = (tsp_strid)take(at);
    self->nodes.items[index].frame = tsp_named_frame_of(self->stacks, frame);
  }
}

void tsp_v8_profile_add(tsp_trackers *trackers, int64_t ts, tsp_row utid, uint64_t id,
                        tsp_str packed) {
  static const tsp_tracker_type type = {sizeof(profiles), init, finish};
  profiles *self = tsp_tracker_of(trackers, &type);
  tsp_row upid = tsp_thread_at(&trackers->processes, utid)->upid;
  if (!tsp_map_get(&self->profile_ids, id, upid)) {
    *TSP_PUSH(trackers->draft.memory, &self->clocks) = (uint64_t)ts;
    tsp_map_set(&self->profile_ids, id, upid, self->clocks.count);
  }
  size_t profile = tsp_map_get(&self->profile_ids, id, upid) - 1;
  size_t first = self->samples.count;
  self->deltas.count = 0;
  const uint8_t *end = (const uint8_t *)packed.data + packed.size;
  for (const uint8_t *at = (const uint8_t *)packed.data; at < end;)
    read_record(self, profile, utid, &at);

  if (self->samples.count - first != self->deltas.count)
    tsp_stats_at_time(&trackers->draft.scribe.stats, &tsp_stat_legacy_v8_cpu_profile_invalid_sample,
                      ts);
  self->samples.count = TSP_MIN(self->samples.count, first + self->deltas.count);
  for (size_t i = 0; i < self->deltas.count; i++) {
    self->clocks.items[profile] += (uint64_t)self->deltas.items[i];
    if (first + i < self->samples.count)
      self->samples.items[first + i].ts = (int64_t)self->clocks.items[profile];
  }
}
