-- Names for the letters of scheduling states.

-- A state in words, such as `Sleeping` for `S`.
CREATE PERFETTO FUNCTION sched_state_to_human_readable_string(
  -- A state of thread_state, or an end_state of sched.
  short_name STRING
)
-- Its name. An unknown state is returned as it is.
RETURNS STRING AS
SELECT CASE $short_name
  WHEN 'D' THEN 'Uninterruptible Sleep'
  WHEN 'I' THEN 'Idle'
  WHEN 'K' THEN 'Wakekill'
  WHEN 'N' THEN 'No Load'
  WHEN 'P' THEN 'Parked'
  WHEN 'R' THEN 'Runnable'
  WHEN 'R+' THEN 'Runnable (Preempted)'
  WHEN 'S' THEN 'Sleeping'
  WHEN 'T' THEN 'Stopped'
  WHEN 'W' THEN 'Waking'
  WHEN 'X' THEN 'Exit (Dead)'
  WHEN 'Z' THEN 'Exit (Zombie)'
  WHEN 't' THEN 'Traced'
  WHEN 'x' THEN 'Task Dead'
  ELSE $short_name
END;

-- A state in words, with whether it was a wait for IO.
CREATE PERFETTO FUNCTION sched_state_io_to_human_readable_string(
  -- A state of thread_state.
  sched_state STRING,
  -- Its io_wait.
  io_wait BOOL
)
-- Its name, then ` (IO)` or ` (non-IO)` if that is known.
RETURNS STRING AS
SELECT coalesce(sched_state_to_human_readable_string($sched_state), '')
  || CASE $io_wait WHEN 1 THEN ' (IO)' WHEN 0 THEN ' (non-IO)' ELSE '' END;
