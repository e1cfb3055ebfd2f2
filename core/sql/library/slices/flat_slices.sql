-- Slices without their nesting, as a span join needs them.

INCLUDE PERFETTO MODULE intervals.overlap;
INCLUDE PERFETTO MODULE slices.with_context;

-- One row for each stretch of time in which a slice is the innermost on its thread's track.
-- Slices that never end are left out, with all that they hold.
-- @public
CREATE PERFETTO TABLE _slice_flattened(
  -- The innermost slice.
  slice_id JOINID(slice.id),
  -- Start of the stretch.
  ts TIMESTAMP,
  -- Its duration.
  dur DURATION,
  -- The slice's depth.
  depth LONG,
  -- The slice's name.
  name STRING,
  -- The outermost slice.
  root_id JOINID(slice.id),
  -- The track.
  track_id JOINID(track.id),
  -- The thread.
  utid JOINID(thread.id),
  -- The system's id for the thread.
  tid LONG,
  -- The thread's name.
  thread_name STRING,
  -- The process.
  upid JOINID(process.id),
  -- The system's id for the process.
  pid LONG,
  -- The process's name.
  process_name STRING
) AS
SELECT
  s.id AS slice_id, piece.ts, piece.dur, s.depth, s.name, piece.value_1 AS root_id, s.track_id,
  s.utid, s.tid, s.thread_name, s.upid, s.pid, s.process_name
FROM __sweep_rows((
  SELECT __sweep('flatten', __intervals(id, ts, dur, track_id), 0)
  FROM slice
  WHERE dur > 0 AND track_id IN (SELECT id FROM thread_track)
)) AS piece
CROSS JOIN thread_slice AS s ON s.id = piece.value_0
CROSS JOIN slice AS root ON root.id = piece.value_1 AND root.parent_id IS NULL;
