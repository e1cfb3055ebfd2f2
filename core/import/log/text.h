/* text.h: searches in messages, beside the ways to take tokens off them. */
#pragma once

#include "core/base/take.h"

/* Splits `text` at the first `mark`, which must not be empty. False, changing nothing, without one.
 */
static inline bool tsp_take_through(tsp_str *text, tsp_str mark, tsp_str *before) {
  const char *end = text->data + text->size;
  for (const char *at = text->data; (at = memchr(at, mark.data[0], (size_t)(end - at))); at++) {
    tsp_str rest = {at, (size_t)(end - at)};
    if (!tsp_take(&rest, mark)) continue;
    *before = (tsp_str){text->data, (size_t)(at - text->data)};
    *text = rest;
    return true;
  }
  return false;
}

static inline bool tsp_contains(tsp_str text, tsp_str mark) {
  tsp_str before;
  return tsp_take_through(&text, mark, &before);
}
