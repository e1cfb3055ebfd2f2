-- Every table that Android's kernel events fill. recorded/CASE.csv is what Perfetto v58.2 prints for
-- `-q dump.sql` on that case of tests/support/android_events.py.
CREATE VIEW arg_list AS
SELECT arg_set_id, group_concat(key || '=' || value_type || ':' ||
  coalesce(int_value, real_value, string_value, 'NULL'), ' ') AS args
FROM (SELECT * FROM args ORDER BY arg_set_id, key) GROUP BY arg_set_id;

CREATE VIEW tracks AS
SELECT id AS track_id, printf('%s %s (%s)', type, name, args) AS track
FROM track LEFT JOIN arg_list ON arg_set_id = dimension_arg_set_id;

SELECT utid, tid, upid, pid FROM thread LEFT JOIN process USING (upid) ORDER BY utid;

SELECT id, ts, dur, track, category, name, depth, args
FROM slice JOIN tracks USING (track_id) LEFT JOIN arg_list USING (arg_set_id) ORDER BY id;

SELECT slice_out, slice_in FROM flow ORDER BY id;

SELECT ts, track, value, args
FROM counter JOIN tracks USING (track_id) LEFT JOIN arg_list USING (arg_set_id) ORDER BY id;

SELECT name, severity, value FROM stats
WHERE value != 0 AND (name GLOB 'systrace_*' OR name GLOB 'rss_stat_*' OR name GLOB 'mm_*')
ORDER BY 1;
