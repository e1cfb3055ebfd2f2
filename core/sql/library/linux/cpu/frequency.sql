-- The frequencies of CPUs over time.

INCLUDE PERFETTO MODULE counters.intervals;

-- Each stretch of time for which a CPU kept one frequency.
CREATE PERFETTO TABLE cpu_frequency_counters(
  -- The row of counter that began it.
  id LONG,
  -- The counter's track.
  track_id JOINID(track.id),
  -- Start.
  ts TIMESTAMP,
  -- Duration.
  dur DURATION,
  -- The frequency in kHz.
  freq LONG,
  -- The CPU's id in the table cpu.
  ucpu LONG,
  -- The CPU's number on its machine.
  cpu LONG
) AS
SELECT held.id, held.track_id, held.ts, held.dur, cast_int!(held.value) AS freq, c.ucpu, k.cpu
FROM counter_leading_intervals!((
  SELECT * FROM counter WHERE track_id IN (SELECT id FROM cpu_counter_track WHERE name = 'cpufreq')
)) AS held
CROSS JOIN cpu_counter_track AS k ON k.id = held.track_id
CROSS JOIN cpu AS c ON c.cpu = k.cpu AND c.machine_id IS k.machine_id;
