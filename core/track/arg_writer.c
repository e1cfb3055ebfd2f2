#include "core/track/arg_writer.h"

/* Traces that use data as keys would grow the cache of names for nothing. */
enum { MOST_CACHED_NAMES = 1 << 16 };

/* Tells an index from a string id in that cache. */
#define INDEX_MARK (1ULL << 63)

void tsp_arg_writer_init(tsp_arg_writer *writer, tsp_args *store, tsp_interner *strings,
                         uv_mutex_t *lock, tsp_memory *memory) {
  *writer = (tsp_arg_writer){memory,
                             store,
                             strings,
                             .names.memory = memory,
                             .positions.memory = memory,
                             .text.memory = memory,
                             .packed.memory = memory};
  tsp_interner_init(&writer->shapes, &store->shapes, lock, memory);
}

static uint64_t as_integer(tsp_arg_name name) {
  return (uint64_t)name.flat_key << 32 | name.key;
}

static tsp_arg_name cached_name(const tsp_arg_writer *writer, tsp_arg_name parent, uint64_t step) {
  uint64_t found = tsp_map_get(&writer->names, as_integer(parent), step);
  return (tsp_arg_name){(tsp_strid)(found >> 32), (tsp_strid)found};
}

static tsp_arg_name cache_name(tsp_arg_writer *writer, tsp_arg_name parent, uint64_t step,
                               tsp_arg_name name) {
  if (writer->names.count == MOST_CACHED_NAMES) tsp_map_clear(&writer->names);
  tsp_map_set(&writer->names, as_integer(parent), step, as_integer(name));
  return name;
}

static tsp_buffer *start_text(tsp_arg_writer *writer, tsp_strid prefix) {
  writer->text.size = 0;
  tsp_buffer_append(&writer->text, tsp_interned_text(writer->strings, prefix));
  return &writer->text;
}

static tsp_strid join(tsp_arg_writer *writer, tsp_strid parent, tsp_strid member) {
  tsp_buffer *text = start_text(writer, parent);
  tsp_buffer_byte(text, '.');
  tsp_buffer_append(text, tsp_interned_text(writer->strings, member));
  return tsp_intern(writer->strings, tsp_buffer_str(text));
}

tsp_arg_name tsp_arg_member_id(tsp_arg_writer *writer, tsp_arg_name parent, tsp_strid member) {
  if (!parent.key) return (tsp_arg_name){member, member};
  tsp_arg_name name = cached_name(writer, parent, member);
  if (TSP_LIKELY(name.key)) return name;
  name.key = join(writer, parent.key, member);
  name.flat_key = parent.flat_key == parent.key ? name.key : join(writer, parent.flat_key, member);
  return cache_name(writer, parent, member, name);
}

tsp_arg_name tsp_arg_element(tsp_arg_writer *writer, tsp_arg_name parent, size_t index) {
  tsp_arg_name name = cached_name(writer, parent, INDEX_MARK | index);
  if (TSP_LIKELY(name.key)) return name;
  tsp_buffer *text = start_text(writer, parent.key);
  tsp_buffer_printf(text, "[%zu]", index);
  name = (tsp_arg_name){parent.flat_key, tsp_intern(writer->strings, tsp_buffer_str(text))};
  return cache_name(writer, parent, INDEX_MARK | index, name);
}

void tsp_arg_add_packed(tsp_arg_writer *writer, tsp_str packed) {
  if (packed.size == 0) return;
  tsp_arg_reader reader = tsp_args_unpack(writer->store, packed.data);
  for (tsp_arg arg; tsp_args_next(&reader, &arg);)
    tsp_arg_add(writer, arg.name, arg.type, arg.value);
}

uint32_t tsp_arg_shape(tsp_arg_writer *writer, const tsp_arg_key *keys, size_t count) {
  return tsp_intern(&writer->shapes, (tsp_str){(const char *)keys, count * sizeof *keys});
}

void tsp_arg_pack_values(uint32_t shape, const tsp_arg_key *keys, const int64_t *values,
                         size_t count, tsp_buffer *out) {
  uint8_t *at = tsp_varint_put(tsp_buffer_reserve(out, (count + 1) * TSP_VARINT_MAX), shape);
  for (size_t i = 0; i < count; i++) {
    if (keys[i].type == TSP_ARG_REAL) {
      memcpy(at, &values[i], sizeof *values);
      at += sizeof *values;
    } else if (keys[i].type != TSP_ARG_NULL) {
      at = tsp_varint_put(at, tsp_zigzag(values[i]));
    }
  }
  tsp_buffer_commit(out, at);
}

/* Returns whether any key came twice. */
static bool merge_repeated_keys(tsp_arg_writer *writer) {
  size_t count = writer->keys.count;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    tsp_strid key = writer->keys.items[i].name.key;
    size_t position = tsp_map_get(&writer->positions, key, 0);
    if (!position) tsp_map_set(&writer->positions, key, 0, position = ++kept);
    writer->keys.items[position - 1] = writer->keys.items[i];
    writer->values.items[position - 1] = writer->values.items[i];
  }
  for (size_t i = 0; i < kept; i++)
    tsp_map_set(&writer->positions, writer->keys.items[i].name.key, 0, 0);
  tsp_arg_truncate(writer, kept);
  return kept < count;
}

void tsp_arg_pack(tsp_arg_writer *writer, tsp_buffer *out) {
  if (writer->keys.count == 0) return;
  uint32_t shape = tsp_arg_shape(writer, writer->keys.items, writer->keys.count);
  bool *checked = TSP_REACH(writer->memory, &writer->checked, shape);
  if (TSP_UNLIKELY(!*checked)) {
    *checked = !merge_repeated_keys(writer);
    if (!*checked) shape = tsp_arg_shape(writer, writer->keys.items, writer->keys.count);
  }
  tsp_arg_pack_values(shape, writer->keys.items, writer->values.items, writer->keys.count, out);
  tsp_arg_truncate(writer, 0);
}

tsp_str tsp_arg_take(tsp_arg_writer *writer) {
  writer->packed.size = 0;
  tsp_arg_pack(writer, &writer->packed);
  return tsp_buffer_str(&writer->packed);
}

void tsp_arg_merge(tsp_arg_writer *writer, tsp_buffer *held, tsp_str packed) {
  if (held->size == 0 || packed.size == 0) {
    tsp_buffer_append(held, packed);
    return;
  }
  tsp_arg_add_packed(writer, tsp_buffer_str(held));
  tsp_arg_add_packed(writer, packed);
  held->size = 0;
  tsp_arg_pack(writer, held);
}
