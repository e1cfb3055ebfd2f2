-- The tree of the stacks that perf sampled.

-- The stacks of perf_sample as a tree, with inlined functions as nodes of their own.
CREATE PERFETTO TABLE linux_perf_samples_summary_tree(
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
FROM _callsite_tree('perf_sample');
