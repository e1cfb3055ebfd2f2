/* io.h: tables of the work of disks and files. See schema.h for the form. */
#pragma once

#define TSP_BLOCK_REQUEST_COLUMNS(X, T)                                                       \
  X(T, id, INTEGER, ROW, "Row id")                                                            \
  X(T, ts, INTEGER, STORED, "When it was issued to the device, in nanoseconds")               \
  X(T, dur, INTEGER, STORED, "Service time, from issue to completion; -1 if it never ends")   \
  X(T, queue_dur, INTEGER, STORED, "Time in the queue before ts, if the trace saw it queued") \
  X(T, device, STRING, STORED, "The disk's name, or else major:minor")                        \
  X(T, dev, INTEGER, STORED, "The kernel's number for the disk")                              \
  X(T, operation, STRING, STORED, "read, write, discard, flush or other")                     \
  X(T, sector, INTEGER, STORED, "Where it starts, in units of 512 bytes")                     \
  X(T, size, INTEGER, STORED, "Size, in bytes")                                               \
  X(T, utid, INTEGER, STORED, "The thread that queued it, or else issued it")                 \
  X(T, error, INTEGER, STORED, "0 if it succeeded")

#define TSP_FILE_OPERATION_COLUMNS(X, T)                                      \
  X(T, id, INTEGER, ROW, "Row id")                                            \
  X(T, ts, INTEGER, STORED, "Start, in nanoseconds")                          \
  X(T, dur, INTEGER, STORED, "Duration; -1 if its return was not seen")       \
  X(T, utid, INTEGER, STORED, "The thread")                                   \
  X(T, operation, STRING, STORED, "Its kind, such as open, read or sync")     \
  X(T, syscall, STRING, STORED, "The system call, such as openat or pread64") \
  X(T, fd, INTEGER, STORED, "The descriptor that it used or opened")          \
  X(T, path, STRING, STORED, "The file, if that is known")                    \
  X(T, size, INTEGER, STORED, "Bytes that were read, written or copied")      \
  X(T, ret, INTEGER, STORED, "The return value; a negative one is an errno")  \
  X(T, slice_id, INTEGER, STORED, "The call's slice, which has its arguments")

#define TSP_IO_TABLES(X)                                                   \
  X(block_request, TSP_BLOCK_REQUEST_COLUMNS, "Requests to block devices") \
  X(file_operation, TSP_FILE_OPERATION_COLUMNS, "System calls on files and descriptors")
