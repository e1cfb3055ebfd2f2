/* profiles.h: tables of call stacks and the samples that have them. See schema.h for the form. */
#pragma once

#define TSP_PERF_SAMPLE_COLUMNS(X, T)                                       \
  X(T, id, INTEGER, ROW, "Row id")                                          \
  X(T, ts, INTEGER, STORED, "Time, in nanoseconds")                         \
  X(T, utid, INTEGER, STORED, "The thread")                                 \
  X(T, cpu, INTEGER, STORED, "The CPU")                                     \
  X(T, cpu_mode, STRING, STORED, "user, kernel or another privilege level") \
  X(T, callsite_id, INTEGER, STORED, "The leaf of its stack")               \
  X(T, unwind_error, STRING, STORED, "Why the stack is incomplete")         \
  X(T, perf_session_id, INTEGER, STORED, "The perf_session")

#define TSP_PERF_BRANCH_COLUMNS(X, T)                                                  \
  X(T, id, INTEGER, ROW, "Row id")                                                     \
  X(T, perf_sample_id, INTEGER, STORED, "The perf_sample")                             \
  X(T, age, INTEGER, STORED, "0 for the sample's newest branch, 1 for the one before") \
  X(T, from_frame_id, INTEGER, STORED, "The stack_profile_frame of the branch")        \
  X(T, to_frame_id, INTEGER, STORED, "The stack_profile_frame of its target")          \
  X(T, mispredicted, INTEGER, STORED, "1 if the processor guessed wrong, if it tells") \
  X(T, cycles, INTEGER, STORED, "Cycles since the branch before, if it tells")

#define TSP_PERF_SESSION_COLUMNS(X, T)              \
  X(T, id, INTEGER, ROW, "Row id")                  \
  X(T, perf_session_id, INTEGER, ROW, "Same as id") \
  X(T, cmdline, STRING, STORED, "The command that recorded it")

#define TSP_CPU_PROFILE_STACK_SAMPLE_COLUMNS(X, T)            \
  X(T, id, INTEGER, ROW, "Row id")                            \
  X(T, ts, INTEGER, STORED, "Time, in nanoseconds")           \
  X(T, callsite_id, INTEGER, STORED, "The leaf of its stack") \
  X(T, utid, INTEGER, STORED, "The thread")                   \
  X(T, process_priority, INTEGER, STORED, "Priority of its process")

#define TSP_STACK_PROFILE_CALLSITE_COLUMNS(X, T)         \
  X(T, id, INTEGER, ROW, "Row id")                       \
  X(T, depth, INTEGER, STORED, "Distance from the root") \
  X(T, parent_id, INTEGER, STORED, "The caller")         \
  X(T, frame_id, INTEGER, STORED, "The stack_profile_frame")

#define TSP_STACK_PROFILE_FRAME_COLUMNS(X, T)                              \
  X(T, id, INTEGER, ROW, "Row id")                                         \
  X(T, name, STRING, STORED, "Function name")                              \
  X(T, mapping, INTEGER, STORED, "The stack_profile_mapping")              \
  X(T, rel_pc, INTEGER, STORED, "Address within the mapping")              \
  X(T, symbol_set_id, INTEGER, STORED, "Its rows in stack_profile_symbol") \
  X(T, deobfuscated_name, STRING, STORED, "The name before obfuscation")   \
  X(T, type, STRING, STORED, "The kind of code")

#define TSP_STACK_PROFILE_MAPPING_COLUMNS(X, T)                        \
  X(T, id, INTEGER, ROW, "Row id")                                     \
  X(T, build_id, STRING, STORED, "Build id, in hex")                   \
  X(T, exact_offset, INTEGER, STORED, "File offset of the mapping")    \
  X(T, start_offset, INTEGER, STORED, "File offset of the ELF header") \
  X(T, start, INTEGER, STORED, "First address")                        \
  X(T, end, INTEGER, STORED, "One past the last address")              \
  X(T, load_bias, INTEGER, STORED, "Virtual address less file offset") \
  X(T, name, STRING, STORED, "Path")

