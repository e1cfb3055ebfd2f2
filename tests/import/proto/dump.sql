-- Every table that track events fill. recorded/CASE.csv is what Perfetto v58.2 prints for
-- `-q dump.sql` on that case of tests/support/track_events.py.
CREATE VIEW arg_list AS
SELECT arg_set_id, group_concat(key || '=' || value_type || ':' ||
  coalesce(int_value, real_value, string_value, '') ||
  iif(flat_key = key, '', '@' || flat_key), ' ') AS args
FROM (SELECT * FROM args ORDER BY arg_set_id, key) GROUP BY arg_set_id;

SELECT upid, pid, name, start_ts, args FROM process LEFT JOIN arg_list USING (arg_set_id)
ORDER BY upid;

SELECT utid, tid, name, upid, is_main_thread, args
FROM thread LEFT JOIN arg_list USING (arg_set_id) ORDER BY utid;

SELECT id, name, type, parent_id, d.args AS dimensions, s.args AS source,
  (SELECT unit FROM counter_track c WHERE c.id = track.id) AS unit
FROM track
LEFT JOIN arg_list d ON d.arg_set_id = dimension_arg_set_id
LEFT JOIN arg_list s ON s.arg_set_id = source_arg_set_id
ORDER BY id;

SELECT id, ts, dur, track_id, category, name, depth, parent_id, thread_ts, thread_dur,
  thread_instruction_count, thread_instruction_delta, args
FROM slice LEFT JOIN arg_list USING (arg_set_id) ORDER BY id;

SELECT ts, track_id, value, args FROM counter LEFT JOIN arg_list USING (arg_set_id) ORDER BY id;

SELECT slice_out, slice_in, trace_id FROM flow ORDER BY id;

SELECT ts, utid, prio, tag, msg FROM android_logs ORDER BY ts;

-- A trace with no snapshots gets none, where Perfetto makes one up.
SELECT ts, clock_id, clock_name, clock_value, snapshot_id FROM clock_snapshot
WHERE EXISTS (SELECT 1 FROM clock_snapshot WHERE clock_id = 3) ORDER BY id;

-- Without a uuid in the trace, one is made up: it starts with zeros.
SELECT name, key_type, int_value, str_value FROM metadata
WHERE name NOT IN ('trace_config_pbtxt', 'trace_size_bytes', 'trace_type')
  AND NOT (name = 'trace_uuid' AND str_value GLOB '00000000-*')
ORDER BY 1, 3, 4;

SELECT name, idx, value FROM stats
WHERE value != 0 AND name NOT GLOB '*_duration_ns' AND name NOT IN ('clock_sync_cache_miss',
  'clock_sync_failure_unknown_source_clock', 'interned_data_tokenizer_errors',
  'slice_end_without_begin')
ORDER BY 1, 2;
