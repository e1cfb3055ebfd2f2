-- Binder transactions, with both of their ends.

INCLUDE PERFETTO MODULE android._packages;
INCLUDE PERFETTO MODULE counters.intervals;
INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE slices.with_context;

-- How many of each kind of binder slice the processes of one name have.
CREATE PERFETTO VIEW android_binder_metrics_by_process(
  -- The process's name.
  process_name STRING,
  -- The system's id for it.
  pid LONG,
  -- The kind, such as `binder transaction`.
  slice_name STRING,
  -- The number of slices.
  event_count LONG
) AS
SELECT process_name, pid, name AS slice_name, count(*) AS event_count
FROM thread_slice
WHERE name GLOB 'binder*' AND upid IS NOT NULL
GROUP BY process_name, name;

-- The slices in which a server runs a method.
CREATE PERFETTO TABLE _binder_methods AS
SELECT id, parent_id, track_id, ts, name
FROM slice
WHERE name GLOB 'AIDL::*[Ss]erver' OR name GLOB 'HIDL::*server';

-- A reply holds its method. After a one-way call, the method comes next on the server's thread.
CREATE PERFETTO TABLE _binder_calls AS
SELECT
  client.id AS client_id, f.slice_in AS server_id, 1 AS is_sync,
  (SELECT min(id) FROM _binder_methods WHERE parent_id = f.slice_in) AS method_id
FROM flow AS f
CROSS JOIN slice AS client ON client.id = f.slice_out
WHERE client.name = 'binder transaction'
UNION ALL
SELECT client.id, f.slice_in, 0, received.method_id
FROM (
  SELECT id, is_method, lead(iif(is_method, id, NULL)) OVER (PARTITION BY track_id ORDER BY ts, id) AS method_id
  FROM (
    SELECT id, track_id, ts, 1 AS is_method FROM _binder_methods
    UNION ALL
    SELECT id, track_id, ts, 0 FROM slice WHERE name = 'binder async rcv'
  )
) AS received
CROSS JOIN flow AS f ON f.slice_in = received.id
CROSS JOIN slice AS client ON client.id = f.slice_out
WHERE NOT received.is_method AND client.name = 'binder transaction async';

-- The OOM score of its process when each slice of a call began.
CREATE PERFETTO TABLE _binder_oom_scores AS
SELECT id_0 AS id, id_1 AS score
FROM _interval_intersect!(
  (
    (
      SELECT id, ts, 0 AS dur, upid
      FROM thread_slice
      WHERE id IN (SELECT client_id FROM _binder_calls UNION ALL SELECT server_id FROM _binder_calls)
    ),
    (
      SELECT cast_int!(held.value) AS id, held.ts, held.dur, k.upid
      FROM counter_leading_intervals!((
        SELECT * FROM counter
        WHERE track_id IN (SELECT id FROM process_counter_track WHERE name = 'oom_score_adj')
      )) AS held
      CROSS JOIN process_counter_track AS k ON k.id = held.track_id
      WHERE held.dur > 0
    )
  ),
  (upid)
);

-- A duration without the time for which the device was suspended.
CREATE PERFETTO MACRO _awake_dur(ts Expr, dur Expr)
RETURNS Expr AS to_monotonic($ts + $dur) - to_monotonic($ts);

