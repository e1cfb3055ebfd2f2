-- Every table that system and Android packets fill. recorded/CASE.csv is what Perfetto v58.2 prints
-- for `-q dump.sql` on that case of tests/support/android_packets.py.
CREATE VIEW arg_list AS
SELECT arg_set_id, group_concat(key || '=' || value_type || ':' ||
  coalesce(int_value, real_value, string_value, 'NULL'), ' ') AS args
FROM (SELECT * FROM args ORDER BY arg_set_id, key) GROUP BY arg_set_id;

SELECT upid, pid, name, start_ts, parent_upid, uid, android_appid, android_user_id, cmdline, args
FROM process LEFT JOIN arg_list USING (arg_set_id) ORDER BY upid;

SELECT utid, tid, name, upid, is_main_thread FROM thread ORDER BY utid;

SELECT * FROM filedescriptor ORDER BY id;

SELECT cpu, cluster_id, processor, capacity, args
FROM cpu LEFT JOIN arg_list USING (arg_set_id) ORDER BY cpu;

SELECT cpu, ucpu, freq FROM cpu_available_frequencies ORDER BY cpu, id;

-- The descriptions of the kinds of process memory are our own.
SELECT t.id, t.name, t.type, unit, d.args AS dimensions,
  iif(t.type = 'process_memory', NULL, s.args) AS source
FROM track t LEFT JOIN counter_track USING (id)
LEFT JOIN arg_list d ON d.arg_set_id = t.dimension_arg_set_id
LEFT JOIN arg_list s ON s.arg_set_id = t.source_arg_set_id
ORDER BY t.id;

SELECT ts, track_id, value, args FROM counter LEFT JOIN arg_list USING (arg_set_id) ORDER BY id;

SELECT * FROM gpu_counter_group ORDER BY id;

SELECT id, ts, dur, track_id, name, iif(ts < 1000, args, NULL) AS early_args
FROM slice LEFT JOIN arg_list USING (arg_set_id) ORDER BY id;

SELECT slice_out, slice_in FROM flow ORDER BY id;

SELECT id, ts, dur, track_id, category, name, depth, parent_id, display_frame_token,
  surface_frame_token, upid, layer_name, extract_arg(arg_set_id, 'Layer name') AS layer_arg
FROM expected_frame_timeline_slice ORDER BY id;

SELECT id, ts, dur, track_id, name, display_frame_token, surface_frame_token, upid, layer_name,
  present_type, on_time_finish, gpu_composition, jank_type, jank_severity_type, prediction_type,
  jank_tag, jank_tag_experimental, jank_score, latched_unsignaled_count,
  addressable_unsignaled_latch_count, latched_fence_state
FROM actual_frame_timeline_slice ORDER BY id;

SELECT * FROM android_logs ORDER BY id;

SELECT * FROM package_list ORDER BY id;

SELECT name, key_type, int_value, str_value FROM metadata WHERE name NOT GLOB 'trace_*' ORDER BY 1;

SELECT name, severity, source, value FROM stats
WHERE value != 0 AND name NOT GLOB '*_duration_ns'
  AND name NOT IN ('clock_sync_cache_miss', 'interned_data_tokenizer_errors')
ORDER BY 1;
