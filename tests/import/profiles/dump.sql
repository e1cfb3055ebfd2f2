-- The profile tables without their row ids, as both Perfetto and Tracespool can show them.
-- To record from Perfetto, prefix the two aggregate tables with __intrinsic_ and leave the comments
-- out of perf_script.txt.
CREATE PERFETTO TABLE stack AS
WITH RECURSIVE walk(callsite_id, stack) AS (
  SELECT c.id, f.name FROM stack_profile_callsite c
  JOIN stack_profile_frame f ON f.id = c.frame_id WHERE c.parent_id IS NULL
  UNION ALL
  SELECT c.id, walk.stack || ';' || f.name FROM walk
  JOIN stack_profile_callsite c ON c.parent_id = walk.callsite_id
  JOIN stack_profile_frame f ON f.id = c.frame_id
)
SELECT * FROM walk;

SELECT DISTINCT f.name, rel_pc, deobfuscated_name, f.type, m.name AS file, build_id, start, end,
  exact_offset, start_offset, load_bias, s.name AS symbol, source_file, line_number, inlined
FROM stack_profile_frame f
JOIN stack_profile_mapping m ON m.id = f.mapping
LEFT JOIN stack_profile_symbol s USING (symbol_set_id)
ORDER BY 1, 2, 5, 12;

SELECT ts, pid, tid, t.name, p.name AS process, stack, process_priority
FROM cpu_profile_stack_sample
JOIN thread t USING (utid) LEFT JOIN process p USING (upid) JOIN stack USING (callsite_id)
ORDER BY 1, 6;

SELECT ts, tid, cpu, cpu_mode, stack, unwind_error, perf_session_id
FROM perf_sample JOIN thread USING (utid) LEFT JOIN stack USING (callsite_id)
ORDER BY 1;

SELECT t.name, t.cpu, perf_session_id, is_timebase, ts, value
FROM perf_counter_track t LEFT JOIN counter c ON c.track_id = t.id
ORDER BY 1, 2, 3, 5;

SELECT ts, pid, heap_name, stack, count, size
FROM heap_profile_allocation JOIN process USING (upid) JOIN stack USING (callsite_id)
ORDER BY 1, 2, 3, 4, 6;

SELECT scope, name, sample_type_type, sample_type_unit, stack, value
FROM aggregate_sample s
JOIN aggregate_profile p ON p.id = s.aggregate_profile_id JOIN stack USING (callsite_id)
ORDER BY 2, 5, 6;

SELECT name, idx, value FROM stats
WHERE value != 0 AND (name GLOB 'heapprofd_*' OR name GLOB 'perf_*')
ORDER BY 1, 2;
