-- Each track, counter value, slice and arg as a line, without row ids.
WITH described AS (
  SELECT arg_set_id, printf('%s:%s=%s', key, value_type, display_value) AS arg FROM args
)
SELECT printf('track %s %s %s', type, name, arg) AS line
FROM track LEFT JOIN described ON arg_set_id = dimension_arg_set_id
UNION ALL
SELECT printf('counter %05d %s %s %.1f %s', ts, name, unit, value, arg)
FROM counter JOIN counter_track t ON t.id = track_id LEFT JOIN described USING (arg_set_id)
UNION ALL
SELECT printf('slice %05d %d %d [%s %s %s] %s %s %s', ts, dur, depth, t.type, t.name,
  extract_arg(dimension_arg_set_id, 'utid'), category, s.name, arg)
FROM slice s JOIN track t ON t.id = track_id LEFT JOIN described USING (arg_set_id)
UNION ALL
SELECT printf('flow %d %d', a.ts, b.ts)
FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in
UNION ALL
SELECT printf('thread %d %d', utid, tid) FROM thread
UNION ALL
SELECT printf('stat %s %d', name, value) FROM stats
WHERE name IN ('truncated_sys_write_duration', 'kernel_trackevent_format_error') AND value
ORDER BY 1
