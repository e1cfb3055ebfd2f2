-- Links each time that a thread ran to its wait for a CPU.

-- One row for each Running state that ends.
CREATE PERFETTO TABLE sched_previous_runnable_on_thread(
  -- The Running state.
  id JOINID(thread_state.id),
  -- The thread's last R or R+ state before it.
  prev_runnable_id JOINID(thread_state.id),
  -- Its last R state that another thread's wakeup began.
  prev_wakeup_runnable_id JOINID(thread_state.id)
) AS
SELECT id, prev_runnable_id, prev_wakeup_runnable_id
FROM (
  SELECT
    id, state,
    max(id) FILTER (WHERE state != 'Running') OVER earlier AS prev_runnable_id,
    max(id) FILTER (WHERE waker_utid IS NOT NULL AND irq_context IS NOT 1) OVER earlier
      AS prev_wakeup_runnable_id
  FROM thread_state
  WHERE state IN ('Running', 'R', 'R+') AND dur != -1
  WINDOW earlier AS (PARTITION BY utid ORDER BY id ROWS UNBOUNDED PRECEDING)
)
WHERE state = 'Running'
ORDER BY id;