#define TSP_STACK_PROFILE_SYMBOL_COLUMNS(X, T)                               \
  X(T, id, INTEGER, ROW, "Row id")                                           \
  X(T, symbol_set_id, INTEGER, STORED, "Shared by the symbols of one frame") \
  X(T, name, STRING, STORED, "Function name")                                \
  X(T, source_file, STRING, STORED, "Source file")                           \
  X(T, line_number, INTEGER, STORED, "Source line")                          \
  X(T, inlined, INTEGER, STORED, "1 if it was inlined into the next")

#define TSP_HEAP_PROFILE_ALLOCATION_COLUMNS(X, T)                   \
  X(T, id, INTEGER, ROW, "Row id")                                  \
  X(T, ts, INTEGER, STORED, "Time, in nanoseconds")                 \
  X(T, upid, INTEGER, STORED, "The process")                        \
  X(T, heap_name, STRING, STORED, "The allocator")                  \
  X(T, callsite_id, INTEGER, STORED, "The leaf of its stack")       \
  X(T, count, INTEGER, STORED, "Allocations, or frees if negative") \
  X(T, size, INTEGER, STORED, "Bytes, negative for frees")

#define TSP_PROFILE_SAMPLE_COLUMNS(X, T)                                                        \
  X(T, id, INTEGER, ROW, "Row id")                                                              \
  X(T, ts, INTEGER, STORED, "Time, in nanoseconds; NULL in a profile that has only totals")     \
  X(T, utid, INTEGER, STORED, "The thread, if known")                                           \
  X(T, cpu, INTEGER, STORED, "The CPU, if known")                                               \
  X(T, callsite_id, INTEGER, STORED, "The leaf of its stack")                                   \
  X(T, event, STRING, STORED, "What was sampled, such as cycles or alloc_space")                \
  X(T, weight, INTEGER, STORED, "How much of the event it stands for: its period or its value") \
  X(T, unit, STRING, STORED, "Unit of the weight, such as count, nanoseconds or bytes")         \
  X(T, source, STRING, STORED, "The format that it came in")

#define TSP_AGGREGATE_PROFILE_COLUMNS(X, T)                         \
  X(T, id, INTEGER, ROW, "Row id")                                  \
  X(T, scope, STRING, STORED, "Where it came from")                 \
  X(T, name, STRING, STORED, "Name")                                \
  X(T, sample_type_type, STRING, STORED, "What its values measure") \
  X(T, sample_type_unit, STRING, STORED, "Their unit")

#define TSP_AGGREGATE_SAMPLE_COLUMNS(X, T)                             \
  X(T, id, INTEGER, ROW, "Row id")                                     \
  X(T, aggregate_profile_id, INTEGER, STORED, "The aggregate_profile") \
  X(T, callsite_id, INTEGER, STORED, "The leaf of its stack")          \
  X(T, value, REAL, STORED, "The total for that stack")

#define TSP_PROFILE_TABLES(X)                                                                     \
  X(profile_sample, TSP_PROFILE_SAMPLE_COLUMNS,                                                   \
    "The stack samples of every format, with event and weight")                                   \
  X(aggregate_profile, TSP_AGGREGATE_PROFILE_COLUMNS, "Profiles that have totals but no times")   \
  X(aggregate_sample, TSP_AGGREGATE_SAMPLE_COLUMNS, "The stacks of such profiles")                \
  X(perf_sample, TSP_PERF_SAMPLE_COLUMNS, "Samples of perf events")                               \
  X(perf_branch, TSP_PERF_BRANCH_COLUMNS, "The branches that led to samples of `perf record -b`") \
  X(perf_session, TSP_PERF_SESSION_COLUMNS, "Recordings of perf events")                          \
  X(cpu_profile_stack_sample, TSP_CPU_PROFILE_STACK_SAMPLE_COLUMNS, "Samples from CPU profilers") \
  X(stack_profile_callsite, TSP_STACK_PROFILE_CALLSITE_COLUMNS, "The tree of call stacks")        \
  X(stack_profile_frame, TSP_STACK_PROFILE_FRAME_COLUMNS, "Places in code")                       \
  X(stack_profile_mapping, TSP_STACK_PROFILE_MAPPING_COLUMNS, "Files mapped into memory")         \
  X(stack_profile_symbol, TSP_STACK_PROFILE_SYMBOL_COLUMNS,                                       \
    "Functions and source lines of frames, innermost first")                                      \
  X(heap_profile_allocation, TSP_HEAP_PROFILE_ALLOCATION_COLUMNS,                                 \
    "Native allocations and frees since the previous dump")