-- Every transaction that reached its server.
CREATE PERFETTO TABLE android_binder_txns(
  -- The interface in aidl_name.
  interface STRING,
  -- The method in aidl_name.
  method_name STRING,
  -- The name of the server's AIDL or HIDL slice, if it has one.
  aidl_name STRING,
  -- Start of that slice.
  aidl_ts TIMESTAMP,
  -- Its duration. For a one-way call, this is the server's work.
  aidl_dur DURATION,
  -- The client's slice.
  binder_txn_id JOINID(slice.id),
  -- The name of the client's process.
  client_process STRING,
  -- The name of the client's thread.
  client_thread STRING,
  -- The client's process.
  client_upid JOINID(process.id),
  -- The client's thread.
  client_utid JOINID(thread.id),
  -- The system's id for that thread.
  client_tid LONG,
  -- The system's id for that process.
  client_pid LONG,
  -- 1 if the client is the first thread of its process.
  is_main_thread BOOL,
  -- Start of the client's slice.
  client_ts TIMESTAMP,
  -- Its duration.
  client_dur DURATION,
  -- The server's slice.
  binder_reply_id JOINID(slice.id),
  -- The name of the server's process.
  server_process STRING,
  -- The name of the server's thread.
  server_thread STRING,
  -- The server's process.
  server_upid JOINID(process.id),
  -- The server's thread.
  server_utid JOINID(thread.id),
  -- The system's id for that thread.
  server_tid LONG,
  -- The system's id for that process.
  server_pid LONG,
  -- Start of the server's slice.
  server_ts TIMESTAMP,
  -- Its duration.
  server_dur DURATION,
  -- The client's oom_score_adj at client_ts.
  client_oom_score LONG,
  -- The server's oom_score_adj at server_ts.
  server_oom_score LONG,
  -- 0 for a one-way call.
  is_sync BOOL,
  -- client_dur without the time spent suspended.
  client_monotonic_dur DURATION,
  -- server_dur without the time spent suspended.
  server_monotonic_dur DURATION,
  -- The version of the client's package.
  client_package_version_code LONG,
  -- The version of the server's package.
  server_package_version_code LONG,
  -- 1 if the client's package is debuggable.
  is_client_package_debuggable BOOL,
  -- 1 if the server's package is debuggable.
  is_server_package_debuggable BOOL
) AS
SELECT
  str_split(m.name, '::', 2) AS interface, str_split(m.name, '::', 3) AS method_name,
  m.name AS aidl_name, m.ts AS aidl_ts, m.dur AS aidl_dur,
  c.id AS binder_txn_id, c.process_name AS client_process, c.thread_name AS client_thread,
  c.upid AS client_upid, c.utid AS client_utid, c.tid AS client_tid, c.pid AS client_pid,
  c.is_main_thread, c.ts AS client_ts, c.dur AS client_dur,
  s.id AS binder_reply_id, s.process_name AS server_process, s.thread_name AS server_thread,
  s.upid AS server_upid, s.utid AS server_utid, s.tid AS server_tid, s.pid AS server_pid,
  s.ts AS server_ts, s.dur AS server_dur,
  (SELECT score FROM _binder_oom_scores WHERE id = c.id) AS client_oom_score,
  (SELECT score FROM _binder_oom_scores WHERE id = s.id) AS server_oom_score,
  call.is_sync,
  _awake_dur!(c.ts, c.dur) AS client_monotonic_dur,
  _awake_dur!(s.ts, s.dur) AS server_monotonic_dur,
  client_package.version_code AS client_package_version_code,
  server_package.version_code AS server_package_version_code,
  client_package.debuggable AS is_client_package_debuggable,
  server_package.debuggable AS is_server_package_debuggable
FROM _binder_calls AS call
CROSS JOIN thread_slice AS c ON c.id = call.client_id
CROSS JOIN thread_slice AS s ON s.id = call.server_id
LEFT JOIN slice AS m ON m.id = call.method_id
LEFT JOIN _process_package AS client_package ON client_package.upid = c.upid
LEFT JOIN _process_package AS server_package ON server_package.upid = s.upid
WHERE c.upid IS NOT NULL AND s.upid IS NOT NULL AND c.dur >= 0 AND s.dur >= 0;

-- The states of both threads during each synchronous call. A server's side has an odd id.
CREATE PERFETTO VIEW _binder_states AS
SELECT
  t.binder_txn_id, t.client_ts, t.client_tid, t.binder_reply_id, t.server_ts, t.server_tid,
  iif(piece.id_0 % 2, 'binder_reply', 'binder_txn') AS thread_state_type,
  held.state, held.blocked_function, piece.dur
FROM _interval_intersect!(
  (
    (
      SELECT _auto_id * 2 AS id, client_ts AS ts, client_dur AS dur, client_utid AS utid
      FROM android_binder_txns WHERE is_sync
      UNION ALL
      SELECT _auto_id * 2 + 1, server_ts, server_dur, server_utid
      FROM android_binder_txns WHERE is_sync
    ),
    (SELECT id, ts, dur, utid FROM thread_state WHERE dur >= 0)
  ),
  (utid)
) AS piece
CROSS JOIN android_binder_txns AS t ON t._auto_id = piece.id_0 / 2
CROSS JOIN thread_state AS held ON held.id = piece.id_1;

