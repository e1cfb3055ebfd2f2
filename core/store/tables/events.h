/* events.h: tables of what happened on tracks. See schema.h for the form. */
#pragma once

#define TSP_SPAN_COLUMNS(X, T)                                                  \
  X(T, ts, INTEGER, STORED, "Start, in nanoseconds")                            \
  X(T, dur, INTEGER, STORED, "Duration; 0 for an instant, -1 if it never ends") \
  X(T, track_id, INTEGER, STORED, "The track that it lies on")                  \
  X(T, category, STRING, STORED, "Category")                                    \
  X(T, name, STRING, STORED, "Name")                                            \
  X(T, depth, INTEGER, STORED, "Nesting depth, from 0")                         \
  X(T, parent_id, INTEGER, STORED, "The slice that encloses it")                \
  X(T, arg_set_id, INTEGER, STORED, "Its arguments, in args")

#define TSP_SLICE_COLUMNS(X, T)                                                                  \
  X(T, id, INTEGER, ROW, "Row id")                                                               \
  TSP_SPAN_COLUMNS(X, T)                                                                         \
  X(T, thread_ts, INTEGER, STORED, "The thread's CPU time at the start")                         \
  X(T, thread_dur, INTEGER, STORED, "CPU time that the thread used")                             \
  X(T, thread_instruction_count, INTEGER, STORED, "The thread's instruction count at the start") \
  X(T, thread_instruction_delta, INTEGER, STORED, "Instructions that the thread ran")            \
  X(T, cat, STRING, COPY(T, category), "Older name of category")                                 \
  X(T, slice_id, INTEGER, ROW, "Older name of id")

#define TSP_FLOW_COLUMNS(X, T)                                           \
  X(T, id, INTEGER, ROW, "Row id")                                       \
  X(T, slice_out, INTEGER, STORED, "The slice that it leaves")           \
  X(T, slice_in, INTEGER, STORED, "The slice that it reaches")           \
  X(T, trace_id, INTEGER, STORED, "The id that the trace gave the flow") \
  X(T, arg_set_id, INTEGER, STORED, "Its arguments, in args")

#define TSP_COUNTER_COLUMNS(X, T)                                  \
  X(T, id, INTEGER, ROW, "Row id")                                 \
  X(T, ts, INTEGER, STORED, "Sample time, in nanoseconds")         \
  X(T, track_id, INTEGER, STORED, "The counter_track sampled")     \
  X(T, value, REAL, STORED, "Holds until the track's next sample") \
  X(T, arg_set_id, INTEGER, STORED, "Its arguments, in args")

#define TSP_EVENT_TABLES(X)                                            \
  X(slice, TSP_SLICE_COLUMNS, "Named spans of time, nested on tracks") \
  X(flow, TSP_FLOW_COLUMNS, "Causal links between slices")             \
  X(counter, TSP_COUNTER_COLUMNS, "Values over time")
