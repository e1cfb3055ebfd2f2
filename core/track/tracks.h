/* tracks.h: gives each track an id, and fills `track`, the tables of each kind of track, and `cpu`.
 *
 * A track is known by its kind and the values of that kind's dimensions:
 *
 *   static const tsp_track_kind frequency = {"cpu_frequency", .counter = true, .name = "cpufreq",
 *                                            .dimensions = {{"cpu"}}};
 *   tsp_row track = tsp_track_of(tracks, &frequency, (int64_t[]){cpu}, NULL);
 *
 * A dimension called utid, upid, cpu or ugpu puts the track in that owner's table. Kinds are told
 * apart by address, so importers that share one must share its definition.
 *
 * Calls unwind when memory runs out (see memory.h), and move the structs. */
#pragma once

#include "core/track/draft.h"

enum { TSP_MOST_DIMENSIONS = 5, TSP_MOST_CPUS = 4096 };

typedef struct tsp_track_kind {
  const char *type;
  bool counter;
  /* Optional: what a new track starts with. {0} in the name is the first dimension, and so on. */
  const char *name, *unit;
  struct {
    const char *name;
    tsp_arg_type type; /* INT unless stated; a STRING's value is a string id. */
  } dimensions[TSP_MOST_DIMENSIONS];
} tsp_track_kind;

typedef struct tsp_track {
  /* Importers may set these directly. */
  tsp_strid name, unit;
  tsp_row parent, group;
  tsp_buffer args; /* Packed; see tsp_arg_merge(). A counter's `description` is one of them. */

  const tsp_track_kind *kind;
  int64_t dimensions[TSP_MOST_DIMENSIONS];
  tsp_row lane; /* See lanes.h. */
  tsp_input_id input;
} tsp_track;

typedef struct tsp_cpu {
  bool known;
  tsp_strid processor;
  tsp_cell cluster_id, capacity;
  tsp_buffer args;
} tsp_cpu;

typedef struct tsp_tracks {
  tsp_draft *draft;
  TSP_ARRAY(tsp_track) tracks;
  tsp_map keys; /* See tsp_track_key(). */
  uint64_t key_count;
  TSP_ARRAY(tsp_row) by_key;    /* Plus one. */
  TSP_ARRAY(tsp_row) by_thread; /* Plus one. */
  TSP_ARRAY(tsp_cpu) cpus;
  tsp_buffer text; /* Scratch. */
} tsp_tracks;

void tsp_tracks_init(tsp_tracks *tracks, tsp_draft *draft);
void tsp_tracks_finish(tsp_tracks *tracks);

static inline tsp_track *tsp_track_at(const tsp_tracks *tracks, tsp_row id) {
  return &tracks->tracks.items[id];
}

/* Finds a track or makes it. `is_new`, unless NULL, says which: the moment to name it. */
tsp_row tsp_track_of(tsp_tracks *tracks, const tsp_track_kind *kind, const int64_t *dimensions,
                     bool *is_new);

/* Makes a track that tsp_track_of() will not find. */
tsp_row tsp_track_add(tsp_tracks *tracks, const tsp_track_kind *kind, const int64_t *dimensions);

/* The thread's own call stack, of type thread_execution. */
tsp_row tsp_track_of_thread(tsp_tracks *tracks, tsp_row utid);

/* A small number that stands for a kind and the values of its dimensions. */
size_t tsp_track_key(tsp_tracks *tracks, const tsp_track_kind *kind, const int64_t *dimensions);

/* Gives a CPU its row. NULL for a number that is not below TSP_MOST_CPUS. */
tsp_cpu *tsp_cpu_of(tsp_tracks *tracks, uint64_t cpu);
