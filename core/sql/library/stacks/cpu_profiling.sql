-- The samples of CPU profilers, whichever took them, and the tree of their stacks.

-- Samples that have a time and a stack, and were taken on a clock, on cycles or on instructions.
CREATE PERFETTO TABLE cpu_profiling_samples(
  -- The row of profile_sample.
  id LONG,
  -- When it was taken.
  ts TIMESTAMP,
  -- The thread.
  utid JOINID(thread.id),
  -- The system's id for the thread.
  tid LONG,
  -- The thread's name.
  thread_name STRING,
  -- The row in cpu.
  ucpu LONG,
  -- The CPU.
  cpu LONG,
  -- The leaf of its stack.
  callsite_id LONG,
  -- The profiler that took it.
  source STRING
) AS
WITH cpu_event AS MATERIALIZED (
  SELECT event FROM (SELECT DISTINCT event FROM profile_sample)
  -- A raw event may be anything, so it is kept.
  WHERE event REGEXP 'clock|^samples$|config=|^r[0-9a-f]+(:|$)'
    OR (event REGEXP 'cycles|instructions' AND event NOT REGEXP 'stalled|branch')
)
SELECT s.id, s.ts, s.utid, t.tid, t.name AS thread_name, s.cpu AS ucpu, s.cpu, s.callsite_id,
  CASE
    WHEN s.source IN ('perf', 'simpleperf') THEN 'linux.perf'
    WHEN s.source = 'proto' THEN iif(s.event = 'samples', 'chrome', 'linux.perf')
    WHEN s.source = 'json' THEN 'legacy_v8'
    ELSE s.source
  END AS source
FROM profile_sample AS s
LEFT JOIN thread AS t ON t.utid = s.utid
WHERE s.ts IS NOT NULL AND s.callsite_id IS NOT NULL AND s.event IN cpu_event
ORDER BY s.ts;

-- The stacks of cpu_profiling_samples as a tree, with inlined functions as nodes of their own.
CREATE PERFETTO TABLE cpu_profiling_summary_tree(
  -- The node: one function at one call site.
  id LONG,
  -- Its caller; NULL for the outermost.
  parent_id LONG,
  -- The function's name.
  name STRING,
  -- The path of the file that holds its code.
  mapping_name STRING,
  -- Its source file, if known.
  source_file STRING,
  -- The source line, if known.
  line_number LONG,
  -- Samples whose stack ends here.
  self_count LONG,
  -- Samples whose stack passes through here or ends here.
  cumulative_count LONG
) AS
SELECT id, parent_id, name, mapping_name, source_file, line_number,
  self AS self_count, total AS cumulative_count
FROM _callsite_tree('SELECT callsite_id FROM cpu_profiling_samples');
