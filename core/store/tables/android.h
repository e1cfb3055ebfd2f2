/* android.h: tables that only Android traces fill. See schema.h for the form. */
#pragma once

#define TSP_ANDROID_LOGS_COLUMNS(X, T)                                   \
  X(T, id, INTEGER, ROW, "Row id")                                       \
  X(T, ts, INTEGER, STORED, "Time, in nanoseconds")                      \
  X(T, utid, INTEGER, STORED, "The thread that wrote it")                \
  X(T, prio, INTEGER, STORED, "Priority, from 2 (verbose) to 7 (fatal)") \
  X(T, tag, STRING, STORED, "Tag")                                       \
  X(T, msg, STRING, STORED, "Message")

#define TSP_PACKAGE_LIST_COLUMNS(X, T)                                           \
  X(T, id, INTEGER, ROW, "Row id")                                               \
  X(T, package_name, STRING, STORED, "Name")                                     \
  X(T, uid, INTEGER, STORED, "User id")                                          \
  X(T, debuggable, INTEGER, STORED, "1 if it is debuggable")                     \
  X(T, profileable_from_shell, INTEGER, STORED, "1 if the shell may profile it") \
  X(T, version_code, INTEGER, STORED, "Version")

#define TSP_EXPECTED_FRAME_TIMELINE_SLICE_COLUMNS(X, T)           \
  X(T, id, INTEGER, STORED, "The id in slice")                    \
  TSP_SPAN_COLUMNS(X, T)                                          \
  X(T, display_frame_token, INTEGER, STORED, "The display frame") \
  X(T, surface_frame_token, INTEGER, STORED, "The app frame")     \
  X(T, upid, INTEGER, STORED, "The process")                      \
  X(T, layer_name, STRING, STORED, "The layer drawn")

#define TSP_ACTUAL_FRAME_TIMELINE_SLICE_COLUMNS(X, T)                                   \
  TSP_EXPECTED_FRAME_TIMELINE_SLICE_COLUMNS(X, T)                                       \
  X(T, present_type, STRING, STORED, "On time, late, early or dropped")                 \
  X(T, on_time_finish, INTEGER, STORED, "1 if the work met its deadline")               \
  X(T, gpu_composition, INTEGER, STORED, "1 if the GPU composed it")                    \
  X(T, jank_type, STRING, STORED, "Causes of jank")                                     \
  X(T, jank_severity_type, STRING, STORED, "How bad the jank was")                      \
  X(T, prediction_type, STRING, STORED, "Whether the expected times were valid")        \
  X(T, jank_tag, STRING, STORED, "Whose fault the jank was")                            \
  X(T, jank_tag_experimental, STRING, STORED, "The same, by the newer classification")  \
  X(T, jank_score, REAL, STORED, "Severity as a number")                                \
  X(T, latched_unsignaled_count, INTEGER, STORED, "Buffers latched before their fence") \
  X(T, addressable_unsignaled_latch_count, INTEGER, STORED,                             \
    "Those of them that could have been avoided")                                       \
  X(T, latched_fence_state, STRING, STORED, "State of the fence when latched")

#define TSP_GPU_COUNTER_GROUP_COLUMNS(X, T)                       \
  X(T, id, INTEGER, ROW, "Row id")                                \
  X(T, group_id, INTEGER, STORED, "The group; 0 is unclassified") \
  X(T, track_id, INTEGER, STORED, "The counter's track")          \
  X(T, name, STRING, STORED, "The group's name")                  \
  X(T, description, STRING, STORED, "What the group holds")

#define TSP_ANDROID_TABLES(X)                                                                \
  X(android_logs, TSP_ANDROID_LOGS_COLUMNS, "Entries of logcat")                             \
  X(gpu_counter_group, TSP_GPU_COUNTER_GROUP_COLUMNS, "The groups that GPU counters are in") \
  X(package_list, TSP_PACKAGE_LIST_COLUMNS, "Installed packages")                            \
  X(expected_frame_timeline_slice, TSP_EXPECTED_FRAME_TIMELINE_SLICE_COLUMNS,                \
    "When frames should have been drawn")                                                    \
  X(actual_frame_timeline_slice, TSP_ACTUAL_FRAME_TIMELINE_SLICE_COLUMNS,                    \
    "When frames were drawn, and their jank")
