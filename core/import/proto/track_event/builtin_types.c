/* builtin_types.c: starts a schema with the types of the fields that TrackEvent itself declares. */
#include <ctype.h>
#include <stdlib.h>

#include "core/base/take.h"
#include "core/import/proto/track_event/schema.h"

/* Fields are `name:type`, or `name[]:type` if repeated, numbered upwards from 1 or from a number
 * among them. One with no type has that of the field before. A leading dot means a nested type. */
static const struct {
  const char *name, *fields;
} messages[] = {
    {"TrackEvent",
     "24 cc_scheduler_state:ChromeCompositorSchedulerState chrome_user_event:ChromeUserEvent "
     "chrome_keyed_service:ChromeKeyedService chrome_legacy_ipc:ChromeLegacyIpc "
     "chrome_histogram_sample:ChromeHistogramSample chrome_latency_info:ChromeLatencyInfo 32 "
     "chrome_frame_reporter:ChromeFrameReporter source_location:SourceLocation "
     "source_location_iid:u64 chrome_message_pump:ChromeMessagePump 38 "
     "chrome_mojo_event_info:ChromeMojoEventInfo "
     "chrome_application_state_info:ChromeApplicationStateInfo "
     "chrome_renderer_scheduler_state:ChromeRendererSchedulerState "
     "chrome_window_handle_event_info:ChromeWindowHandleEventInfo 43 "
     "chrome_content_settings_event_info:ChromeContentSettingsEventInfo 49 "
     "chrome_active_processes:ChromeActiveProcesses screenshot:Screenshot"},
    {"ChromeCompositorSchedulerState",
     "state_machine:ChromeCompositorStateMachine observing_begin_frame_source:bool "
     "begin_impl_frame_deadline_task pending_begin_frame_task "
     "skipped_last_frame_missed_exceeded_deadline 7 "
     "inside_action:ChromeCompositorSchedulerAction deadline_mode:.BeginImplFrameDeadlineMode "
     "deadline_us:i64 deadline_scheduled_at_us now_us now_to_deadline_delta_us "
     "now_to_deadline_scheduled_at_delta_us begin_impl_frame_args:BeginImplFrameArgs "
     "begin_frame_observer_state:BeginFrameObserverState "
     "begin_frame_source_state:BeginFrameSourceState "
     "compositor_timing_history:CompositorTimingHistory"},
    {"ChromeUserEvent", "action:text action_hash:u64"},
    {"ChromeKeyedService", "name:text"},
    {"ChromeLegacyIpc", "message_class:.MessageClass message_line:u32"},
    {"ChromeHistogramSample", "name_hash:u64 name:text sample:i64 name_iid:u64"},
    {"ChromeLatencyInfo",
     "trace_id:i64 step:.Step frame_tree_node_id:i32 component_info[]:.ComponentInfo "
     "is_coalesced:bool gesture_scroll_id:i64 touch_id input_type:.InputType"},
    {"ChromeFrameReporter",
     "state:.State reason:.FrameDropReason frame_source:u64 frame_sequence "
     "affects_smoothness:bool scroll_state:.ScrollState has_main_animation:bool "
     "has_compositor_animation has_smooth_input_main has_missing_content layer_tree_host_id:u64 "
     "has_high_latency:bool frame_type:.FrameType high_latency_contribution_stage[]:text "
     "checkerboarded_needs_raster:bool checkerboarded_needs_record surface_frame_trace_id:i64 "
     "display_trace_id"},
    {"SourceLocation", "iid:u64 file_name:text function_name line_number:u32"},
    {"ChromeMessagePump", "sent_messages_in_queue:bool io_handler_location_iid:u64"},
    {"ChromeMojoEventInfo",
     "watcher_notify_interface_tag:text ipc_hash:u32 mojo_interface_tag:text "
     "mojo_interface_method_iid:u64 is_reply:bool payload_size:u64 data_num_bytes"},
    {"ChromeApplicationStateInfo", "application_state:.ChromeApplicationState"},
    {"ChromeRendererSchedulerState", "rail_mode:ChromeRAILMode is_backgrounded:bool is_hidden"},
    {"ChromeWindowHandleEventInfo", "dpi:u32 message_id hwnd_ptr:x64"},
    {"ChromeContentSettingsEventInfo", "number_of_exceptions:u32"},
    {"ChromeActiveProcesses", "pid[]:i32"},
    {"Screenshot", "jpg_image:bytes pam_image ppm_image"},
    {"ChromeCompositorStateMachine", "major_state:.MajorState minor_state:.MinorState"},
    {"BeginImplFrameArgs",
     "updated_at_us:i64 finished_at_us state:.State current_args:BeginFrameArgs last_args "
     "timestamps_in_us:.TimestampsInUs"},
    {"BeginFrameObserverState",
     "dropped_begin_frame_args:i64 last_begin_frame_args:BeginFrameArgs"},
    {"BeginFrameSourceState",
     "source_id:u32 paused:bool num_observers:u32 last_begin_frame_args:BeginFrameArgs"},
    {"CompositorTimingHistory",
     "begin_main_frame_queue_critical_estimate_delta_us:i64 "
     "begin_main_frame_queue_not_critical_estimate_delta_us "
     "begin_main_frame_start_to_ready_to_commit_estimate_delta_us "
     "commit_to_ready_to_activate_estimate_delta_us prepare_tiles_estimate_delta_us "
     "activate_estimate_delta_us draw_estimate_delta_us"},
    {"ChromeLatencyInfo.ComponentInfo",
     "component_type:ChromeLatencyInfo.LatencyComponentType time_us:u64"},
    {"ChromeCompositorStateMachine.MajorState",
     "next_action:ChromeCompositorSchedulerAction begin_impl_frame_state:.BeginImplFrameState "
     "begin_main_frame_state:.BeginMainFrameState "
     "layer_tree_frame_sink_state:.LayerTreeFrameSinkState "
     "forced_redraw_state:.ForcedRedrawOnTimeoutState"},
    {"ChromeCompositorStateMachine.MinorState",
     "commit_count:i32 current_frame_number last_frame_number_submit_performed "
     "last_frame_number_draw_performed last_frame_number_begin_main_frame_sent did_draw:bool "
     "did_send_begin_main_frame_for_current_frame did_notify_begin_main_frame_not_expected_until"
     " did_notify_begin_main_frame_not_expected_soon wants_begin_main_frame_not_expected "
     "did_commit_during_frame did_invalidate_layer_tree_frame_sink "
     "did_perform_impl_side_invalidaion did_prepare_tiles "
     "consecutive_checkerboard_animations:i32 pending_submit_frames "
     "submit_frames_with_current_layer_tree_frame_sink needs_redraw:bool needs_prepare_tiles "
     "needs_begin_main_frame needs_one_begin_impl_frame visible begin_frame_source_paused "
     "can_draw resourceless_draw has_pending_tree pending_tree_is_ready_for_activation "
     "active_tree_needs_first_draw active_tree_is_ready_to_draw "
     "did_create_and_initialize_first_layer_tree_frame_sink tree_priority:.TreePriority "
     "scroll_handler_state:.ScrollHandlerState "
     "critical_begin_main_frame_to_activate_is_fast:bool main_thread_missed_last_deadline 36 "
     "video_needs_begin_frames defer_begin_main_frame last_commit_had_no_updates "
     "did_draw_in_last_frame did_submit_in_last_frame needs_impl_side_invalidation "
     "current_pending_tree_is_impl_side previous_pending_tree_was_impl_side "
     "processing_animation_worklets_for_active_tree "
     "processing_animation_worklets_for_pending_tree processing_paint_worklets_for_pending_tree"},
    {"BeginFrameArgs",
     "type:.BeginFrameArgsType source_id:u64 sequence_number frame_time_us:i64 deadline_us "
     "interval_delta_us on_critical_path:bool animate_only source_location_iid:u64 "
     "source_location:SourceLocation 12 frames_throttled_since_last:i64"},
    {"BeginImplFrameArgs.TimestampsInUs",
     "interval_delta:i64 now_to_deadline_delta frame_time_to_now_delta "
     "frame_time_to_deadline_delta now frame_time deadline"},
};

