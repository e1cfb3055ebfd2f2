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
