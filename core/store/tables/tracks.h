/* tracks.h: tables of tracks, which share one id space. See schema.h for the form. */
#pragma once

#define TSP_TRACK_COLUMNS(X, T)                                                          \
  X(T, id, INTEGER, ROW, "Row id")                                                       \
  X(T, name, STRING, STORED, "Name")                                                     \
  X(T, type, STRING, STORED, "The kind of data on the track")                            \
  X(T, dimension_arg_set_id, INTEGER, STORED,                                            \
    "What tells it from other tracks of its type, in args")                              \
  X(T, parent_id, INTEGER, STORED, "The track that groups it")                           \
  X(T, source_arg_set_id, INTEGER, STORED, "Details from the trace, in args")            \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace") \
  X(T, track_group_id, INTEGER, STORED, "Shared by the lanes of one logical track")

#define TSP_OWNED_TRACK_COLUMNS(X, T)                                         \
  X(T, id, INTEGER, STORED, "The id in track")                                \
  X(T, name, STRING, STORED, "Name")                                          \
  X(T, type, STRING, STORED, "The kind of data on the track")                 \
  X(T, parent_id, INTEGER, STORED, "The track that groups it")                \
  X(T, source_arg_set_id, INTEGER, STORED, "Details from the trace, in args") \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace")

#define TSP_THREAD_TRACK_COLUMNS(X, T) \
  TSP_OWNED_TRACK_COLUMNS(X, T)        \
  X(T, utid, INTEGER, STORED, "The thread")

#define TSP_PROCESS_TRACK_COLUMNS(X, T) \
  TSP_OWNED_TRACK_COLUMNS(X, T)         \
  X(T, upid, INTEGER, STORED, "The process")

#define TSP_CPU_TRACK_COLUMNS(X, T) \
  TSP_OWNED_TRACK_COLUMNS(X, T)     \
  X(T, cpu, INTEGER, STORED, "The CPU")

/* Its first enumerator is renamed, since TSP_COL_counter_track_id is the track_id of `counter`. */
#define TSP_COUNTER_TRACK_COLUMNS(X, T)                                                  \
  X(T##_own, id, INTEGER, STORED, "The id in track")                                     \
  X(T, name, STRING, STORED, "Name")                                                     \
  X(T, parent_id, INTEGER, STORED, "The track that groups it")                           \
  X(T, type, STRING, STORED, "The kind of data on the track")                            \
  X(T, dimension_arg_set_id, INTEGER, STORED,                                            \
    "What tells it from other tracks of its type, in args")                              \
  X(T, source_arg_set_id, INTEGER, STORED, "Details from the trace, in args")            \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace") \
  X(T, unit, STRING, STORED, "Unit of the values")                                       \
  X(T, description, STRING, STORED, "What is counted")

#define TSP_OWNED_COUNTER_TRACK_COLUMNS(X, T)      \
  TSP_OWNED_TRACK_COLUMNS(X, T)                    \
  X(T, unit, STRING, STORED, "Unit of the values") \
  X(T, description, STRING, STORED, "What is counted")

#define TSP_THREAD_COUNTER_TRACK_COLUMNS(X, T) \
  TSP_OWNED_COUNTER_TRACK_COLUMNS(X, T)        \
  X(T, utid, INTEGER, STORED, "The thread")

#define TSP_PROCESS_COUNTER_TRACK_COLUMNS(X, T) \
  TSP_OWNED_COUNTER_TRACK_COLUMNS(X, T)         \
  X(T, upid, INTEGER, STORED, "The process")

#define TSP_CPU_COUNTER_TRACK_COLUMNS(X, T) \
  TSP_OWNED_COUNTER_TRACK_COLUMNS(X, T)     \
  X(T, cpu, INTEGER, STORED, "The CPU")

#define TSP_GPU_COUNTER_TRACK_COLUMNS(X, T)                      \
  TSP_OWNED_COUNTER_TRACK_COLUMNS(X, T)                          \
  X(T, ugpu, INTEGER, STORED, "The GPU, unique across machines") \
  X(T, gpu_id, INTEGER, STORED, "The GPU, as the trace numbers it")

#define TSP_PERF_COUNTER_TRACK_COLUMNS(X, T)                 \
  TSP_OWNED_COUNTER_TRACK_COLUMNS(X, T)                      \
  X(T, perf_session_id, INTEGER, STORED, "The perf_session") \
  X(T, cpu, INTEGER, STORED, "The CPU counted")              \
  X(T, is_timebase, INTEGER, STORED, "1 if this event triggers the samples")

#define TSP_TRACK_TABLES(X)                                                                  \
  X(track, TSP_TRACK_COLUMNS, "Every timeline that slices or counters lie on")               \
  X(thread_track, TSP_THREAD_TRACK_COLUMNS, "Slice tracks of a thread")                      \
  X(process_track, TSP_PROCESS_TRACK_COLUMNS, "Slice tracks of a process")                   \
  X(cpu_track, TSP_CPU_TRACK_COLUMNS, "Slice tracks of a CPU")                               \
  X(counter_track, TSP_COUNTER_TRACK_COLUMNS, "Every counter track")                         \
  X(thread_counter_track, TSP_THREAD_COUNTER_TRACK_COLUMNS, "Counter tracks of a thread")    \
  X(process_counter_track, TSP_PROCESS_COUNTER_TRACK_COLUMNS, "Counter tracks of a process") \
  X(cpu_counter_track, TSP_CPU_COUNTER_TRACK_COLUMNS, "Counter tracks of a CPU")             \
  X(gpu_counter_track, TSP_GPU_COUNTER_TRACK_COLUMNS, "Counter tracks of a GPU")             \
  X(perf_counter_track, TSP_PERF_COUNTER_TRACK_COLUMNS, "Counter tracks of perf events")
