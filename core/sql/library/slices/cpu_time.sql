-- How much of each slice its thread spent on a CPU. The trace needs scheduling events.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE linux.cpu.frequency;
INCLUDE PERFETTO MODULE slices.with_context;

CREATE PERFETTO VIEW _timed_thread_slices AS
SELECT s.id, s.ts, s.dur, k.utid
FROM slice AS s
JOIN thread_track AS k ON k.id = s.track_id
WHERE s.dur > 0 AND k.utid != 0;

CREATE PERFETTO VIEW _timed_runs AS
SELECT id, ts, dur, utid, ucpu FROM sched WHERE dur > 0 AND utid != 0;

-- The slices during which their thread ran.
CREATE PERFETTO TABLE thread_slice_cpu_time(
  -- The slice.
  id JOINID(slice.id),
  -- Its name.
  name STRING,
  -- Its thread.
  utid JOINID(thread.id),
  -- The thread's name.
  thread_name STRING,
  -- Its process.
  upid JOINID(process.id),
  -- The process's name.
  process_name STRING,
  -- Nanoseconds on a CPU.
  cpu_time LONG
) AS
SELECT s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name, ran.cpu_time
FROM (
  SELECT id_0, sum(dur) AS cpu_time
  FROM _interval_intersect!((_timed_thread_slices, _timed_runs), (utid))
  GROUP BY id_0
) AS ran
CROSS JOIN thread_slice AS s ON s.id = ran.id_0;

-- Runs cut where the frequency changes. The frequency in kHz takes the place of an id.
CREATE PERFETTO VIEW _runs_at_frequency AS
SELECT id_1 AS id, ts, dur, id_0 AS utid
FROM _interval_intersect!(
  (
    (SELECT utid AS id, ts, dur, ucpu FROM _timed_runs),
    (SELECT freq AS id, ts, dur, ucpu FROM cpu_frequency_counters WHERE freq IS NOT NULL)
  ),
  (ucpu)
);

-- The slices of threads, with the CPU cycles that they took.
CREATE PERFETTO VIEW thread_slice_cpu_cycles(
  -- The slice.
  id JOINID(slice.id),
  -- Its name.
  name STRING,
  -- Its thread.
  utid JOINID(thread.id),
  -- The thread's name.
  thread_name STRING,
  -- Its process.
  upid JOINID(process.id),
  -- The process's name.
  process_name STRING,
  -- Thousandths of a cycle. NULL unless the thread ran throughout, at known frequencies.
  millicycles LONG,
  -- Millions of cycles. NULL unless the thread ran throughout, at known frequencies.
  megacycles LONG
) AS
SELECT
  s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name,
  iif(ran.dur = s.dur, ran.millicycles, NULL) AS millicycles,
  iif(ran.dur = s.dur, ran.millicycles / 1000000000, NULL) AS megacycles
FROM (
  SELECT id, sum(dur * freq / 1000) AS millicycles, sum(dur) AS dur
  FROM (
    SELECT id_0 AS id, dur, id_1 AS freq
    FROM _interval_intersect!((_timed_thread_slices, _runs_at_frequency), (utid))
    UNION ALL
    SELECT id, NULL, NULL FROM slice
  )
  GROUP BY id
) AS ran
CROSS JOIN thread_slice AS s ON s.id = ran.id;
