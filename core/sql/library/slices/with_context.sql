-- Slices with the names and ids of the tracks, threads and processes that they belong to.

-- The slices on tracks of threads.
CREATE PERFETTO VIEW thread_slice(
  -- The slice.
  id ID(slice.id),
  -- Start.
  ts TIMESTAMP,
  -- Duration; -1 if it never ends.
  dur DURATION,
  -- Category.
  category STRING,
  -- Name.
  name STRING,
  -- The track that it lies on.
  track_id JOINID(track.id),
  -- That track's name.
  track_name STRING,
  -- The thread's name.
  thread_name STRING,
  -- The thread.
  utid JOINID(thread.id),
  -- The system's id for the thread.
  tid LONG,
  -- 1 for the first thread of its process.
  is_main_thread BOOL,
  -- The process's name.
  process_name STRING,
  -- The process.
  upid JOINID(process.id),
  -- The system's id for the process.
  pid LONG,
  -- Nesting depth, from 0.
  depth LONG,
  -- The slice that encloses it.
  parent_id JOINID(slice.id),
  -- Its arguments, in args.
  arg_set_id ARGSETID,
  -- The thread's CPU time at the start.
  thread_ts TIMESTAMP,
  -- CPU time that the thread used.
  thread_dur DURATION
) AS
SELECT
  s.id, s.ts, s.dur, s.category, s.name, s.track_id, k.name AS track_name,
  t.name AS thread_name, t.utid, t.tid, t.is_main_thread, p.name AS process_name, p.upid, p.pid,
  s.depth, s.parent_id, s.arg_set_id, s.thread_ts, s.thread_dur
FROM slice AS s
JOIN thread_track AS k ON k.id = s.track_id
JOIN thread AS t ON t.utid = k.utid
LEFT JOIN process AS p ON p.upid = t.upid;

-- The slices on tracks of whole processes, such as async ones.
CREATE PERFETTO VIEW process_slice(
  -- The slice.
  id ID(slice.id),
  -- Start.
  ts TIMESTAMP,
  -- Duration; -1 if it never ends.
  dur DURATION,
  -- Category.
  category STRING,
  -- Name.
  name STRING,
  -- The track that it lies on.
  track_id JOINID(track.id),
  -- That track's name.
  track_name STRING,
  -- The process's name.
  process_name STRING,
  -- The process.
  upid JOINID(process.id),
  -- The system's id for the process.
  pid LONG,
  -- Nesting depth, from 0.
  depth LONG,
  -- The slice that encloses it.
  parent_id JOINID(slice.id),
  -- Its arguments, in args.
  arg_set_id ARGSETID,
  -- The thread's CPU time at the start.
  thread_ts TIMESTAMP,
  -- CPU time that the thread used.
  thread_dur DURATION
) AS
SELECT
  s.id, s.ts, s.dur, s.category, s.name, s.track_id, k.name AS track_name,
  p.name AS process_name, p.upid, p.pid,
  s.depth, s.parent_id, s.arg_set_id, s.thread_ts, s.thread_dur
FROM slice AS s
JOIN process_track AS k ON k.id = s.track_id
JOIN process AS p ON p.upid = k.upid;

-- The rows of thread_slice, then those of process_slice with NULL for the thread.
CREATE PERFETTO VIEW thread_or_process_slice(
  -- The slice.
  id ID(slice.id),
  -- Start.
  ts TIMESTAMP,
  -- Duration; -1 if it never ends.
  dur DURATION,
  -- Category.
  category STRING,
  -- Name.
  name STRING,
  -- The track that it lies on.
  track_id JOINID(track.id),
  -- That track's name.
  track_name STRING,
  -- The thread's name.
  thread_name STRING,
  -- The thread.
  utid JOINID(thread.id),
  -- The system's id for the thread.
  tid LONG,
  -- The process's name.
  process_name STRING,
  -- The process.
  upid JOINID(process.id),
  -- The system's id for the process.
  pid LONG,
  -- Nesting depth, from 0.
  depth LONG,
  -- The slice that encloses it.
  parent_id JOINID(slice.id),
  -- Its arguments, in args.
  arg_set_id ARGSETID
) AS
SELECT
  id, ts, dur, category, name, track_id, track_name, thread_name, utid, tid,
  process_name, upid, pid, depth, parent_id, arg_set_id
FROM thread_slice
UNION ALL
SELECT
  id, ts, dur, category, name, track_id, track_name, NULL, NULL, NULL,
  process_name, upid, pid, depth, parent_id, arg_set_id
FROM process_slice;
