/* system.h: tables of processes, threads, CPUs and the kernel. See schema.h for the form. */
#pragma once

#define TSP_PROCESS_COLUMNS(X, T)                                           \
  X(T, upid, INTEGER, ROW, "Unique even when the system reuses a pid")      \
  X(T, id, INTEGER, ROW, "Same as upid")                                    \
  X(T, pid, INTEGER, STORED, "The system's process id")                     \
  X(T, name, STRING, STORED, "Name")                                        \
  X(T, start_ts, INTEGER, STORED, "When it started, if the trace saw that") \
  X(T, end_ts, INTEGER, STORED, "When it ended, if the trace saw that")     \
  X(T, parent_upid, INTEGER, STORED, "The process that started it")         \
  X(T, uid, INTEGER, STORED, "User id")                                     \
  X(T, android_appid, INTEGER, STORED, "Android's app part of the uid")     \
  X(T, android_user_id, INTEGER, STORED, "Android's user part of the uid")  \
  X(T, cmdline, STRING, STORED, "Command line")                             \
  X(T, arg_set_id, INTEGER, STORED, "Its arguments, in args")               \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace")

#define TSP_THREAD_COLUMNS(X, T)                                                         \
  X(T, utid, INTEGER, ROW, "Unique even when the system reuses a tid")                   \
  X(T, id, INTEGER, ROW, "Same as utid")                                                 \
  X(T, tid, INTEGER, STORED, "The system's thread id")                                   \
  X(T, name, STRING, STORED, "Name")                                                     \
  X(T, start_ts, INTEGER, STORED, "When it started, if the trace saw that")              \
  X(T, end_ts, INTEGER, STORED, "When it ended, if the trace saw that")                  \
  X(T, upid, INTEGER, STORED, "Its process")                                             \
  X(T, is_main_thread, INTEGER, STORED, "1 for the first thread of its process")         \
  X(T, is_idle, INTEGER, STORED, "1 for the idle task")                                  \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace") \
  X(T, arg_set_id, INTEGER, STORED, "Its arguments, in args")

#define TSP_CPU_COLUMNS(X, T)                                                            \
  X(T, id, INTEGER, COPY(T, cpu), "Same as ucpu")                                        \
  X(T, ucpu, INTEGER, COPY(T, cpu), "Unique across machines")                            \
  X(T, cpu, INTEGER, STORED, "The system's number for it")                               \
  X(T, cluster_id, INTEGER, STORED, "Its group of like CPUs")                            \
  X(T, processor, STRING, STORED, "Model name")                                          \
  X(T, machine_id, INTEGER, STORED, "The machine; 0 is the one that recorded the trace") \
  X(T, capacity, INTEGER, STORED, "Relative speed; 1024 is the fastest")                 \
  X(T, arg_set_id, INTEGER, STORED, "Its arguments, in args")

#define TSP_CPU_AVAILABLE_FREQUENCIES_COLUMNS(X, T) \
  X(T, id, INTEGER, ROW, "Row id")                  \
  X(T, cpu, INTEGER, STORED, "The CPU")             \
  X(T, freq, INTEGER, STORED, "Frequency, in kHz")  \
  X(T, ucpu, INTEGER, COPY(T, cpu), "The row in cpu")

#define TSP_FILEDESCRIPTOR_COLUMNS(X, T)                              \
  X(T, id, INTEGER, ROW, "Row id")                                    \
  X(T, ufd, INTEGER, ROW, "Same as id")                               \
  X(T, fd, INTEGER, STORED, "The descriptor's number in its process") \
  X(T, ts, INTEGER, STORED, "When it was seen open, in nanoseconds")  \
  X(T, upid, INTEGER, STORED, "The process")                          \
  X(T, path, STRING, STORED, "The file")

#define TSP_SCHED_COLUMNS(X, T)                                              \
  X(T, id, INTEGER, ROW, "Row id")                                           \
  X(T, ts, INTEGER, STORED, "Start, in nanoseconds")                         \
  X(T, dur, INTEGER, STORED, "Duration; -1 if it never ends")                \
  X(T, cpu, INTEGER, STORED, "The CPU")                                      \
  X(T, utid, INTEGER, STORED, "The thread")                                  \
  X(T, end_state, STRING, STORED, "The thread's state when it left the CPU") \
  X(T, priority, INTEGER, STORED, "Kernel priority")                         \
  X(T, ucpu, INTEGER, COPY(T, cpu), "The row in cpu")                        \
  X(T, ts_end, INTEGER, SUM(T, ts, dur), "ts + dur")

#define TSP_THREAD_STATE_COLUMNS(X, T)                                               \
  X(T, id, INTEGER, ROW, "Row id")                                                   \
  X(T, ts, INTEGER, STORED, "Start, in nanoseconds")                                 \
  X(T, dur, INTEGER, STORED, "Duration; -1 if it never ends")                        \
  X(T, cpu, INTEGER, STORED, "The CPU, while Running")                               \
  X(T, utid, INTEGER, STORED, "The thread")                                          \
  X(T, state, STRING, STORED, "Running, or the kernel's letters such as R, S and D") \
  X(T, io_wait, INTEGER, STORED, "1 if it was waiting for IO")                       \
  X(T, blocked_function, STRING, STORED, "The kernel function that it slept in")     \
  X(T, waker_utid, INTEGER, STORED, "The thread that woke it")                       \
  X(T, waker_id, INTEGER, STORED, "That thread's state at the time")                 \
  X(T, irq_context, INTEGER, STORED, "1 if an interrupt woke it")                    \
  X(T, ucpu, INTEGER, COPY(T, cpu), "The row in cpu")

#define TSP_FTRACE_EVENT_COLUMNS(X, T)                                               \
  X(T, id, INTEGER, ROW, "Row id")                                                   \
  X(T, ts, INTEGER, STORED, "Time, in nanoseconds")                                  \
  X(T, name, STRING, STORED, "Event name")                                           \
  X(T, cpu, INTEGER, STORED, "The CPU")                                              \
  X(T, utid, INTEGER, STORED, "The thread that was running")                         \
  X(T, arg_set_id, INTEGER, STORED, "Its fields, in args")                           \
  X(T, common_flags, INTEGER, STORED, "The kernel's interrupt and preemption flags") \
  X(T, ucpu, INTEGER, COPY(T, cpu), "The row in cpu")

#define TSP_SYSTEM_TABLES(X)                                                             \
  X(process, TSP_PROCESS_COLUMNS, "Processes; row 0 is the idle task")                   \
  X(thread, TSP_THREAD_COLUMNS, "Threads; row 0 is the idle task")                       \
  X(cpu, TSP_CPU_COLUMNS, "The CPUs that the trace mentions")                            \
  X(cpu_available_frequencies, TSP_CPU_AVAILABLE_FREQUENCIES_COLUMNS,                    \
    "The frequencies that each CPU can run at")                                          \
  X(filedescriptor, TSP_FILEDESCRIPTOR_COLUMNS, "Files that processes had open")         \
  X(sched, TSP_SCHED_COLUMNS, "Which thread ran on which CPU")                           \
  X(thread_state, TSP_THREAD_STATE_COLUMNS, "What each thread was doing or waiting for") \
  X(ftrace_event, TSP_FTRACE_EVENT_COLUMNS, "Kernel events as they were recorded")
