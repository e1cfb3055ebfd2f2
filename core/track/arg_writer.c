#include "core/track/arg_writer.h"

#include <inttypes.h>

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

/* A key in an array, cut around its first index: `array[index]rest`. */
typedef struct element {
  tsp_strid array; /* 0 for any other key. */
  uint64_t index;
  tsp_str rest;
} element;

static element element_of(tsp_arg_writer *writer, tsp_arg_name name) {
  element found = {0};
  if (name.key == name.flat_key) return found;
  tsp_str key = tsp_interned_text(writer->strings, name.key);
  tsp_str flat = tsp_interned_text(writer->strings, name.flat_key);
  size_t start = 0;
  while (start < key.size && start < flat.size && key.data[start] == flat.data[start]) start++;
  if (start == key.size || key.data[start] != '[') return found;
  size_t end = start + 1;
  for (; end < key.size && key.data[end] >= '0' && key.data[end] <= '9'; end++)
    found.index = found.index * 10 + (uint64_t)(key.data[end] - '0');
  found.array = tsp_intern(writer->strings, (tsp_str){key.data, start});
  found.rest = tsp_str_skip(key, end);
  return found;
}

/* Moves the elements among the args from `first` on past those of the args before. */
static void continue_arrays(tsp_arg_writer *writer, size_t first) {
  tsp_arg_key *keys = writer->keys.items;
  bool any = false;
  for (size_t i = first; i < writer->keys.count; i++)
    any |= keys[i].name.key != keys[i].name.flat_key;
  if (!any) return;
  tsp_map *sizes = &writer->positions;
  for (size_t i = 0; i < writer->keys.count; i++) {
    element at = element_of(writer, keys[i].name);
    if (!at.array) continue;
    uint64_t size = tsp_map_get(sizes, at.array, 0);
    if (i < first) {
      tsp_map_set(sizes, at.array, 0, TSP_MAX(size, at.index + 1));
    } else if (size) {
      tsp_buffer *text = start_text(writer, at.array);
      tsp_buffer_printf(text, "[%" PRIu64, size + at.index);
      tsp_buffer_append(text, at.rest);
      keys[i].name.key = tsp_intern(writer->strings, tsp_buffer_str(text));
    }
  }
  if (sizes->count) tsp_map_clear(sizes);
}

static void merge(tsp_arg_writer *writer, tsp_buffer *held, tsp_str packed, bool extends) {
  if (held->size == 0 || packed.size == 0) {
    tsp_buffer_append(held, packed);
    return;
  }
  tsp_arg_add_packed(writer, tsp_buffer_str(held));
  size_t first = tsp_arg_count(writer);
  tsp_arg_add_packed(writer, packed);
  if (extends) continue_arrays(writer, first);
  held->size = 0;
  tsp_arg_pack(writer, held);
}

void tsp_arg_merge(tsp_arg_writer *writer, tsp_buffer *held, tsp_str packed) {
  merge(writer, held, packed, false);
}

void tsp_arg_extend(tsp_arg_writer *writer, tsp_buffer *held, tsp_str packed) {
  merge(writer, held, packed, true);
}
