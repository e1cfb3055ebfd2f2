-- The idle states of CPUs over time.

INCLUDE PERFETTO MODULE counters.intervals;

-- Each stretch of time for which a CPU kept one idle state.
CREATE PERFETTO TABLE cpu_idle_counters(
  -- The row of counter that began it.
  id LONG,
  -- The counter's track.
  track_id JOINID(track.id),
  -- Start.
  ts TIMESTAMP,
  -- Duration.
  dur DURATION,
  -- -1 while the CPU is active. From 0 up, ever deeper sleep.
  idle LONG,
  -- The CPU.
  cpu LONG
) AS
SELECT
  held.id, held.track_id, held.ts, held.dur,
  iif(held.value = 0xffffffff, -1, cast_int!(held.value)) AS idle, k.cpu
FROM counter_leading_intervals!((
  SELECT * FROM counter WHERE track_id IN (SELECT id FROM cpu_counter_track WHERE name = 'cpuidle')
)) AS held
CROSS JOIN cpu_counter_track AS k ON k.id = held.track_id;
