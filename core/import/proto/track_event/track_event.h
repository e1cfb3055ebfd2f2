/* track_event.h: the module that reads track events and their descriptors, and what its files
 * share.
 *
 * In the ordered step, descriptors.c notes each track, and events.c resolves each event's ids into
 * a record (record.h), with its args (args.h). Then, in time order, layout.c finds the owner and
 * the row of a track when it is first needed, owners.c names processes and threads, and rows.c
 * turns the records into slices, counters and flows. */
#pragma once

#include "core/import/proto/module.h"
#include "core/import/proto/track_event/schema.h"
#include "core/import/proto/track_event/stats.h"

typedef enum tsp_track_role {
  TSP_ROLE_SLICES,
  TSP_ROLE_COUNTER,
  TSP_ROLE_STATE,
  TSP_ROLE_THREAD,
  TSP_ROLE_PROCESS,
} tsp_track_role;

/* Which siblings share their lanes. The numbers show in a track's dimensions. */
typedef enum tsp_merging { TSP_MERGE_BY_NAME, TSP_MERGE_NEVER, TSP_MERGE_BY_KEY } tsp_merging;

/* What later descriptors of a track must repeat. It has no padding, so memcmp() compares it. */
typedef struct tsp_track_identity {
  uint64_t parent_uuid;
  int64_t pid, tid;
  int64_t multiplier;
  tsp_track_role role;
  tsp_merging merging;
  tsp_strid merge_key, category, builtin_type, y_axis_key;
  uint32_t incremental;
  uint32_t zero;
} tsp_track_identity;

/* A track as its descriptor gives it, and then as it is laid out. */
typedef struct tsp_event_track {
  uint64_t uuid;
  uint32_t index;
  bool described; /* Or else events only mention it so far. */
  bool separate;  /* From its thread's own track. */
  bool has_rank, ranks_processes, ranks_threads;
  uint8_t child_ordering;
  int32_t rank;
  tsp_strid name, description, unit;
  tsp_track_identity identity;
  uint32_t writer_pid; /* As the tracing service saw it, outside any pid namespace; or 0. */

  bool has_owner, placed, has_first_packet;
  bool thread_row_is_known; /* It is a thread's own track, and placed. */
  struct tsp_event_track *parent;
  tsp_row utid, upid; /* At most one of them is a row. */
  tsp_row row;        /* TSP_NO_ROW if it shares the lanes of `group`. */
  tsp_row group, parent_row;
} tsp_event_track;

/* A sequence between two clearings or losses of its state, and the thread that it last named. */
typedef struct tsp_event_writer {
  const tsp_sequence *sequence;
  bool has_thread;
  int64_t pid, tid;
} tsp_event_writer;

typedef TSP_ARRAY(tsp_event_track *) tsp_event_tracks;

/* What track events keep for each sequence. */
typedef struct tsp_event_sequence {
  uint64_t changes, epoch; /* As the sequence's were when the rest was brought up to date. */
  uint32_t writer;
  tsp_event_track *default_track;     /* NULL if there is none. */
  tsp_event_tracks extra_counters[2]; /* The default ones: of integers, and of reals. */
  bool has_references;                /* For the three legacy values that events add to. */
  int64_t ts, thread_ts, instructions;
  tsp_map sums; /* From an incremental counter's track to the bits of its value. */
} tsp_event_sequence;

/* The tables that give names for hashes, or in the last two for obfuscated names. */
typedef enum tsp_translation {
  TSP_HISTOGRAMS = 1,
  TSP_USER_ACTIONS,
  TSP_MARK_SITES,
  TSP_MARKS,
  TSP_STUDIES,
  TSP_SLICE_NAMES,
  TSP_TRACK_NAMES,
} tsp_translation;

typedef struct tsp_track_events {
  tsp_memory *memory;
  tsp_trackers *trackers;
  tsp_event_kind event_kind, track_kind, process_kind, thread_kind;
  tsp_event_tracks tracks; /* The first is the default track, of uuid 0. */
  tsp_map tracks_by_uuid;
  TSP_ARRAY(tsp_event_writer) writers;
  tsp_map described_owners; /* The utids and upids that a track has claimed. */

  tsp_event_schema schema;
  tsp_map references;   /* The typed fields whose numbers stand for something, by flat key. */
  tsp_map translations; /* From a table and a hash or string id to a string id. */
  struct tsp_inflated_set *inflated_set;

  /* Room that is used again for each event. */
  tsp_buffer text, lists, late;
  int64_t late_ts;
  tsp_map array_sizes;    /* From a key to the event's serial number and the size so far. */
  tsp_map repeated_sizes; /* The same for a field and a depth, with a message's serial number. */
  uint32_t serial, message_serial;
  tsp_map json_flatteners; /* By the address of a thread's arg writer. */

  tsp_arg_name debug, passthrough_utid, source_id;
  tsp_strid thread_time, instruction_count;
} tsp_track_events;

/* A thread id that is unique only in its sandbox is made unique by its process's. */
static inline int64_t tsp_sandboxed_tid(int64_t pid, int64_t tid) {
  return (int64_t)((uint64_t)pid << 32) | tid;
}

/* Times come from the trace, so they saturate. */
static inline int64_t tsp_us_to_ns(int64_t us) {
  int64_t ns = 0;
  return __builtin_mul_overflow(us, 1000, &ns) ? (us < 0 ? -INT64_MAX : INT64_MAX) : ns;
}

/* Adds to the list of categories in `self->text`. */
static inline void tsp_join_category(tsp_track_events *self, tsp_str name) {
  if (self->text.size) tsp_buffer_byte(&self->text, ',');
  tsp_buffer_append(&self->text, name);
}

/* What a track of a process is called, if the trace has a table of obfuscated names. */
static inline tsp_strid tsp_process_track_name(const tsp_track_events *self, tsp_strid name) {
  tsp_strid translated = (tsp_strid)tsp_map_get(&self->translations, TSP_TRACK_NAMES, name);
  return translated ? translated : name;
}

/* Finds a track, or adds one that is not described yet. */
tsp_event_track *tsp_event_track_of(tsp_track_events *self, uint64_t uuid);

void tsp_event_sequence_update(tsp_track_events *self, tsp_sequence *sequence);
static inline tsp_event_sequence *tsp_event_sequence_of(tsp_track_events *self,
                                                        tsp_sequence *sequence) {
  if (TSP_UNLIKELY(!sequence->track_events || sequence->track_events->changes != sequence->changes))
    tsp_event_sequence_update(self, sequence);
  return sequence->track_events;
}

/* The readers of packets. */
void tsp_read_track_event(void *module, const tsp_packet *packet);
void tsp_read_track_descriptor(void *module, const tsp_packet *packet);
void tsp_read_thread_descriptor(void *module, const tsp_packet *packet);
void tsp_read_process_descriptor(void *module, const tsp_packet *packet);
void tsp_read_extension_descriptor(void *module, const tsp_packet *packet);
void tsp_read_translation_table(void *module, const tsp_packet *packet);

/* The handlers of the events that they add. */
tsp_event_handler tsp_handle_track_event, tsp_handle_track_descriptor, tsp_handle_thread_descriptor,
    tsp_handle_process_descriptor;
