-- Counts, merges and flattens intervals that overlap.

INCLUDE PERFETTO MODULE intervals.intersect;

-- How many intervals are open, at each start and end. One whose duration is -1 or NULL stays open.
CREATE PERFETTO MACRO intervals_overlap_count(
  -- The intervals.
  intervals TableOrSubquery,
  -- Their start.
  ts_column ColumnName,
  -- Their duration.
  dur_column ColumnName
)
-- `ts`, and the count from then on as `value`.
RETURNS TableOrSubquery AS (
  SELECT ts, value_0 AS value
  FROM __sweep_rows((
    SELECT __sweep('count', __intervals(NULL, $ts_column, coalesce($dur_column, -1)), 0) FROM $intervals
  ))
);

-- The same as `intervals_overlap_count!`, with a count for each group.
CREATE PERFETTO MACRO intervals_overlap_count_by_group(
  -- The intervals.
  intervals TableOrSubquery,
  -- Their start.
  ts_column ColumnName,
  -- Their duration.
  dur_column ColumnName,
  -- What they are grouped by.
  group_column ColumnName
)
-- `ts`, `value`, `group_name`.
RETURNS TableOrSubquery AS (
  SELECT ts, value_0 AS value, key_0 AS group_name
  FROM __sweep_rows((
    SELECT __sweep('count', __intervals(NULL, $ts_column, coalesce($dur_column, -1), $group_column), 0)
    FROM $intervals
  ))
  ORDER BY ts
);

-- Whether any two intervals overlap.
-- @public
CREATE PERFETTO MACRO _intervals_overlap_in_table(
  -- Has `ts` and `dur`.
  intervals TableOrSubquery
)
-- 1 or 0.
RETURNS Expr AS (
  SELECT EXISTS (SELECT 1 FROM intervals_overlap_count!($intervals, ts, dur) WHERE value > 1)
);

-- The fewest intervals that cover the given ones. Those that touch are merged.
CREATE PERFETTO MACRO interval_merge_overlapping(
  -- Has `ts` and `dur`.
  intervals TableOrSubquery,
  -- The longest gap to merge across, usually 0.
  epsilon Expr
)
-- `ts`, `dur`.
RETURNS TableOrSubquery AS (
  SELECT ts, dur
  FROM __sweep_rows((SELECT __sweep('merge', __intervals(NULL, ts, dur), $epsilon) FROM $intervals))
);

-- The fewest intervals that cover those of each partition.
CREATE PERFETTO MACRO interval_merge_overlapping_partitioned(
  -- Has `ts` and `dur`.
  intervals TableOrSubquery,
  -- A list such as `(upid, name)`.
  partition_columns ColumnNameList
)
-- `ts`, `dur`, then the partition's columns.
RETURNS TableOrSubquery AS (
  SELECT ts, dur _for_each!(_then_key, $partition_columns, ())
  FROM __sweep_rows((
    SELECT __sweep('merge', __intervals(NULL, ts, dur _for_each!(_then_column, $partition_columns, ())), 0)
    FROM $intervals
  ))
);

-- Puts trees of intervals in the form that `_intervals_flatten!` takes.
-- @public
CREATE PERFETTO MACRO _intervals_merge_root_and_children(
  -- Has `id`, `ts` and `dur`.
  roots TableOrSubquery,
  -- Has `root_id`, `id`, `parent_id`, `ts` and `dur`.
  children TableOrSubquery
)
-- `root_id`, `root_ts`, `root_dur`, `id`, `parent_id`, `ts`, `dur`. A childless root has one row,
-- with NULL for the child.
RETURNS TableOrSubquery AS (
  SELECT r.id AS root_id, r.ts AS root_ts, r.dur AS root_dur, c.id, c.parent_id, c.ts, c.dur
  FROM $roots AS r
  LEFT JOIN $children AS c ON c.root_id = r.id AND c.dur > 0
  WHERE r.dur > 0
);

-- `_intervals_merge_root_and_children!` for children that belong to the roots that they overlap.
-- @public
CREATE PERFETTO MACRO _intervals_merge_root_and_children_by_intersection(
  -- Has `id`, `ts` and `dur`.
  roots TableOrSubquery,
  -- Has `id`, `parent_id`, `ts` and `dur`.
  children TableOrSubquery,
  -- A column that must be equal in both.
  key ColumnName
)
-- The same columns and the key, with each child cut to its root. A childless root is left out.
RETURNS TableOrSubquery AS (
  SELECT
    piece.ts, piece.dur, c.id, c.parent_id,
    r.id AS root_id, r.ts AS root_ts, r.dur AS root_dur, piece.$key
  FROM _interval_intersect!(
    ((SELECT * FROM $roots WHERE dur > 0), (SELECT * FROM $children WHERE dur > 0)), ($key)
  ) AS piece
  JOIN $roots AS r ON r.id = piece.id_0
  JOIN $children AS c ON c.id = piece.id_1
);

-- Cuts each root into the stretches for which one interval of its tree is the innermost.
-- @public
CREATE PERFETTO MACRO _intervals_flatten(
  -- The result of `_intervals_merge_root_and_children!`.
  trees TableOrSubquery
)
-- `root_id`, the innermost's `id`, `ts`, `dur`.
RETURNS TableOrSubquery AS (
  WITH _trees AS MATERIALIZED (SELECT * FROM $trees)
  SELECT key_0 AS root_id, value_0 AS id, ts, dur
  FROM __sweep_rows((
    SELECT __sweep('flatten', __intervals(id, ts, dur, root_id), 0)
    FROM (
      SELECT DISTINCT root_id, root_id AS id, root_ts AS ts, root_dur AS dur FROM _trees
      UNION ALL
      SELECT * FROM (SELECT root_id, id, ts, dur FROM _trees WHERE id IS NOT NULL ORDER BY id)
    )
  ))
);
