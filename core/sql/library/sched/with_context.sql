-- Scheduling slices with the names of their threads and processes.

-- Each time that a thread ran.
CREATE PERFETTO VIEW sched_with_thread_process(
  -- The row of sched.
  id ID(sched.id),
  -- Start.
  ts TIMESTAMP,
  -- Duration; -1 if it never ends.
  dur DURATION,
  -- The thread.
  utid JOINID(thread.id),
  -- Its process.
  upid JOINID(process.id),
  -- The thread's name.
  thread_name STRING,
  -- The process's name.
  process_name STRING,
  -- The CPU.
  cpu LONG,
  -- The state that the thread was left in.
  end_state STRING,
  -- The kernel's priority for it.
  priority LONG
) AS
SELECT
  s.id, s.ts, s.dur, s.utid, t.upid, t.name AS thread_name, p.name AS process_name,
  s.cpu, s.end_state, s.priority
FROM sched AS s
JOIN thread AS t ON t.utid = s.utid
LEFT JOIN process AS p ON p.upid = t.upid;
