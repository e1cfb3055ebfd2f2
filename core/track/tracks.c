#include "core/track/tracks.h"

#include <inttypes.h>

#include "core/track/track_tables.h"

/* Marks the first step of a key, which starts from the address of a kind. */
#define KIND_MARK (1ULL << 63)

void tsp_tracks_init(tsp_tracks *tracks, tsp_draft *draft) {
  *tracks = (tsp_tracks){draft, .keys.memory = draft->memory, .text.memory = draft->memory};
}

/* Each dimension in turn leads from the number of a prefix to that of a longer one, so that equal
 * numbers mean equal keys, with no hash to collide. */
size_t tsp_track_key(tsp_tracks *tracks, const tsp_track_kind *kind, const int64_t *dimensions) {
  uint64_t prefix = KIND_MARK | (uintptr_t)kind;
  size_t i = 0;
  do {
    uint64_t value = kind->dimensions[i].name ? (uint64_t)dimensions[i] : 0;
    uint64_t longer = tsp_map_get(&tracks->keys, prefix, value);
    if (!longer) tsp_map_set(&tracks->keys, prefix, value, longer = ++tracks->key_count);
    prefix = longer;
  } while (++i < TSP_MOST_DIMENSIONS && kind->dimensions[i].name);
  return prefix;
}

static tsp_strid name_of(tsp_tracks *tracks, const tsp_track_kind *kind,
                         const int64_t *dimensions) {
  tsp_interner *strings = &tracks->draft->scribe.strings;
  tsp_buffer *text = &tracks->text;
  text->size = 0;
  for (const char *at = kind->name; *at; at++) {
    if (*at != '{') {
      tsp_buffer_byte(text, (uint8_t)*at);
      continue;
    }
    int index = at[1] - '0';
    at += 2;
    if (kind->dimensions[index].type == TSP_ARG_STRING)
      tsp_buffer_append(text, tsp_interned_text(strings, (tsp_strid)dimensions[index]));
    else
      tsp_buffer_printf(text, "%" PRId64, dimensions[index]);
  }
  return tsp_intern(strings, tsp_buffer_str(text));
}

tsp_row tsp_track_add(tsp_tracks *tracks, const tsp_track_kind *kind, const int64_t *dimensions) {
  tsp_draft *draft = tracks->draft;
  tsp_track track = {.parent = TSP_NO_ROW,
                     .group = TSP_NO_ROW,
                     .args.memory = draft->memory,
                     .kind = kind,
                     .lane = TSP_NO_ROW,
                     .input = draft->input};
  track.name = kind->name ? name_of(tracks, kind, dimensions) : 0;
  track.unit = tsp_intern_text(&draft->scribe.strings, kind->unit);
  for (size_t i = 0; i < TSP_MOST_DIMENSIONS && kind->dimensions[i].name; i++) {
    track.dimensions[i] = dimensions[i];
    if (strcmp(kind->dimensions[i].name, "cpu") == 0) tsp_cpu_of(tracks, (uint64_t)dimensions[i]);
  }
  *TSP_PUSH(draft->memory, &tracks->tracks) = track;
  return (tsp_row)tracks->tracks.count - 1;
}

tsp_row tsp_track_of(tsp_tracks *tracks, const tsp_track_kind *kind, const int64_t *dimensions,
                     bool *is_new) {
  size_t key = tsp_track_key(tracks, kind, dimensions);
  tsp_row *known = TSP_REACH(tracks->draft->memory, &tracks->by_key, key);
  if (is_new) *is_new = !*known;
  if (!*known) *known = tsp_track_add(tracks, kind, dimensions) + 1;
  return *known - 1;
}

tsp_row tsp_track_of_thread(tsp_tracks *tracks, tsp_row utid) {
  static const tsp_track_kind execution = {"thread_execution", .dimensions = {{"utid"}}};
  tsp_row *known = TSP_REACH(tracks->draft->memory, &tracks->by_thread, utid);
  if (!*known) *known = tsp_track_add(tracks, &execution, (int64_t[TSP_MOST_DIMENSIONS]){utid}) + 1;
  return *known - 1;
}

tsp_cpu *tsp_cpu_of(tsp_tracks *tracks, uint64_t cpu) {
  if (cpu >= TSP_MOST_CPUS) return NULL;
  tsp_memory *memory = tracks->draft->memory;
  while (tracks->cpus.count <= cpu)
    *TSP_PUSH(memory, &tracks->cpus) = (tsp_cpu){.capacity = TSP_NULL, .args.memory = memory};
  tracks->cpus.items[cpu].known = true;
  return &tracks->cpus.items[cpu];
}

void tsp_tracks_finish(tsp_tracks *tracks) {
  for (size_t id = 0; id < tracks->tracks.count; id++)
    tsp_track_write(tracks->draft, &tracks->tracks.items[id]);
  tsp_draft_set_input(tracks->draft, 0);
  for (size_t number = 0; number < tracks->cpus.count; number++)
    if (tracks->cpus.items[number].known)
      tsp_cpu_write(tracks->draft, number, &tracks->cpus.items[number]);
}
