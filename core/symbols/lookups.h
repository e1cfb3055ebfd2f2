/* lookups.h: the addresses to be named in one file, and what has been found for each.
 *
 * A profile touches few of a file's symbols. So the addresses are sorted, not the symbols, and a
 * reader offers each symbol as it passes: no table of symbols is ever built.
 *
 * Threads: one for each set of lookups. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/track/stacks.h"

typedef struct tsp_offer {
  uint64_t start, end;
  tsp_str name;  /* Borrowed until the lookups are settled. */
  unsigned rank; /* Among names for one address, the highest is taken. */
} tsp_offer;

typedef struct tsp_lookup {
  uint64_t address;
  tsp_offer function; /* The best symbol that is known to cover it. */
  tsp_offer label;    /* The nearest of no stated size since the lookup before. */
  tsp_strid name;
  /* From DWARF: the functions at the address, innermost first. */
  uint32_t symbol_count;
  const tsp_symbol *symbols;
  tsp_row symbol_set;
} tsp_lookup;

/* In rising order of address, each once. */
typedef struct tsp_lookups {
  tsp_lookup *items;
  size_t count;
} tsp_lookups;

/* Sorts `addresses`, in place, and makes a lookup for each distinct one. */
tsp_lookups tsp_lookups_new(tsp_memory *memory, uint64_t *addresses, size_t count);

/* The first lookup at or after `address`, or the end of them. */
tsp_lookup *tsp_lookups_from(tsp_lookups lookups, uint64_t address);

/* Where functions overlap, the one that starts last wins. */
void tsp_offer_function(tsp_lookups lookups, const tsp_offer *offer);

/* A label reaches to the next symbol, but not past its `end`. */
void tsp_offer_label(tsp_lookups lookups, const tsp_offer *offer);

/* Sets each lookup's `name` from the offers. */
void tsp_lookups_settle(tsp_lookups lookups, tsp_interner *strings);

/* The padding before a kernel's function is only ever seen by stepping back from its first byte. */
static inline tsp_str tsp_without_padding_prefix(tsp_str symbol) {
  const tsp_str prefix = TSP_STR("__pfx_");
  return tsp_str_starts_with(symbol, prefix) ? tsp_str_skip(symbol, prefix.size) : symbol;
}

/* The name as people know it: demangled, if it is mangled. */
tsp_strid tsp_intern_symbol(tsp_interner *strings, tsp_str symbol);