/* Values count from 0. */
static const struct {
  const char *name, *prefix, *values;
} enums[] = {
    {"ChromeCompositorSchedulerAction", "CC_SCHEDULER_ACTION_",
     "UNSPECIFIED NONE SEND_BEGIN_MAIN_FRAME COMMIT ACTIVATE_SYNC_TREE DRAW_IF_POSSIBLE "
     "DRAW_FORCED DRAW_ABORT BEGIN_LAYER_TREE_FRAME_SINK_CREATION PREPARE_TILES "
     "INVALIDATE_LAYER_TREE_FRAME_SINK PERFORM_IMPL_SIDE_INVALIDATION "
     "NOTIFY_BEGIN_MAIN_FRAME_NOT_EXPECTED_UNTIL NOTIFY_BEGIN_MAIN_FRAME_NOT_EXPECTED_SOON"},
    {"ChromeCompositorSchedulerState.BeginImplFrameDeadlineMode", "DEADLINE_MODE_",
     "UNSPECIFIED NONE IMMEDIATE REGULAR LATE BLOCKED"},
    {"ChromeLegacyIpc.MessageClass", "CLASS_",
     "UNSPECIFIED AUTOMATION FRAME PAGE VIEW WIDGET INPUT TEST WORKER NACL GPU_CHANNEL MEDIA "
     "PPAPI CHROME DRAG PRINT EXTENSION TEXT_INPUT_CLIENT BLINK_TEST ACCESSIBILITY PRERENDER "
     "CHROMOTING BROWSER_PLUGIN ANDROID_WEB_VIEW NACL_HOST ENCRYPTED_MEDIA CAST GIN_JAVA_BRIDGE "
     "CHROME_UTILITY_PRINTING OZONE_GPU WEB_TEST NETWORK_HINTS EXTENSIONS_GUEST_VIEW GUEST_VIEW "
     "MEDIA_PLAYER_DELEGATE EXTENSION_WORKER SUBRESOURCE_FILTER UNFREEZABLE_FRAME"},
    {"ChromeLatencyInfo.Step", "STEP_",
     "UNSPECIFIED HANDLE_INPUT_EVENT_MAIN_COMMIT MAIN_THREAD_SCROLL_UPDATE SEND_INPUT_EVENT_UI "
     "HANDLE_INPUT_EVENT_MAIN HANDLE_INPUT_EVENT_IMPL SWAP_BUFFERS DRAW_AND_SWAP "
     "DID_HANDLE_INPUT_AND_OVERSCROLL HANDLED_INPUT_EVENT_MAIN_OR_IMPL HANDLED_INPUT_EVENT_IMPL "
     "FINISHED_SWAP_BUFFERS"},
    {"ChromeLatencyInfo.InputType", "",
     "UNSPECIFIED_OR_OTHER TOUCH_MOVED GESTURE_SCROLL_BEGIN GESTURE_SCROLL_UPDATE "
     "GESTURE_SCROLL_END GESTURE_TAP GESTURE_TAP_CANCEL"},
    {"ChromeFrameReporter.State", "STATE_",
     "NO_UPDATE_DESIRED PRESENTED_ALL PRESENTED_PARTIAL DROPPED"},
    {"ChromeFrameReporter.FrameDropReason", "REASON_",
     "UNSPECIFIED DISPLAY_COMPOSITOR MAIN_THREAD CLIENT_COMPOSITOR"},
    {"ChromeFrameReporter.ScrollState", "SCROLL_",
     "NONE MAIN_THREAD COMPOSITOR_THREAD RASTER UNKNOWN"},
    {"ChromeFrameReporter.FrameType", "", "FORKED BACKFILL"},
    {"ChromeApplicationStateInfo.ChromeApplicationState", "APPLICATION_STATE_",
     "UNKNOWN HAS_RUNNING_ACTIVITIES HAS_PAUSED_ACTIVITIES HAS_STOPPED_ACTIVITIES "
     "HAS_DESTROYED_ACTIVITIES"},
    {"ChromeRAILMode", "RAIL_MODE_", "NONE RESPONSE ANIMATION IDLE LOAD"},
    {"BeginImplFrameArgs.State", "BEGIN_FRAME_", "FINISHED USING"},
    {"ChromeLatencyInfo.LatencyComponentType", "COMPONENT_",
     "UNSPECIFIED INPUT_EVENT_LATENCY_BEGIN_RWH INPUT_EVENT_LATENCY_SCROLL_UPDATE_ORIGINAL "
     "INPUT_EVENT_LATENCY_FIRST_SCROLL_UPDATE_ORIGINAL INPUT_EVENT_LATENCY_ORIGINAL "
     "INPUT_EVENT_LATENCY_UI INPUT_EVENT_LATENCY_RENDERER_MAIN "
     "INPUT_EVENT_LATENCY_RENDERING_SCHEDULED_MAIN INPUT_EVENT_LATENCY_RENDERING_SCHEDULED_IMPL "
     "INPUT_EVENT_LATENCY_SCROLL_UPDATE_LAST_EVENT INPUT_EVENT_LATENCY_ACK_RWH "
     "INPUT_EVENT_LATENCY_RENDERER_SWAP DISPLAY_COMPOSITOR_RECEIVED_FRAME "
     "INPUT_EVENT_GPU_SWAP_BUFFER INPUT_EVENT_LATENCY_FRAME_SWAP"},
    {"ChromeCompositorStateMachine.MajorState.BeginImplFrameState", "BEGIN_IMPL_FRAME_",
     "UNSPECIFIED IDLE INSIDE_BEGIN_FRAME INSIDE_DEADLINE"},
    {"ChromeCompositorStateMachine.MajorState.BeginMainFrameState", "BEGIN_MAIN_FRAME_",
     "UNSPECIFIED IDLE SENT READY_TO_COMMIT"},
    {"ChromeCompositorStateMachine.MajorState.LayerTreeFrameSinkState", "LAYER_TREE_FRAME_",
     "UNSPECIFIED NONE ACTIVE CREATING WAITING_FOR_FIRST_COMMIT WAITING_FOR_FIRST_ACTIVATION"},
    {"ChromeCompositorStateMachine.MajorState.ForcedRedrawOnTimeoutState", "FORCED_REDRAW_",
     "UNSPECIFIED IDLE WAITING_FOR_COMMIT WAITING_FOR_ACTIVATION WAITING_FOR_DRAW"},
    {"ChromeCompositorStateMachine.MinorState.TreePriority", "TREE_PRIORITY_",
     "UNSPECIFIED SAME_PRIORITY_FOR_BOTH_TREES SMOOTHNESS_TAKES_PRIORITY "
     "NEW_CONTENT_TAKES_PRIORITY"},
    {"ChromeCompositorStateMachine.MinorState.ScrollHandlerState", "SCROLL_",
     "HANDLER_UNSPECIFIED AFFECTS_SCROLL_HANDLER DOES_NOT_AFFECT_SCROLL_HANDLER"},
    {"BeginFrameArgs.BeginFrameArgsType", "BEGIN_FRAME_ARGS_TYPE_",
     "UNSPECIFIED INVALID NORMAL MISSED"},
};

