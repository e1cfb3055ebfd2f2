/* A trace repeats a few keys millions of times, so a small cache in front of the arg writer finds a
 * member's name with one comparison and no hashing of its text. */
#include "core/import/json/args.h"

enum { CACHE_BITS = 10, LONG_ARRAY = 64 };

typedef struct cached_member {
  tsp_str member; /* In the pool. */
  tsp_arg_name parent, name;
} cached_member;

struct tsp_json_flattener {
  tsp_arg_writer *writer;
  tsp_json_scanner own_scanner;
  tsp_buffer own_text;
  cached_member cache[1 << CACHE_BITS];
};

typedef struct path {
  tsp_arg_name name;
  uint32_t size; /* Of the keys in it. */
  uint32_t depth;
} path;

tsp_json_flattener *tsp_json_flattener_new(tsp_arg_writer *writer) {
  tsp_json_flattener *flattener = TSP_NEW(writer->memory, tsp_json_flattener);
  flattener->writer = writer;
  flattener->own_scanner = tsp_json_scanner_in(writer->memory);
  flattener->own_text.memory = writer->memory;
  return flattener;
}

static TSP_ALWAYS_INLINE tsp_arg_name member_name(tsp_json_flattener *flattener,
                                                  tsp_arg_name parent, tsp_str member) {
  if (member.size == 0) return tsp_arg_member(flattener->writer, parent, member);
  const uint8_t *bytes = (const uint8_t *)member.data;
  uint32_t sample = (uint32_t)member.size << 24 | (uint32_t)bytes[0] << 16 |
                    (uint32_t)bytes[member.size / 2] << 8 | bytes[member.size - 1];
  cached_member *entry =
      &flattener->cache[(sample + parent.key) * 0x9e3779b1U >> (32 - CACHE_BITS)];
  if (TSP_UNLIKELY(entry->parent.key != parent.key || entry->parent.flat_key != parent.flat_key ||
                   !tsp_str_equal(entry->member, member))) {
    tsp_arg_writer *writer = flattener->writer;
    tsp_strid id = tsp_intern(writer->strings, member);
    *entry = (cached_member){tsp_interned_text(writer->strings, id), parent,
                             tsp_arg_member_id(writer, parent, id)};
  }
  return entry->name;
}

static TSP_ALWAYS_INLINE void add_leaf(tsp_arg_writer *writer, tsp_arg_name name,
                                       const tsp_json_value *value) {
  int64_t bits = 0;
  if (value->type == TSP_JSON_STRING)
    tsp_arg_add_text(writer, name, value->text);
  else if (value->type == TSP_JSON_BOOL)
    tsp_arg_add(writer, name, TSP_ARG_BOOL, value->truth);
  else if (value->type == TSP_JSON_NULL)
    return;
  else if (tsp_json_integer(value, &bits))
    tsp_arg_add(writer, name, bits < 0 && !value->number.negative ? TSP_ARG_UINT : TSP_ARG_INT,
                bits);
  else
    tsp_arg_add_real(writer, name, tsp_json_real(value->number, value->text));
}

/* NOLINTBEGIN(misc-no-recursion): at most TSP_JSON_MAX_DEPTH deep. */
static const char *flatten_object(tsp_json_flattener *flattener, tsp_json_scanner *scanner,
                                  const char *at, path parent);
static const char *flatten_array(tsp_json_flattener *flattener, tsp_json_scanner *scanner,
                                 const char *at, path parent);

static TSP_ALWAYS_INLINE const char *flatten_value(tsp_json_flattener *flattener,
                                                   tsp_json_scanner *scanner, const char *at,
                                                   path here, bool *is_null) {
  char first = tsp_json_peek(scanner, at);
  if (first == '{' || first == '[') {
    if (here.depth++ == TSP_JSON_MAX_DEPTH) return NULL;
    return first == '{' ? flatten_object(flattener, scanner, at, here)
                        : flatten_array(flattener, scanner, at, here);
  }
  tsp_json_value value;
  at = tsp_json_read(scanner, at, &value);
  if (!at) return NULL;
  *is_null = value.type == TSP_JSON_NULL;
  add_leaf(flattener->writer, here.name, &value);
  return at;
}

static const char *flatten_object(tsp_json_flattener *flattener, tsp_json_scanner *scanner,
                                  const char *at, path parent) {
  for (at = tsp_json_first(scanner, at); at && *at != '}'; at = tsp_json_next(scanner, at, '}')) {
    tsp_str key;
    at = tsp_json_key(scanner, at, &scanner->key, &key);
    if (!at || parent.size + key.size > TSP_JSON_LONGEST_PATH) return NULL;
    path member = {member_name(flattener, parent.name, key), parent.size + (uint32_t)key.size,
                   parent.depth};
    bool is_null = false;
    at = flatten_value(flattener, scanner, at, member, &is_null);
  }
  return at ? at + 1 : NULL;
}

static const char *flatten_array(tsp_json_flattener *flattener, tsp_json_scanner *scanner,
                                 const char *at, path parent) {
  const char *start = at;
  size_t index = 0;
  size_t met = 0;
  for (at = tsp_json_first(scanner, at); at && *at != ']'; at = tsp_json_next(scanner, at, ']')) {
    /* An array that is never closed takes in the events after it: find out before naming them all.
     */
    if (TSP_UNLIKELY(++met == LONG_ARRAY) && !tsp_json_skip(scanner, start)) return NULL;
    path element = {tsp_arg_element(flattener->writer, parent.name, index), parent.size,
                    parent.depth};
    bool is_null = false;
    at = flatten_value(flattener, scanner, at, element, &is_null);
    index += !is_null;
  }
  return at ? at + 1 : NULL;
}
/* NOLINTEND(misc-no-recursion) */

const char *tsp_json_flatten(tsp_json_flattener *flattener, tsp_json_scanner *scanner,
                             const char *at, tsp_arg_name name) {
  bool is_null = false;
  return flatten_value(flattener, scanner, at, (path){.name = name}, &is_null);
}

bool tsp_json_flatten_text(tsp_json_flattener *flattener, tsp_str text, tsp_arg_name name) {
  tsp_buffer *copy = &flattener->own_text;
  copy->size = 0;
  tsp_buffer_append(copy, text);
  tsp_buffer_byte(copy, ' '); /* A number that reaches the end would be taken for a cut one. */
  const char *start = tsp_buffer_str(copy).data;
  tsp_json_scanner *scanner = &flattener->own_scanner;
  scanner->end = start + copy->size;
  return tsp_json_flatten(flattener, scanner, tsp_json_skip_space(start, scanner->end), name);
}