-- The time that each side of each synchronous call spent in each scheduling state.
CREATE PERFETTO VIEW android_sync_binder_thread_state_by_txn(
  -- The client's slice.
  binder_txn_id LONG,
  -- Its start.
  client_ts TIMESTAMP,
  -- The system's id for the client's thread.
  client_tid LONG,
  -- The server's slice.
  binder_reply_id LONG,
  -- Its start.
  server_ts TIMESTAMP,
  -- The system's id for the server's thread.
  server_tid LONG,
  -- The side: `binder_txn` for the client and `binder_reply` for the server.
  thread_state_type STRING,
  -- A state.
  thread_state STRING,
  -- The time spent in it.
  thread_state_dur DURATION,
  -- How many times the thread was in it.
  thread_state_count LONG
) AS
SELECT
  binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid, thread_state_type,
  state AS thread_state, sum(dur) AS thread_state_dur, count(*) AS thread_state_count
FROM _binder_states
GROUP BY binder_txn_id, thread_state_type, state;

-- The time that each side of each synchronous call was blocked in each kernel function.
CREATE PERFETTO VIEW android_sync_binder_blocked_functions_by_txn(
  -- The client's slice.
  binder_txn_id LONG,
  -- Its start.
  client_ts TIMESTAMP,
  -- The system's id for the client's thread.
  client_tid LONG,
  -- The server's slice.
  binder_reply_id LONG,
  -- Its start.
  server_ts TIMESTAMP,
  -- The system's id for the server's thread.
  server_tid LONG,
  -- The side: `binder_txn` for the client and `binder_reply` for the server.
  thread_state_type STRING,
  -- A kernel function.
  blocked_function STRING,
  -- The time spent blocked in it.
  blocked_function_dur DURATION,
  -- How many times the thread blocked in it.
  blocked_function_count LONG
) AS
SELECT
  binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid, thread_state_type,
  blocked_function, sum(dur) AS blocked_function_dur, count(*) AS blocked_function_count
FROM _binder_states
WHERE blocked_function IS NOT NULL
GROUP BY binder_txn_id, thread_state_type, blocked_function;

-- The interface (2) or the method (1) of a call. They are counted from the end of the slice's name,
-- since a HIDL name has one part fewer than an AIDL one.
CREATE PERFETTO MACRO _method_part(position Expr)
RETURNS Expr AS reverse(str_split(reverse(aidl_name), '::', $position));

-- A profile of servers' time, whose stacks are the given columns of android_binder_txns.
CREATE PERFETTO MACRO _binder_profile(frames ExprList)
RETURNS Expr AS experimental_profile(cat_stacks $frames, 'duration', 'ns', server_dur);

-- The calls that a process makes: by its thread, then the server, the interface and the method.
CREATE PERFETTO FUNCTION android_binder_outgoing_graph(
  -- The client.
  upid JOINID(process.id)
)
RETURNS TABLE(
  -- A pprof profile of the servers' time.
  pprof BYTES
) AS
SELECT _binder_profile!((client_thread, server_process, _method_part!(2), _method_part!(1))) AS pprof
FROM android_binder_txns
WHERE client_upid = $upid OR $upid IS NULL;

-- The calls that a process serves: by the client, then the interface and the method.
CREATE PERFETTO FUNCTION android_binder_incoming_graph(
  -- The server.
  upid JOINID(process.id)
)
RETURNS TABLE(
  -- A pprof profile of the server's time.
  pprof BYTES
) AS
SELECT _binder_profile!((client_process, _method_part!(2), _method_part!(1))) AS pprof
FROM android_binder_txns
WHERE server_upid = $upid OR $upid IS NULL;

-- The calls between processes, within bounds on their OOM scores.
CREATE PERFETTO FUNCTION android_binder_graph(
  -- The lowest score of a client.
  min_client_oom_score LONG,
  -- The highest.
  max_client_oom_score LONG,
  -- The lowest score of a server.
  min_server_oom_score LONG,
  -- The highest.
  max_server_oom_score LONG
)
RETURNS TABLE(
  -- A pprof profile of the servers' time.
  pprof BYTES
) AS
SELECT _binder_profile!((client_process, server_process)) AS pprof
FROM android_binder_txns
WHERE client_oom_score BETWEEN $min_client_oom_score AND $max_client_oom_score
  AND server_oom_score BETWEEN $min_server_oom_score AND $max_server_oom_score;
