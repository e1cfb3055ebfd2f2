-- The memory of processes over time.

INCLUDE PERFETTO MODULE counters.intervals;
INCLUDE PERFETTO MODULE intervals.intersect;

-- The stretches for which a process's counters held their values. The last includes the moment at
-- which the process or the trace ends.
CREATE PERFETTO TABLE _held_memory AS
SELECT
  held.ts,
  iif(held.next_value IS NULL, coalesce(p.end_ts, trace_end()) + 1 - held.ts, held.dur) AS dur,
  k.upid, k.name, cast_int!(held.value) AS size
FROM counter_leading_intervals!((
  SELECT * FROM counter
  WHERE track_id IN (
    SELECT id FROM process_counter_track
    WHERE name IN ('mem.rss.anon', 'mem.rss.file', 'mem.rss.shmem', 'mem.swap')
  )
)) AS held
CROSS JOIN process_counter_track AS k ON k.id = held.track_id
CROSS JOIN process AS p ON p.upid = k.upid;

-- One counter, with its size for an id. A NULL size leads up to its first sample, so that it covers
-- all the time that its process's other counters do.
CREATE PERFETTO MACRO _padded_memory(counter_name Expr, position Expr)
RETURNS TableOrSubquery AS (
  SELECT size AS id, ts, dur, upid FROM _held_memory WHERE name = $counter_name AND dur >= 0
  UNION ALL
  SELECT
    NULL, min(ts),
    coalesce(min(ts) FILTER (WHERE name = $counter_name), max(ts + dur)) - min(ts) AS gap, upid
  FROM _held_memory
  WHERE dur >= 0
  GROUP BY upid
  HAVING gap > 0
);

CREATE PERFETTO TABLE _memory_timeline AS
SELECT
  ts, dur, upid, id_0 AS anon_rss, id_1 AS file_rss, id_2 AS shmem_rss, id_3 AS swap,
  id_0 + id_1 + coalesce(id_2, 0) AS rss
FROM _interval_intersect!(
  (_for_each!(_padded_memory, ('mem.rss.anon', 'mem.rss.file', 'mem.rss.shmem', 'mem.swap'), (,))),
  (upid)
);

-- Each stretch of time for which a process's memory stayed the same. Sizes are in bytes, and NULL
-- before their first sample. In the sums, a NULL shmem_rss or swap counts as 0.
CREATE PERFETTO VIEW memory_rss_and_swap_per_process(
  -- Start.
  ts TIMESTAMP,
  -- Duration.
  dur DURATION,
  -- The process.
  upid JOINID(process.id),
  -- The system's id for it.
  pid LONG,
  -- Its name.
  process_name STRING,
  -- Resident anonymous memory.
  anon_rss LONG,
  -- Resident pages of files.
  file_rss LONG,
  -- Resident shared memory.
  shmem_rss LONG,
  -- The sum of those three.
  rss LONG,
  -- Memory that is swapped out.
  swap LONG,
  -- The sum of anon_rss and swap.
  anon_rss_and_swap LONG,
  -- The sum of rss and swap.
  rss_and_swap LONG
) AS
SELECT
  m.ts, m.dur, m.upid, p.pid, p.name AS process_name, m.anon_rss, m.file_rss, m.shmem_rss, m.rss,
  m.swap, m.anon_rss + coalesce(m.swap, 0) AS anon_rss_and_swap,
  m.rss + coalesce(m.swap, 0) AS rss_and_swap
FROM _memory_timeline AS m
JOIN process AS p ON p.upid = m.upid;
