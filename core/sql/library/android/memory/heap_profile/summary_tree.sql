-- The tree of the stacks that allocated native memory.

-- The stacks of heap_profile_allocation as one tree for all processes, with inlined functions as
-- nodes of their own.
CREATE PERFETTO TABLE android_heap_profile_summary_tree(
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
  -- Bytes that this call allocated itself and that were not freed.
  self_size LONG,
  -- The same, with what its callees allocated.
  cumulative_size LONG,
  -- Bytes that this call allocated itself, freed or not.
  self_alloc_size LONG,
  -- The same, with what its callees allocated.
  cumulative_alloc_size LONG
) AS
SELECT id, parent_id, name, mapping_name, source_file, line_number,
  self AS self_size, total AS cumulative_size,
  second_self AS self_alloc_size, second_total AS cumulative_alloc_size
FROM _callsite_tree(
  'SELECT callsite_id, size AS weight FROM heap_profile_allocation',
  'SELECT callsite_id, size AS weight FROM heap_profile_allocation WHERE size > 0');
