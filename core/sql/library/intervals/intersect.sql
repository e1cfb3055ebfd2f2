-- Finds the stretches of time that intervals have in common. A table may overlap itself.

-- The helpers below take an item of a list and its position, from _for_each!.
CREATE PERFETTO MACRO _then_column(name ColumnName, position Expr)
RETURNS UnparenExprList AS , $name;

CREATE PERFETTO MACRO _then_key(name ColumnName, position Expr)
RETURNS UnparenExprList AS , _paste!(key_, $position) AS $name;

CREATE PERFETTO MACRO _then_id(source TableOrSubquery, position Expr)
RETURNS UnparenExprList AS , _paste!(id_, $position);

CREATE PERFETTO MACRO _interval_set(source TableOrSubquery, position Expr, keys ColumnNameList)
RETURNS Expr AS (SELECT __intervals(id, ts, dur _for_each!(_then_column, $keys, ())) FROM $source);

-- One row for each choice of an interval from every table that share a stretch of time. An interval
-- with `dur` 0 is an instant, and a negative `dur` is an error.
-- @public
CREATE PERFETTO MACRO _interval_intersect(
  -- A list such as `(a, b)`. Each table has `id`, `ts` and `dur`.
  tables _TableNameList,
  -- Columns that must be equal in all the tables, or `()`.
  partition_columns ColumnNameList
)
-- `ts`, `dur`, then `id_0`, `id_1` and so on for the tables, then the partition's columns.
RETURNS TableOrSubquery AS (
  SELECT ts, dur _for_each!(_then_id, $tables, ()) _for_each!(_then_key, $partition_columns, ())
  FROM __intersection_rows((
    SELECT __intersect(_for_each!(_interval_set, $tables, (,), $partition_columns))
  ))
);

-- The parts of a table's intervals that lie in one stretch of time.
-- @public
CREATE PERFETTO MACRO _interval_intersect_single(
  -- Start of the stretch.
  ts Expr,
  -- Its duration.
  dur Expr,
  -- Has `id`, `ts` and `dur`.
  intervals TableOrSubquery
)
-- `id`, `ts`, `dur`.
RETURNS TableOrSubquery AS (
  SELECT id_0 AS id, ts, dur
  FROM _interval_intersect!(($intervals, (SELECT 0 AS id, $ts AS ts, $dur AS dur)), ())
);

-- `_interval_intersect!` for two tables whose columns have other names.
-- @public
CREATE PERFETTO MACRO _interval_intersect_with_col_names(
  -- The first table.
  a TableOrSubquery,
  -- Its id.
  a_id ColumnName,
  -- Its start.
  a_ts ColumnName,
  -- Its duration.
  a_dur ColumnName,
  -- The second table.
  b TableOrSubquery,
  -- Its id.
  b_id ColumnName,
  -- Its start.
  b_ts ColumnName,
  -- Its duration.
  b_dur ColumnName,
  -- Columns that must be equal in both, or `()`.
  partition_columns ColumnNameList
)
-- `ts`, `dur`, `id_0`, `id_1`, then the partition's columns.
RETURNS TableOrSubquery AS _interval_intersect!(
  (
    (SELECT $a_id AS id, $a_ts AS ts, $a_dur AS dur _for_each!(_then_column, $partition_columns, ()) FROM $a),
    (SELECT $b_id AS id, $b_ts AS ts, $b_dur AS dur _for_each!(_then_column, $partition_columns, ()) FROM $b)
  ),
  $partition_columns
);

-- Cuts time at every start and end. Each piece has a row for every interval that is open in it, and
-- for every one that ends where it starts.
CREATE PERFETTO MACRO interval_self_intersect(
  -- Has `id`, `ts` and `dur`.
  intervals TableOrSubquery
)
-- `ts`, `dur` and `group_id` of the piece, then the interval's `id` and `interval_ends_at_ts`.
RETURNS TableOrSubquery AS (
  SELECT ts, dur, value_1 AS group_id, value_0 AS id, value_2 AS interval_ends_at_ts
  FROM __sweep_rows((SELECT __sweep('cut', __intervals(id, ts, dur), 0) FROM $intervals))
);
