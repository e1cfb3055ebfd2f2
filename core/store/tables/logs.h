/* logs.h: the table that every kind of log fills. See schema.h for the form. */
#pragma once

#define TSP_LOG_COLUMNS(X, T)                                                                     \
  X(T, id, INTEGER, ROW, "Row id")                                                                \
  X(T, ts, INTEGER, STORED, "Time, in nanoseconds")                                               \
  X(T, source, STRING, STORED, "dmesg, cloud-init, waagent or logcat")                            \
  X(T, level, STRING, STORED, "verbose, debug, info, notice, warning, error or fatal, if stated") \
  X(T, tag, STRING, STORED, "The part of the source that wrote it")                               \
  X(T, pid, INTEGER, STORED, "Process id, if stated")                                             \
  X(T, tid, INTEGER, STORED, "Thread id, if stated")                                              \
  X(T, msg, STRING, STORED, "Message, with its continuation lines")

#define TSP_LOG_TABLES(X) X(log, TSP_LOG_COLUMNS, "Entries of logs")
