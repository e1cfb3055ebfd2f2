-- The frames that apps draw, from their threads' slices and SurfaceFlinger's timelines.

INCLUDE PERFETTO MODULE slices.with_context;

-- The slices of both steps of a frame. The second word of a name is the vsync's id, where Android
-- writes one: it is -1 if there was no vsync, and 0 here if it is not a number.
CREATE PERFETTO TABLE _frame_steps AS
SELECT
  id, ts, dur, name, utid, upid, name GLOB 'DrawFrame*' AS is_draw,
  cast_int!(str_split(name, ' ', 1)) AS frame_id
FROM thread_slice
WHERE name GLOB 'Choreographer#doFrame*' OR name GLOB 'DrawFrame*';

-- The slices `Choreographer#doFrame ID`, in which a UI thread prepares a frame.
CREATE PERFETTO VIEW android_frames_choreographer_do_frame(
  -- The slice.
  id ID(slice.id),
  -- The id in its name.
  frame_id LONG,
  -- Its thread.
  ui_thread_utid JOINID(thread.id),
  -- The app's process.
  upid JOINID(process.id),
  -- Start.
  ts TIMESTAMP
) AS
SELECT id, frame_id, utid AS ui_thread_utid, upid, ts
FROM _frame_steps
WHERE is_draw = 0 AND frame_id > 0;

-- The slices `DrawFrames ID`, in which a render thread draws one layer of a frame.
CREATE PERFETTO VIEW android_frames_draw_frame(
  -- The slice.
  id ID(slice.id),
  -- The id in its name.
  frame_id LONG,
  -- Its thread.
  render_thread_utid JOINID(thread.id),
  -- The app's process.
  upid JOINID(process.id)
) AS
SELECT id, frame_id, utid AS render_thread_utid, upid
FROM _frame_steps
WHERE is_draw = 1 AND frame_id > 0;

-- Which `Choreographer#doFrame` each `DrawFrame` belongs to: the one with its id or, in a trace
-- without ids, the last that began before it.
CREATE PERFETTO TABLE _frame_draws AS
WITH
  by_id AS MATERIALIZED (
    SELECT prepare.id AS do_frame_id, draw.id AS draw_frame_id
    FROM android_frames_choreographer_do_frame AS prepare
    JOIN android_frames_draw_frame AS draw USING (frame_id, upid)
  ),
  by_time AS (
    SELECT
      max(id) FILTER (WHERE NOT is_draw) OVER (PARTITION BY upid ORDER BY ts) AS do_frame_id,
      id, is_draw
    FROM _frame_steps
    WHERE name IN ('Choreographer#doFrame', 'DrawFrame')
  )
SELECT do_frame_id, draw_frame_id FROM by_id
UNION ALL
SELECT do_frame_id, id FROM by_time
WHERE is_draw AND do_frame_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM by_id);

CREATE PERFETTO TABLE _drawn_frames AS
SELECT
  coalesce(prepare.frame_id, row_number() OVER (ORDER BY prepare.id, draw.id)) AS frame_id,
  prepare.ts, max(draw.ts + draw.dur) OVER (PARTITION BY prepare.id) - prepare.ts AS dur,
  prepare.upid, prepare.id AS do_frame_id, draw.id AS draw_frame_id,
  prepare.utid AS ui_thread_utid, draw.utid AS render_thread_utid
FROM _frame_draws AS pair
CROSS JOIN _frame_steps AS prepare ON prepare.id = pair.do_frame_id
CROSS JOIN _frame_steps AS draw ON draw.id = pair.draw_frame_id;

CREATE PERFETTO TABLE _actual_layers AS
SELECT cast_int!(name) AS frame_id, upid, layer_name, id, ts, dur FROM actual_frame_timeline_slice;

CREATE PERFETTO TABLE _expected_frames AS
SELECT cast_int!(name) AS frame_id, upid, min(id) AS id
FROM expected_frame_timeline_slice
GROUP BY upid, name;