static const char *const scalars[] = {
    [TSP_TYPE_INT32] = "i32",   [TSP_TYPE_INT64] = "i64",   [TSP_TYPE_UINT32] = "u32",
    [TSP_TYPE_UINT64] = "u64",  [TSP_TYPE_FIXED64] = "x64", [TSP_TYPE_BOOL] = "bool",
    [TSP_TYPE_STRING] = "text", [TSP_TYPE_BYTES] = "bytes",
};

static tsp_type_id type_named(tsp_interner *strings, const char *outer, tsp_str name) {
  return tsp_intern_printf(strings, ".perfetto.protos.%s%.*s", outer, TSP_STR_ARGS(name));
}

static tsp_type_id define(tsp_event_schema *schema, tsp_interner *strings, const char *name,
                          tsp_field_type kind) {
  tsp_type_id type = type_named(strings, "", tsp_str_of(name));
  tsp_map_set(&schema->kinds, type, 0, kind);
  return type;
}

static bool skip(const char **text, const char *mark) {
  bool found = strncmp(*text, mark, strlen(mark)) == 0;
  if (found) *text += strlen(mark);
  return found;
}

static void set_type(const tsp_event_schema *schema, tsp_interner *strings, const char *owner,
                     tsp_str name, tsp_field_def *field) {
  for (field->type = 0; field->type < TSP_COUNT_OF(scalars); field->type++)
    if (scalars[field->type] && tsp_str_is(name, scalars[field->type])) return;
  field->target = type_named(strings, name.data[0] == '.' ? owner : "", name);
  field->type =
      tsp_schema_kind(schema, field->target) == TSP_TYPE_ENUM ? TSP_TYPE_ENUM : TSP_TYPE_MESSAGE;
}

