-- Tells slices apart by the names of all that enclose them.

-- Every slice, with a hash of its stack.
CREATE PERFETTO VIEW slice_with_stack_id(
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
  -- The thread's CPU time at the start.
  thread_ts TIMESTAMP,
  -- CPU time that the thread used.
  thread_dur DURATION,
  -- The thread's count of instructions at the start.
  thread_instruction_count LONG,
  -- Instructions that the thread ran.
  thread_instruction_delta LONG,
  -- A hash of the categories and names of the slice and its ancestors.
  stack_id LONG,
  -- The parent's stack_id, or 0.
  parent_stack_id LONG
) AS
SELECT
  id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur,
  thread_instruction_count, thread_instruction_delta,
  __slice_stack_id(id) AS stack_id, coalesce(__slice_stack_id(parent_id), 0) AS parent_stack_id
FROM slice;

-- The slices with a stack_id, and the relatives of each that a table function finds.
CREATE PERFETTO MACRO _stack_and_relatives(stack_id Expr, relatives Expr)
RETURNS TableOrSubquery AS (
  WITH _matches AS MATERIALIZED (SELECT id FROM slice_with_stack_id WHERE stack_id = $stack_id)
  SELECT
    s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
    s.thread_ts, s.thread_dur
  FROM (
    SELECT id FROM _matches
    UNION
    SELECT r.id FROM _matches AS m JOIN $relatives(m.id) AS r
  ) AS found
  JOIN slice AS s ON s.id = found.id
  ORDER BY s.ts, s.id
);

-- The slices that have a stack_id, and their ancestors.
CREATE PERFETTO FUNCTION ancestor_slice_by_stack(
  -- A stack_id of slice_with_stack_id.
  stack_hash LONG
)
RETURNS TABLE(
  -- The slice.
  id JOINID(slice.id),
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
  -- The thread's CPU time at the start.
  thread_ts TIMESTAMP,
  -- CPU time that the thread used.
  thread_dur DURATION
) AS
SELECT * FROM _stack_and_relatives!($stack_hash, ancestor_slice);

-- The slices that have a stack_id, and their descendants.
CREATE PERFETTO FUNCTION descendant_slice_by_stack(
  -- A stack_id of slice_with_stack_id.
  stack_hash LONG
)
RETURNS TABLE(
  -- The slice.
  id JOINID(slice.id),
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
  -- The thread's CPU time at the start.
  thread_ts TIMESTAMP,
  -- CPU time that the thread used.
  thread_dur DURATION
) AS
SELECT * FROM _stack_and_relatives!($stack_hash, descendant_slice);
