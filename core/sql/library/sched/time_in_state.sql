-- How long threads spend in each scheduling state.

-- Each thread's time in each state, over the whole trace.
CREATE PERFETTO TABLE sched_time_in_state_for_thread(
  -- The thread.
  utid JOINID(thread.id),
  -- Its time in all states.
  total_runtime LONG,
  -- A state.
  state STRING,
  -- Its time in that state.
  time_in_state LONG,
  -- The same as a percentage of the total, rounded down.
  percentage_in_state LONG
) AS
SELECT
  utid, sum(spent) OVER whole AS total_runtime, state, spent AS time_in_state,
  spent * 100 / sum(spent) OVER whole AS percentage_in_state
FROM (SELECT utid, state, sum(dur) AS spent FROM thread_state GROUP BY utid, state)
WINDOW whole AS (PARTITION BY utid);

-- One row for each thread, with the percentages of its time. Each is rounded down.
CREATE PERFETTO VIEW sched_percentage_of_time_in_state(
  -- The thread.
  utid JOINID(thread.id),
  -- On a CPU.
  running LONG,
  -- In the state R.
  runnable LONG,
  -- In the state R+.
  runnable_preempted LONG,
  -- In the state S.
  sleeping LONG,
  -- In the state D.
  uninterruptible_sleep LONG,
  -- In any other state of one letter.
  other LONG
) AS
SELECT
  utid,
  sum(percentage_in_state) FILTER (WHERE state = 'Running') AS running,
  sum(percentage_in_state) FILTER (WHERE state = 'R') AS runnable,
  sum(percentage_in_state) FILTER (WHERE state = 'R+') AS runnable_preempted,
  sum(percentage_in_state) FILTER (WHERE state = 'S') AS sleeping,
  sum(percentage_in_state) FILTER (WHERE state = 'D') AS uninterruptible_sleep,
  sum(percentage_in_state) FILTER (WHERE state GLOB '[IKNPTWXZtx]') AS other
FROM sched_time_in_state_for_thread
GROUP BY utid;

-- The rows that reach into an interval, with the time that they have there as `inside`.
CREATE PERFETTO MACRO _rows_in_interval(source TableOrSubquery, start Expr, length Expr)
RETURNS TableOrSubquery AS (
  SELECT *, min(ts + dur, $start + $length) - max(ts, $start) AS inside
  FROM $source
  WHERE dur > 0 AND ts < $start + max($length, 1) AND ts + dur > $start
);

-- A thread's time in each state and on each CPU, within an interval.
CREATE PERFETTO FUNCTION sched_time_in_state_and_cpu_for_thread_in_interval(
  -- Start of the interval.
  ts TIMESTAMP,
  -- Its duration.
  dur DURATION,
  -- The thread.
  utid JOINID(thread.id)
)
RETURNS TABLE(
  -- A state.
  state STRING,
  -- Whether an uninterruptible sleep was for IO, if that is known.
  io_wait BOOL,
  -- The CPU, if the thread was running.
  cpu LONG,
  -- The kernel function that it slept in, if that is known.
  blocked_function STRING,
  -- The time spent so. The longest comes first.
  dur DURATION
) AS
SELECT state, io_wait, cpu, blocked_function, sum(inside) AS dur
FROM _rows_in_interval!(thread_state, $ts, $dur)
WHERE utid = $utid
GROUP BY state, io_wait, cpu, blocked_function
ORDER BY sum(inside) DESC;

-- A thread's time in each state, within an interval.
CREATE PERFETTO FUNCTION sched_time_in_state_for_thread_in_interval(
  -- Start of the interval.
  ts TIMESTAMP,
  -- Its duration.
  dur DURATION,
  -- The thread.
  utid JOINID(thread.id)
)
RETURNS TABLE(
  -- A state.
  state STRING,
  -- Whether an uninterruptible sleep was for IO, if that is known.
  io_wait BOOL,
  -- The kernel function that it slept in, if that is known.
  blocked_function STRING,
  -- The time spent so. The longest comes first.
  dur DURATION
) AS
SELECT state, io_wait, blocked_function, sum(inside) AS dur
FROM _rows_in_interval!(thread_state, $ts, $dur)
WHERE utid = $utid
GROUP BY state, io_wait, blocked_function
ORDER BY sum(inside) DESC;

-- A CPU's time within an interval, by the state that its threads were left in.
CREATE PERFETTO FUNCTION sched_time_in_state_for_cpu_in_interval(
  -- The CPU.
  cpu LONG,
  -- Start of the interval.
  ts TIMESTAMP,
  -- Its duration.
  dur DURATION
)
RETURNS TABLE(
  -- An end_state of sched.
  end_state STRING,
  -- The time of the runs that ended in it.
  dur DURATION
) AS
SELECT end_state, sum(inside) AS dur
FROM _rows_in_interval!(sched, $ts, $dur)
WHERE cpu = $cpu
GROUP BY end_state;
