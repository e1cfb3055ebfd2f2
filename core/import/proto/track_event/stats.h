/* stats.h: what the track-event module counts. */
#pragma once

#include "core/track/stats.h"

#define TSP_TRACK_EVENT_STATS(X)                                                                   \
  X(track_event_parser_errors, NOTICE, ANALYSIS,                                                   \
    "Track events, or args of them, that are invalid")                                             \
  X(track_event_tokenizer_errors, ERROR, ANALYSIS, "Track events or descriptors that are damaged") \
  X(track_event_not_imported, NOTICE, ANALYSIS,                                                    \
    "Track events of a type or phase that has no table")                                           \
  X(unknown_extension_fields, NOTICE, TRACE, "Fields of track events that have no descriptor")     \
  X(extension_descriptor_errors, ERROR, TRACE,                                                     \
    "Descriptors of extensions that are damaged or past a limit")                                  \
  X(extra_parsing_descriptors_error, ERROR, ANALYSIS,                                              \
    "Descriptors from the client that are damaged or past a limit")                                \
  X(translation_table_errors, ERROR, TRACE,                                                        \
    "Translation tables that are damaged or of an unknown kind")                                   \
  X(track_event_missing_sequence_id, ERROR, ANALYSIS, "Track events with no sequence")             \
  X(track_event_missing_timestamp, ERROR, ANALYSIS, "Track events with no timestamp")              \
  X(track_event_invalid_timestamp, ERROR, ANALYSIS, "Track events with a negative timestamp")      \
  X(track_event_skipped_timestamp_delta_without_valid_state, DATA_LOSS, ANALYSIS,                  \
    "Track events whose time counts from a lost one")                                              \
  X(track_event_skipped_thread_time_delta_without_valid_state, DATA_LOSS, ANALYSIS,                \
    "Track events whose thread time counts from a lost one")                                       \
  X(track_event_skipped_thread_instruction_delta_without_valid_state, DATA_LOSS, ANALYSIS,         \
    "Track events whose instructions count from a lost one")                                       \
  X(track_event_counter_missing_track_uuid, ERROR, ANALYSIS, "Counter events with no track")       \
  X(track_event_counter_missing_value, ERROR, ANALYSIS, "Counter events with no value")            \
  X(track_event_counter_invalid_track_uuid, ERROR, ANALYSIS,                                       \
    "Counter events on a track not described as a counter")                                        \
  X(track_event_extra_counter_missing_track_uuids, ERROR, ANALYSIS,                                \
    "Track events whose extra counters have no tracks")                                            \
  X(track_event_extra_counter_track_uuid_mismatch, ERROR, ANALYSIS,                                \
    "Track events with more extra counters than tracks")                                           \
  X(track_event_extra_counter_exceeds_max, ERROR, ANALYSIS,                                        \
    "Track events with over 8 extra counters")                                                     \
  X(track_event_extra_counter_invalid_track, ERROR, ANALYSIS,                                      \
    "Track events whose extra counter is not on a counter track")                                  \
  X(track_event_track_hierarchy_loop, ERROR, ANALYSIS, "Uses of a track that is its own ancestor") \
  X(track_event_track_hierarchy_too_deep, ERROR, ANALYSIS, "Uses of a track nested 100 deep")      \
  X(track_hierarchy_missing_uuid, DATA_LOSS, ANALYSIS,                                             \
    "Uses of a track whose ancestor is unknown")                                                   \
  X(track_descriptor_missing_uuid, ERROR, ANALYSIS, "Track descriptors with no uuid")              \
  X(track_descriptor_thread_missing_pid_tid, ERROR, ANALYSIS, "Thread tracks with no pid or tid")  \
  X(track_descriptor_process_missing_pid, ERROR, ANALYSIS, "Process tracks with no pid")           \
  X(track_descriptor_invalid_child_ordering, ERROR, ANALYSIS,                                      \
    "Track descriptors with an unknown ordering")                                                  \
  X(track_descriptor_default_track_with_parent, ERROR, ANALYSIS,                                   \
    "Track descriptors that give the default track a parent")                                      \
  X(track_descriptor_conflicting_reservation, ERROR, ANALYSIS,                                     \
    "Track descriptors that contradict an earlier one")                                            \
  X(thread_descriptor_missing_sequence_id, ERROR, ANALYSIS, "Thread descriptors with no sequence") \
  X(thread_descriptor_skipped_incremental_state_invalid, DATA_LOSS, ANALYSIS,                      \
    "Thread descriptors skipped because their sequence had lost packets")
TSP_TRACK_EVENT_STATS(TSP_DECLARE_STAT)
