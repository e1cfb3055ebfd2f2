/* packages.h: where INCLUDE PERFETTO MODULE finds its text: the library that is built in, and the
 * packages that users add to it.
 *
 * Ownership: a set copies what it is given, and what it returns lasts as long as the set.
 * Threads: one at a time, or any number that only read. */
#pragma once

#include "core/base/array.h"
#include "core/base/str.h"

typedef struct tsp_module {
  const char *name;
  tsp_str sql;
} tsp_module;

/* Generated from core/sql/library, in order of name. It ends with an entry that has none. */
extern const tsp_module tsp_library[];

/* The module of the library that every session starts with. */
#define TSP_PRELUDE "prelude"

/* A module such as `a._b` serves others, and is neither described nor suggested. */
static inline bool tsp_module_is_private(const tsp_module *module) {
  return strstr(module->name, "._") != NULL;
}

typedef struct tsp_packages tsp_packages;

/* A set that adds to `base`, which it borrows. NULL stands for the library alone, here and where a
 * set is only read. */
tsp_status tsp_packages_new(const tsp_packages *base, tsp_packages **out, tsp_error *err);
void tsp_packages_free(tsp_packages *packages); /* Accepts NULL. */

/* Each module's name starts with the package's. A package that replaces another hides all of that
 * one's modules. */
tsp_status tsp_packages_add(tsp_packages *packages, const char *name, const tsp_module *modules,
                            size_t count, bool may_replace, tsp_error *err);

typedef TSP_ARRAY(const tsp_module *) tsp_module_list;

/* Every module that can be included, in order of name. May unwind (see memory.h). */
tsp_module_list tsp_packages_list(const tsp_packages *packages, tsp_memory *memory);
