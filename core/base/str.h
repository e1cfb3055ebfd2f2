/* str.h: a borrowed view of text or bytes, which need not end with a NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct tsp_str {
  const char *data;
  size_t size;
} tsp_str;

#define TSP_STR(literal) ((tsp_str){"" literal, sizeof(literal) - 1})

/* The two arguments of printf's "%.*s". */
#define TSP_STR_ARGS(str) (int)(str).size, (str).data

static inline tsp_str tsp_str_of(const char *text) {
  return (tsp_str){text, strlen(text)};
}

static inline bool tsp_str_equal(tsp_str a, tsp_str b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool tsp_str_is(tsp_str a, const char *text) {
  return tsp_str_equal(a, tsp_str_of(text));
}

static inline bool tsp_str_starts_with(tsp_str text, tsp_str prefix) {
  return text.size >= prefix.size && tsp_str_equal((tsp_str){text.data, prefix.size}, prefix);
}

/* Byte order, which is SQLite's default collation. */
static inline int tsp_str_compare(tsp_str a, tsp_str b) {
  size_t common = a.size < b.size ? a.size : b.size;
  int order = common ? memcmp(a.data, b.data, common) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* What follows the first `count` bytes, of which there must be that many. */
static inline tsp_str tsp_str_skip(tsp_str text, size_t count) {
  return (tsp_str){text.data + count, text.size - count};
}
