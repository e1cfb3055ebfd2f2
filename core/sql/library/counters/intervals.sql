-- Turns a counter's samples into intervals.

-- The stretches for which each track holds a value. The last lasts until the trace ends. Of a run
-- of equal samples only the first two are kept, and the last if a change follows.
CREATE PERFETTO MACRO counter_leading_intervals(
  -- Has `id`, `ts`, `track_id` and `value`.
  samples TableOrSubquery
)
-- `id`, `ts`, `dur`, `track_id`, `value`, `next_value`, and `delta_value` from the row before.
RETURNS TableOrSubquery AS (
  SELECT
    value_0 AS id, ts, dur, key_0 AS track_id,
    value_1 AS value, value_2 AS next_value, value_3 AS delta_value
  FROM __sweep_rows((
    SELECT __sweep('hold', __samples(id, ts, value, track_id), trace_end()) FROM $samples
  ))
);
