#include "core/symbols/lookups.h"

#include <stdlib.h>

#include "core/symbols/demangle.h"

static int by_value(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left;
  uint64_t b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

tsp_lookups tsp_lookups_new(tsp_memory *memory, uint64_t *addresses, size_t count) {
  qsort(addresses, count, sizeof *addresses, by_value);
  size_t distinct = 0;
  for (size_t i = 0; i < count; i++)
    if (!distinct || addresses[i] != addresses[distinct - 1]) addresses[distinct++] = addresses[i];
  tsp_lookups lookups = {tsp_alloc(memory, distinct * sizeof(tsp_lookup)), distinct};
  for (size_t i = 0; i < distinct; i++)
    lookups.items[i] = (tsp_lookup){.address = addresses[i], .symbol_set = TSP_NO_ROW};
  return lookups;
}

tsp_lookup *tsp_lookups_from(tsp_lookups lookups, uint64_t address) {
  while (lookups.count) {
    size_t half = lookups.count / 2;
    if (lookups.items[half].address < address)
      lookups = (tsp_lookups){lookups.items + half + 1, lookups.count - half - 1};
    else
      lookups.count = half;
  }
  return lookups.items;
}

static size_t leading_underscores(tsp_str name) {
  size_t count = 0;
  while (count < name.size && name.data[count] == '_') count++;
  return count;
}

/* Of aliases, perf shows the one with the fewest underscores before it, and then the longest. */
static bool is_better(const tsp_offer *offer, const tsp_offer *held) {
  if (!held->name.data) return true;
  if (offer->start != held->start) return offer->start > held->start;
  if (offer->rank != held->rank) return offer->rank > held->rank;
  size_t underscores = leading_underscores(offer->name);
  size_t held_underscores = leading_underscores(held->name);
  if (underscores != held_underscores) return underscores < held_underscores;
  return offer->name.size > held->name.size;
}

void tsp_offer_function(tsp_lookups lookups, const tsp_offer *offer) {
  const tsp_lookup *end = lookups.items + lookups.count;
  for (tsp_lookup *at = tsp_lookups_from(lookups, offer->start);
       at < end && at->address < offer->end; at++)
    if (is_better(offer, &at->function)) at->function = *offer;
}

void tsp_offer_label(tsp_lookups lookups, const tsp_offer *offer) {
  tsp_lookup *at = tsp_lookups_from(lookups, offer->start);
  if (at < lookups.items + lookups.count && is_better(offer, &at->label)) at->label = *offer;
}

void tsp_lookups_settle(tsp_lookups lookups, tsp_interner *strings) {
  tsp_offer label = {0};
  const char *last_symbol = NULL;
  tsp_strid last_name = 0;
  for (tsp_lookup *at = lookups.items; at < lookups.items + lookups.count; at++) {
    if (at->label.name.data) label = at->label;
    tsp_str symbol = at->function.name;
    if (!symbol.data && at->address < label.end) symbol = label.name;
    if (!symbol.size) continue;
    if (symbol.data != last_symbol) last_name = tsp_intern_symbol(strings, symbol);
    last_symbol = symbol.data;
    at->name = last_name;
  }
}

tsp_strid tsp_intern_symbol(tsp_interner *strings, tsp_str symbol) {
  char mangled[TSP_DEMANGLED_MAX];
  if (!tsp_str_starts_with(symbol, TSP_STR("_")) || symbol.size >= sizeof mangled)
    return tsp_intern(strings, symbol);
  memcpy(mangled, symbol.data, symbol.size);
  mangled[symbol.size] = '\0';
  tsp_demangled name;
  return tsp_intern(
      strings, tsp_demangle_function(mangled, &name) ? (tsp_str){name.text, name.size} : symbol);
}
