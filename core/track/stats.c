#include "core/track/stats.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/store/schema.h"

TSP_DEFINE_STATS(tsp_common_stats, TSP_COMMON_STATS)

#define UNKNOWN INT64_MAX

typedef struct tsp_stat_entry {
  const tsp_stat *stat;
  int64_t index, value;
  int64_t first_byte, first_time;
} entry;

void tsp_stats_init(tsp_stats *stats, tsp_memory *memory) {
  *stats = (tsp_stats){.positions.memory = memory};
}

void tsp_stats_clear(tsp_stats *stats) {
  tsp_map_clear(&stats->positions);
  stats->entries.count = 0;
}

static entry *entry_of(tsp_stats *stats, const tsp_stat *stat, int64_t index) {
  size_t position = tsp_map_get(&stats->positions, (uintptr_t)stat, (uint64_t)index);
  if (!position) {
    *TSP_PUSH(stats->positions.memory, &stats->entries) = (entry){stat, index, 0, UNKNOWN, UNKNOWN};
    position = stats->entries.count;
    tsp_map_set(&stats->positions, (uintptr_t)stat, (uint64_t)index, position);
  }
  return &stats->entries.items[position - 1];
}

static void combine(entry *total, entry part) {
  total->value = (int64_t)((uint64_t)total->value + (uint64_t)part.value);
  total->first_byte = TSP_MIN(total->first_byte, part.first_byte);
  total->first_time = TSP_MIN(total->first_time, part.first_time);
}

static void count(tsp_stats *stats, entry part) {
  combine(entry_of(stats, part.stat, part.index), part);
}

void tsp_stats_at_byte(tsp_stats *stats, const tsp_stat *stat, uint64_t offset) {
  count(stats, (entry){stat, TSP_NO_INDEX, 1, (int64_t)offset, UNKNOWN});
}

void tsp_stats_at_time(tsp_stats *stats, const tsp_stat *stat, int64_t ts) {
  count(stats, (entry){stat, TSP_NO_INDEX, 1, UNKNOWN, ts});
}

void tsp_stats_add(tsp_stats *stats, const tsp_stat *stat, int64_t index, int64_t amount) {
  count(stats, (entry){stat, index, amount, UNKNOWN, UNKNOWN});
}

void tsp_stats_set(tsp_stats *stats, const tsp_stat *stat, int64_t index, int64_t value) {
  entry_of(stats, stat, index)->value = value;
}

void tsp_stats_declare(tsp_stats *stats, const tsp_stat *const *list) {
  for (; list && *list; list++) entry_of(stats, *list, TSP_NO_INDEX);
}

void tsp_stats_merge(tsp_stats *stats, tsp_stats *from) {
  for (size_t i = 0; i < from->entries.count; i++) count(stats, from->entries.items[i]);
  tsp_stats_clear(from);
}

static int by_name_and_index(const void *left, const void *right) {
  const entry *a = left;
  const entry *b = right;
  int order = strcmp(a->stat->name, b->stat->name);
  return order ? order : (a->index > b->index) - (a->index < b->index);
}

static void add_row(tsp_builder *table, tsp_interner *strings, const entry *counted, int64_t key) {
  static const char *const severities[] = {"info", "notice", "data_loss", "error"};
  static const char *const sources[] = {"trace", "analysis"};
  const tsp_stat *stat = counted->stat;
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_stats_name, tsp_intern_text(strings, stat->name));
  tsp_builder_set(table, row, TSP_COL_stats_key, key);
  tsp_builder_set(table, row, TSP_COL_stats_idx, counted->index);
  tsp_builder_set(table, row, TSP_COL_stats_severity,
                  tsp_intern_text(strings, severities[stat->severity]));
  tsp_builder_set(table, row, TSP_COL_stats_source,
                  tsp_intern_text(strings, sources[stat->source]));
  tsp_builder_set(table, row, TSP_COL_stats_value, counted->value);
  tsp_builder_set(table, row, TSP_COL_stats_description,
                  tsp_intern_text(strings, stat->description));
}

static void summarize(const entry *total, const char *prefix, tsp_buffer *summary) {
  if (total->value == 0 || total->stat->severity == TSP_SEVERITY_INFO) return;
  tsp_buffer_printf(summary, "%s%s: %" PRId64, prefix, total->stat->description, total->value);
  if (total->first_byte != UNKNOWN)
    tsp_buffer_printf(summary, ", first at byte %" PRId64, total->first_byte);
  else if (total->first_time != UNKNOWN)
    tsp_buffer_printf(summary, ", first at ts %" PRId64, total->first_time);
  tsp_buffer_printf(summary, " (%s)\n", total->stat->name);
}

void tsp_stats_finish(tsp_stats *stats, tsp_builder *table, tsp_interner *strings,
                      const char *prefix, tsp_buffer *summary) {
  entry *entries = stats->entries.items;
  size_t entry_count = stats->entries.count;
  if (entry_count == 0) return;
  qsort(entries, entry_count, sizeof *entries, by_name_and_index);
  int64_t key = 0;
  for (size_t first = 0, end = 0; first < entry_count; first = end, key++) {
    entry total = entries[first];
    for (end = first + 1; end < entry_count && entries[end].stat == total.stat; end++)
      combine(&total, entries[end]);
    /* A stat that has rows by index needs no placeholder. */
    bool placeholder = end - first > 1 && total.index == TSP_NO_INDEX && entries[first].value == 0;
    for (size_t i = first + placeholder; i < end; i++) add_row(table, strings, &entries[i], key);
    summarize(&total, prefix, summary);
  }
  tsp_stats_clear(stats);
}
