/* Most samples repeat a chain, and cost one look-up. A new chain is mostly made of addresses that
 * were met lately, and starts from its root as the last one did, so both of those are kept too. */
#include "core/import/perf/callsites.h"

#include "core/import/perf/stats.h"

enum { RECENT_FRAMES = 1 << 14 };

/* An address, and the space that it is in. */
typedef struct site {
  uint64_t address;
  tsp_perf_space space;
  tsp_row row; /* Its frame or its call site, plus one. */
} site;

typedef struct known_chain {
  tsp_perf_space space;
  tsp_row callsite; /* Plus one. */
} known_chain;

struct tsp_perf_callsites {
  const tsp_import *import;
  tsp_perf_recording *recording;
  tsp_perf_spaces *spaces;
  const tsp_perf_chains *chains;
  const tsp_map *deferred;
  tsp_stacks *stacks;

  known_chain *known;    /* By chain. */
  TSP_ARRAY(site) sites; /* Of the chain in hand, from its leaf. */
  TSP_ARRAY(site) last;  /* Of the one before, from its root, with their call sites. */
  site recent[RECENT_FRAMES];
};

tsp_perf_callsites *tsp_perf_callsites_new(const tsp_import *import, tsp_perf_recording *recording,
                                           tsp_perf_spaces *spaces, const tsp_perf_chains *chains,
                                           const tsp_map *deferred) {
  tsp_perf_callsites *self = TSP_NEW(import->memory, tsp_perf_callsites);
  self->import = import;
  self->recording = recording;
  self->spaces = spaces;
  self->chains = chains;
  self->deferred = deferred;
  self->stacks = tsp_stacks_of(import->trackers);
  self->known = tsp_alloc(import->memory, chains->pool.count * sizeof *self->known);
  return self;
}

static tsp_row unmapped_frame(tsp_perf_callsites *self, uint64_t address) {
  size_t count = self->stacks->frames.count;
  tsp_row mapping = tsp_mapping_of(self->stacks, &(tsp_mapping){.end = UINT64_MAX});
  tsp_row frame = tsp_frame_of(self->stacks, mapping, address, 0);
  if (frame == count)
    tsp_stats_add(&self->stacks->draft->scribe.stats, &tsp_stat_perf_dummy_mapping_used,
                  TSP_NO_INDEX, 1);
  return frame;
}

static tsp_row find_frame(tsp_perf_callsites *self, tsp_perf_space space, uint64_t address) {
  const tsp_perf_extent *extent = tsp_perf_extent_at(self->spaces, space, address);
  if (!extent) return unmapped_frame(self, address);
  tsp_perf_region *region = &self->spaces->regions.items[extent->region];
  size_t count = self->stacks->frames.count;
  tsp_row frame =
      tsp_frame_of(self->stacks, region->mapping, address - region->start + region->offset, 0);
  if (frame < count) return frame;

  tsp_perf_embedded *embedded = &self->recording->embedded;
  tsp_perf_place place = {region->path, region->in_kernel, region->is_jitted,
                          address,      region->start,     region->offset};
  if (region->is_function)
    self->stacks->frames.items[frame].name = region->path;
  else if (tsp_perf_is_embedded(embedded, &place))
    self->stacks->frames.items[frame].name = tsp_perf_embedded_name(embedded, &place);
  else if (!region->has_frames)
    tsp_symbolize_mapping(tsp_symbolizer_of(self->import->trackers, self->import->options),
                          region->mapping);
  region->has_frames = true;
  return frame;
}

static inline site *recent_of(tsp_perf_callsites *self, tsp_perf_space space, uint64_t address) {
  return &self->recent[tsp_hash_pair(address, space) % RECENT_FRAMES];
}

static inline tsp_row frame_at(tsp_perf_callsites *self, tsp_perf_space space, uint64_t address) {
  site *recent = recent_of(self, space, address);
  if (TSP_UNLIKELY(recent->address != address || recent->space != space || !recent->row))
    *recent = (site){address, space, find_frame(self, space, address) + 1};
  return recent->row - 1;
}

tsp_row tsp_perf_frame_of(tsp_perf_callsites *callsites, tsp_perf_space space, uint64_t address) {
  bool in_process = tsp_perf_extent_at(callsites->spaces, space, address);
  return frame_at(callsites, in_process ? space : callsites->spaces->kernel, address);
}

/* The first address of each mode is where the processor was. The rest are return addresses, which
 * are moved back into their calls, unless simpleperf has done that. Returns the chain that is to
 * follow, if the kernel deferred one. */
static uint32_t list_sites(tsp_perf_callsites *self, tsp_perf_space process, uint32_t chain) {
  tsp_str words = tsp_pool_text(&self->chains->pool, chain);
  size_t count = words.size / sizeof(uint64_t);
  TSP_RESERVE(self->import->memory, &self->sites, self->sites.count + count);
  tsp_perf_space space = process;
  bool is_return = false;
  for (size_t i = 0; i < count; i++) {
    uint64_t word = tsp_perf_word(words.data, i);
    if (word < PERF_CONTEXT_LOWEST) {
      self->sites.items[self->sites.count++] = (site){word - (is_return && word), space, 0};
      is_return = !self->recording->is_simpleperf;
    } else if (word == PERF_CONTEXT_USER_DEFERRED && i + 1 < count) {
      return (uint32_t)tsp_map_get(self->deferred, tsp_perf_word(words.data, i + 1), 0);
    } else {
      space = word == PERF_CONTEXT_USER     ? process
              : word == PERF_CONTEXT_KERNEL ? self->spaces->kernel
                                            : 0;
      is_return = false;
    }
  }
  return 0;
}

static tsp_row resolve(tsp_perf_callsites *self, tsp_perf_space space, uint32_t chain) {
  self->sites.count = 0;
  uint32_t deferred = list_sites(self, space, chain);
  if (deferred) list_sites(self, space, deferred);
  size_t count = self->sites.count;
  TSP_RESERVE(self->import->memory, &self->last, count);
  for (size_t i = 0; i < count; i++)
    __builtin_prefetch(recent_of(self, self->sites.items[i].space, self->sites.items[i].address));
  tsp_row parent = TSP_NO_ROW;
  for (size_t depth = 0; depth < count; depth++) {
    site next = self->sites.items[count - 1 - depth];
    site *last = &self->last.items[depth];
    if (depth >= self->last.count || last->address != next.address || last->space != next.space) {
      next.row =
          tsp_callsite_of(self->stacks, parent, frame_at(self, next.space, next.address)) + 1;
      *last = next;
      self->last.count = depth + 1;
    }
    parent = last->row - 1;
  }
  return parent;
}

tsp_row tsp_perf_callsite_of(tsp_perf_callsites *callsites, tsp_perf_space space, uint32_t chain) {
  known_chain *known = &callsites->known[chain];
  if (!known->callsite || known->space != space)
    *known = (known_chain){space, resolve(callsites, space, chain) + 1};
  return known->callsite - 1;
}