-- One row for each layer of each frame, and each of its `DrawFrame` slices.
CREATE PERFETTO TABLE android_frames_layers(
  -- The id of the vsync. Before Android 12, a count from 1.
  frame_id LONG,
  -- Start, from the actual timeline or else from `Choreographer#doFrame`.
  ts TIMESTAMP,
  -- Duration, from the actual timeline or else to the end of the last `DrawFrame`.
  dur DURATION,
  -- End.
  ts_end TIMESTAMP,
  -- Its `Choreographer#doFrame`.
  do_frame_id JOINID(slice.id),
  -- Its `DrawFrame`.
  draw_frame_id JOINID(slice.id),
  -- Its row of actual_frame_timeline_slice.
  actual_frame_timeline_id JOINID(slice.id),
  -- Its row of expected_frame_timeline_slice.
  expected_frame_timeline_id JOINID(slice.id),
  -- The thread of `DrawFrame`.
  render_thread_utid JOINID(thread.id),
  -- The thread of `Choreographer#doFrame`.
  ui_thread_utid JOINID(thread.id),
  -- The number after the `#` in the layer's name.
  layer_id LONG,
  -- The layer, from the actual timeline.
  layer_name STRING,
  -- The app's process.
  upid JOINID(process.id),
  -- Its name.
  process_name STRING
) AS
SELECT
  f.frame_id, coalesce(actual.ts, f.ts) AS ts, coalesce(actual.dur, f.dur) AS dur,
  coalesce(actual.ts + actual.dur, f.ts + f.dur) AS ts_end, f.do_frame_id, f.draw_frame_id,
  actual.id AS actual_frame_timeline_id, expected.id AS expected_frame_timeline_id,
  f.render_thread_utid, f.ui_thread_utid,
  cast_int!(str_split(actual.layer_name, '#', 1)) AS layer_id, actual.layer_name,
  f.upid, p.name AS process_name
FROM _drawn_frames AS f
CROSS JOIN process AS p ON p.upid = f.upid
LEFT JOIN _actual_layers AS actual ON actual.frame_id = f.frame_id AND +actual.upid = f.upid
LEFT JOIN _expected_frames AS expected ON expected.frame_id = f.frame_id AND +expected.upid = f.upid
ORDER BY f.frame_id;

-- One row for each frame of each process.
CREATE PERFETTO TABLE android_frames(
  -- The id of the vsync. Before Android 12, a count from 1.
  frame_id LONG,
  -- Start, from the actual timeline or else from `Choreographer#doFrame`.
  ts TIMESTAMP,
  -- Duration, from the actual timeline or else to the end of the last `DrawFrame`.
  dur DURATION,
  -- Its `Choreographer#doFrame`.
  do_frame_id JOINID(slice.id),
  -- Its first `DrawFrame`.
  draw_frame_id JOINID(slice.id),
  -- Its row of actual_frame_timeline_slice.
  actual_frame_timeline_id JOINID(slice.id),
  -- Its row of expected_frame_timeline_slice.
  expected_frame_timeline_id JOINID(slice.id),
  -- The thread of `DrawFrame`.
  render_thread_utid JOINID(thread.id),
  -- The thread of `Choreographer#doFrame`.
  ui_thread_utid JOINID(thread.id),
  -- Its number of rows in the actual timeline.
  actual_frame_timeline_count LONG,
  -- Always 1, as in Perfetto.
  expected_frame_timeline_count LONG,
  -- Its number of `DrawFrame` slices.
  draw_frame_count LONG,
  -- The app's process.
  upid JOINID(process.id),
  -- Its name.
  process_name STRING
) AS
SELECT
  frame_id, min(ts) AS ts, max(dur) AS dur, min(do_frame_id) AS do_frame_id,
  min(draw_frame_id) AS draw_frame_id, min(actual_frame_timeline_id) AS actual_frame_timeline_id,
  min(expected_frame_timeline_id) AS expected_frame_timeline_id,
  min(render_thread_utid) AS render_thread_utid, min(ui_thread_utid) AS ui_thread_utid,
  count(DISTINCT actual_frame_timeline_id) AS actual_frame_timeline_count,
  1 AS expected_frame_timeline_count,
  count(DISTINCT draw_frame_id) AS draw_frame_count, upid, process_name
FROM android_frames_layers
GROUP BY frame_id, upid;

-- The first frame of any process that starts after a time.
CREATE PERFETTO FUNCTION android_first_frame_after(
  -- The time.
  ts TIMESTAMP
)
RETURNS TABLE(
  -- The id of the vsync. Before Android 12, a count from 1.
  frame_id LONG,
  -- Start, from the actual timeline or else from `Choreographer#doFrame`.
  ts TIMESTAMP,
  -- Duration, from the actual timeline or else to the end of the last `DrawFrame`.
  dur DURATION,
  -- Its `Choreographer#doFrame`.
  do_frame_id JOINID(slice.id),
  -- Its first `DrawFrame`.
  draw_frame_id JOINID(slice.id),
  -- Its row of actual_frame_timeline_slice.
  actual_frame_timeline_id JOINID(slice.id),
  -- Its row of expected_frame_timeline_slice.
  expected_frame_timeline_id JOINID(slice.id),
  -- The thread of `DrawFrame`.
  render_thread_utid JOINID(thread.id),
  -- The thread of `Choreographer#doFrame`.
  ui_thread_utid JOINID(thread.id)
) AS
SELECT
  frame_id, ts, dur, do_frame_id, draw_frame_id, actual_frame_timeline_id,
  expected_frame_timeline_id, render_thread_utid, ui_thread_utid
FROM android_frames
WHERE ts > $ts
ORDER BY ts
LIMIT 1;
