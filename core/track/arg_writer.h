/* arg_writer.h: collects the args of one event and packs them (see core/store/args.h).
 *
 *   tsp_arg_name debug = tsp_arg_member(writer, TSP_ARG_ROOT, TSP_STR("debug"));
 *   tsp_arg_add(writer, tsp_arg_member(writer, debug, name), TSP_ARG_INT, 7);
 *   tsp_arg_pack(writer, payload);
 *
 * Packed bytes mean the same on every thread, so a decoder packs them into its event, and the
 * handler of that event gives them to a tracker as they are. No args pack to no bytes.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: each has its own writer. */
#pragma once

#include "core/base/map.h"
#include "core/store/args.h"
#include "core/store/interner.h"

#define TSP_ARG_ROOT ((tsp_arg_name){0, 0})
#define TSP_NO_ARGS ((tsp_str){NULL, 0})

typedef struct tsp_arg_writer {
  tsp_memory *memory;
  const tsp_args *store;
  tsp_interner *strings;
  tsp_interner shapes;
  /* The args that are not packed yet. */
  TSP_ARRAY(tsp_arg_key) keys;
  TSP_ARRAY(int64_t) values;
  tsp_map names;           /* From a name and a member or index to the longer name. */
  TSP_ARRAY(bool) checked; /* By shape: whether its keys are known to be distinct. */
  tsp_map positions;
  tsp_buffer text, packed;
} tsp_arg_writer;

/* `lock` guards the pool of shapes. */
void tsp_arg_writer_init(tsp_arg_writer *writer, tsp_args *store, tsp_interner *strings,
                         uv_mutex_t *lock, tsp_memory *memory);

/* `parent.member`, or just `member` under TSP_ARG_ROOT. */
tsp_arg_name tsp_arg_member_id(tsp_arg_writer *writer, tsp_arg_name parent, tsp_strid member);
static inline tsp_arg_name tsp_arg_member(tsp_arg_writer *writer, tsp_arg_name parent,
                                          tsp_str member) {
  return tsp_arg_member_id(writer, parent, tsp_intern(writer->strings, member));
}

/* `parent[index]`. */
tsp_arg_name tsp_arg_element(tsp_arg_writer *writer, tsp_arg_name parent, size_t index);

/* A whole key with no index in it. */
static inline tsp_arg_name tsp_arg_named(tsp_arg_writer *writer, const char *key) {
  return tsp_arg_member(writer, TSP_ARG_ROOT, tsp_str_of(key));
}

/* `value` is as in tsp_arg. A key that comes again keeps its first place and its last value. */
static inline void tsp_arg_add(tsp_arg_writer *writer, tsp_arg_name name, tsp_arg_type type,
                               int64_t value) {
  *TSP_PUSH(writer->memory, &writer->keys) = (tsp_arg_key){name, type};
  *TSP_PUSH(writer->memory, &writer->values) = value;
}

static inline void tsp_arg_add_text(tsp_arg_writer *writer, tsp_arg_name name, tsp_str text) {
  tsp_arg_add(writer, name, TSP_ARG_STRING, tsp_intern(writer->strings, text));
}

static inline void tsp_arg_add_real(tsp_arg_writer *writer, tsp_arg_name name, double value) {
  tsp_arg_add(writer, name, TSP_ARG_REAL, tsp_real_cell(value));
}

/* Adds each arg of a packed set. */
void tsp_arg_add_packed(tsp_arg_writer *writer, tsp_str packed);

static inline size_t tsp_arg_count(const tsp_arg_writer *writer) {
  return writer->keys.count;
}

/* Forgets all but the first `count` args. */
static inline void tsp_arg_truncate(tsp_arg_writer *writer, size_t count) {
  writer->keys.count = writer->values.count = count;
}

/* Appends the args to `out`, and empties the writer. */
void tsp_arg_pack(tsp_arg_writer *writer, tsp_buffer *out);

/* The same, into bytes of the writer's own that last until its next call of this. */
tsp_str tsp_arg_take(tsp_arg_writer *writer);

/* Adds a packed set to the one in `held`, such as the args of a process. The writer must be empty.
 */
void tsp_arg_merge(tsp_arg_writer *writer, tsp_buffer *held, tsp_str packed);

/* The same, but the elements of an array that both have follow those that are held. */
void tsp_arg_extend(tsp_arg_writer *writer, tsp_buffer *held, tsp_str packed);

/* For events whose keys are fixed, and distinct: find the shape once, then pack values alone. */
uint32_t tsp_arg_shape(tsp_arg_writer *writer, const tsp_arg_key *keys, size_t count);
void tsp_arg_pack_values(uint32_t shape, const tsp_arg_key *keys, const int64_t *values,
                         size_t count, tsp_buffer *out);
