-- What every session has without an include.

-- Casts a value to an integer.
CREATE PERFETTO MACRO cast_int(
  -- Any value.
  value Expr
)
RETURNS Expr AS CAST($value AS INT);

-- Casts a value to a real.
CREATE PERFETTO MACRO cast_double(
  -- Any value.
  value Expr
)
RETURNS Expr AS CAST($value AS REAL);

-- Casts a value to text.
CREATE PERFETTO MACRO cast_string(
  -- Any value.
  value Expr
)
RETURNS Expr AS CAST($value AS TEXT);

-- The rows of counter, with the name and unit of their tracks.
CREATE PERFETTO VIEW counters(
  -- The sample.
  id ID(counter.id),
  -- Sample time.
  ts TIMESTAMP,
  -- The counter_track sampled.
  track_id JOINID(track.id),
  -- Holds until the track's next sample.
  value DOUBLE,
  -- Its arguments, in args.
  arg_set_id ARGSETID,
  -- The track's name.
  name STRING,
  -- Unit of the value.
  unit STRING
) AS
SELECT c.id, c.ts, c.track_id, c.value, c.arg_set_id, k.name, k.unit
FROM counter AS c
JOIN counter_track AS k ON k.id = c.track_id
ORDER BY c.ts;

-- The slices that have no duration.
CREATE PERFETTO VIEW instant(
  -- Time.
  ts TIMESTAMP,
  -- The track that it lies on.
  track_id JOINID(track.id),
  -- Name.
  name STRING,
  -- Its arguments, in args.
  arg_set_id ARGSETID
) AS
SELECT ts, track_id, name, arg_set_id FROM slice WHERE dur = 0;

-- Slice tracks of GPUs and their drivers.
CREATE PERFETTO VIEW gpu_track(
  -- The id in track.
  id ID(track.id),
  -- Name.
  name STRING,
  -- The kind of data on the track.
  type STRING,
  -- The track that groups it.
  parent_id JOINID(track.id),
  -- Details from the trace, in args.
  source_arg_set_id ARGSETID,
  -- What tells it from other tracks of its type, in args.
  dimension_arg_set_id ARGSETID,
  -- The machine; 0 is the one that recorded the trace.
  machine_id LONG,
  -- Older name of type.
  scope STRING,
  -- What the track shows.
  description STRING,
  -- The GPU context.
  context_id LONG
) AS
SELECT
  id, name, type, parent_id, source_arg_set_id, dimension_arg_set_id, machine_id, type AS scope,
  extract_arg(source_arg_set_id, 'description') AS description,
  extract_arg(dimension_arg_set_id, 'context_id') AS context_id
FROM track
WHERE type IN (
  'drm_fence', 'drm_sched_ring', 'drm_vblank', 'gpu_log', 'gpu_render_stage',
  'graphics_frame_event', 'mali_mcu_state', 'vulkan_events'
);

-- The slices of GPU render stages, GPU logs and Vulkan events.
CREATE PERFETTO VIEW gpu_slice(
  -- The slice.
  id ID(slice.id),
  -- Start.
  ts TIMESTAMP,
  -- Duration; -1 if it never ends.
  dur DURATION,
  -- The track that it lies on.
  track_id JOINID(track.id),
  -- Category.
  category STRING,
  -- Name.
  name STRING,
  -- Nesting depth, from 0.
  depth LONG,
  -- The slice that encloses it.
  parent_id JOINID(slice.id),
  -- Its arguments, in args.
  arg_set_id ARGSETID,
  -- The GPU context.
  context_id LONG,
  -- Handle of the render target.
  render_target LONG,
  -- Its name.
  render_target_name STRING,
  -- Handle of the render pass.
  render_pass LONG,
  -- Its name.
  render_pass_name STRING,
  -- Handle of the command buffer.
  command_buffer LONG,
  -- Its name.
  command_buffer_name STRING,
  -- The frame.
  frame_id LONG,
  -- The submission.
  submission_id LONG,
  -- The hardware queue.
  hw_queue_id LONG,
  -- The process.
  upid JOINID(process.id),
  -- The subpasses that it covers.
  render_subpasses STRING,
  -- The kind of stage.
  render_stage_category LONG
) AS
SELECT
  id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id,
  extract_arg(arg_set_id, 'context_id') AS context_id,
  extract_arg(arg_set_id, 'render_target') AS render_target,
  extract_arg(arg_set_id, 'render_target_name') AS render_target_name,
  extract_arg(arg_set_id, 'render_pass') AS render_pass,
  extract_arg(arg_set_id, 'render_pass_name') AS render_pass_name,
  extract_arg(arg_set_id, 'command_buffer') AS command_buffer,
  extract_arg(arg_set_id, 'command_buffer_name') AS command_buffer_name,
  extract_arg(arg_set_id, 'frame_id') AS frame_id,
  extract_arg(arg_set_id, 'submission_id') AS submission_id,
  extract_arg(arg_set_id, 'hw_queue_id') AS hw_queue_id,
  extract_arg(arg_set_id, 'upid') AS upid,
  extract_arg(arg_set_id, 'render_subpasses') AS render_subpasses,
  extract_arg(arg_set_id, 'render_stage_category') AS render_stage_category
FROM slice
WHERE track_id IN (SELECT id FROM track WHERE type IN ('gpu_log', 'gpu_render_stage', 'vulkan_events'));

-- The slices of a graphics buffer's way to the display.
CREATE PERFETTO VIEW frame_slice(
  -- The slice.
  id ID(slice.id),
  -- Start.
  ts TIMESTAMP,
  -- Duration; -1 if it never ends.
  dur DURATION,
  -- The track that it lies on.
  track_id JOINID(track.id),
  -- Category.
  category STRING,
  -- Name.
  name STRING,
  -- Nesting depth, from 0.
  depth LONG,
  -- The slice that encloses it.
  parent_id JOINID(slice.id),
  -- Its arguments, in args.
  arg_set_id ARGSETID,
  -- The layer.
  layer_name STRING,
  -- The frame.
  frame_number LONG,
  -- From queueing until it was acquired.
  queue_to_acquire_time DURATION,
  -- From then until it was latched.
  acquire_to_latch_time DURATION,
  -- From then until it was shown.
  latch_to_present_time DURATION
) AS
SELECT
  id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id,
  extract_arg(arg_set_id, 'layer_name') AS layer_name,
  extract_arg(arg_set_id, 'frame_number') AS frame_number,
  extract_arg(arg_set_id, 'queue_to_acquire_time') AS queue_to_acquire_time,
  extract_arg(arg_set_id, 'acquire_to_latch_time') AS acquire_to_latch_time,
  extract_arg(arg_set_id, 'latch_to_present_time') AS latch_to_present_time
FROM slice
WHERE track_id IN (SELECT id FROM track WHERE type = 'graphics_frame_event');
