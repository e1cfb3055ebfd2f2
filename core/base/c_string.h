/* c_string.h: between views and text that ends with a NUL. */
#pragma once

#include "core/base/memory.h"
#include "core/base/str.h"

/* A copy with a NUL after it. Unwinds when memory runs out (see memory.h). */
static inline char *tsp_c_string(tsp_memory *memory, tsp_str text) {
  return memcpy(tsp_alloc(memory, text.size + 1), text.data, text.size);
}

/* What is before the first NUL, or all of it. */
static inline tsp_str tsp_until_nul(tsp_str text) {
  return (tsp_str){text.data, text.size ? strnlen(text.data, text.size) : 0};
}