static void add_message(tsp_event_schema *schema, tsp_interner *strings, const char *name,
                        const char *text) {
  tsp_type_id type = define(schema, strings, name, TSP_TYPE_MESSAGE);
  tsp_field_def field = {0};
  for (uint32_t number = 1; *text; skip(&text, " ")) {
    tsp_str word = tsp_take_until(&text, " :[");
    if (isdigit((unsigned char)word.data[0])) {
      number = (uint32_t)strtoul(word.data, NULL, 10);
      continue;
    }
    field.name = tsp_intern(strings, word);
    field.repeated = skip(&text, "[]");
    if (skip(&text, ":")) set_type(schema, strings, name, tsp_take_until(&text, " "), &field);
    tsp_schema_add_field(schema, type, number++, field);
  }
}

void tsp_schema_init(tsp_event_schema *schema, tsp_memory *memory, tsp_interner *strings) {
  *schema = (tsp_event_schema){memory, .kinds.memory = memory, .fields.memory = memory,
                               .values.memory = memory};
  schema->track_event = define(schema, strings, "TrackEvent", TSP_TYPE_MESSAGE);
  schema->annotation = define(schema, strings, "DebugAnnotation", TSP_TYPE_MESSAGE);
  for (size_t i = 0; i < TSP_COUNT_OF(enums); i++) {
    tsp_type_id type = define(schema, strings, enums[i].name, TSP_TYPE_ENUM);
    int32_t number = 0;
    for (const char *text = enums[i].values; *text; skip(&text, " ")) {
      tsp_str word = tsp_take_until(&text, " ");
      tsp_schema_add_value(
          schema, type, number++,
          tsp_intern_printf(strings, "%s%.*s", enums[i].prefix, TSP_STR_ARGS(word)));
    }
  }
  for (size_t i = 0; i < TSP_COUNT_OF(messages); i++)
    add_message(schema, strings, messages[i].name, messages[i].fields);
}
