-- The time that slices spend outside their children.

-- Every slice, with its own share of its duration.
CREATE PERFETTO VIEW slice_self_dur(
  -- The slice.
  id ID(slice.id),
  -- Its duration, less those of its children.
  self_dur DURATION
) AS
SELECT s.id, s.dur - coalesce((SELECT sum(c.dur) FROM slice AS c WHERE c.parent_id = s.id), 0) AS self_dur
FROM slice AS s;
