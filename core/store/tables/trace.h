/* trace.h: tables about the trace itself. See schema.h for the form. */
#pragma once

#define TSP_TRACE_BOUNDS_COLUMNS(X, T)               \
  X(T, start_ts, INTEGER, STORED, "The first event") \
  X(T, end_ts, INTEGER, STORED, "The end of the last event")

#define TSP_METADATA_COLUMNS(X, T)                                                       \
  X(T, id, INTEGER, ROW, "Row id")                                                       \
  X(T, name, STRING, STORED, "Name")                                                     \
  X(T, key_type, STRING, STORED, "single, or multi if the name may repeat")              \
  X(T, int_value, INTEGER, STORED, "The value, if a number")                             \
  X(T, str_value, STRING, STORED, "The value, if text")                                  \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace") \
  X(T, trace_id, INTEGER, STORED, "The input; 0 is the first")

#define TSP_STATS_COLUMNS(X, T)                                                          \
  X(T, id, INTEGER, ROW, "Row id")                                                       \
  X(T, name, STRING, STORED, "Name")                                                     \
  X(T, key, INTEGER, STORED, "A number for the name")                                    \
  X(T, idx, INTEGER, STORED, "The CPU, buffer or other part counted")                    \
  X(T, severity, STRING, STORED, "info, notice, data_loss or error")                     \
  X(T, source, STRING, STORED, "trace, or analysis if the import found it")              \
  X(T, value, INTEGER, STORED, "The count")                                              \
  X(T, description, STRING, STORED, "What is counted")                                   \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace") \
  X(T, trace_id, INTEGER, STORED, "The input; 0 is the first")

#define TSP_CLOCK_SNAPSHOT_COLUMNS(X, T)                                 \
  X(T, id, INTEGER, ROW, "Row id")                                       \
  X(T, ts, INTEGER, STORED, "Time, in nanoseconds")                      \
  X(T, clock_id, INTEGER, STORED, "The clock")                           \
  X(T, clock_name, STRING, STORED, "Its name, if built in")              \
  X(T, clock_value, INTEGER, STORED, "Its reading")                      \
  X(T, snapshot_id, INTEGER, STORED, "Shared by readings of one moment") \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace")

#define TSP_TRACE_INPUT_COLUMNS(X, T)                                                     \
  X(T, id, INTEGER, ROW, "Row id, and the hidden input_id of the rows that came from it") \
  X(T, name, STRING, STORED, "Its path, on through any archives")                         \
  X(T, format, STRING, STORED, "Its format, if known")                                    \
  X(T, size, INTEGER, STORED, "Bytes in its file")                                        \
  X(T, clock, STRING, STORED, "The clock of its own timestamps, if known")                \
  X(T, offset_ns, INTEGER, STORED, "What was added to them to give trace time")           \
  X(T, alignment, STRING, STORED, "How that offset was found")                            \
  X(T, assumption, STRING, STORED, "What had to be guessed to date it")                   \
  X(T, machine_id, INTEGER, STORED, "Shared by the inputs of one boot")                   \
  X(T, same_boot_by, STRING, STORED, "Why it is in the boot of another input")            \
  X(T, host, STRING, STORED, "The machine that it names")                                 \
  X(T, problem, STRING, STORED, "Why it was skipped")

#define TSP_TRACE_TABLES(X)                                                                        \
  X(trace_input, TSP_TRACE_INPUT_COLUMNS, "The files that were opened, and how they were aligned") \
  X(trace_bounds, TSP_TRACE_BOUNDS_COLUMNS, "One row: the time that the trace covers")             \
  X(metadata, TSP_METADATA_COLUMNS, "Facts about the recording")                                   \
  X(stats, TSP_STATS_COLUMNS, "Counts of import problems and of lost data")                        \
  X(clock_snapshot, TSP_CLOCK_SNAPSHOT_COLUMNS, "Readings of several clocks at one moment")
