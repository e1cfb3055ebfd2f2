-- The launches of apps' activities. The trace needs the atrace category `am`.

INCLUDE PERFETTO MODULE android._packages;
INCLUDE PERFETTO MODULE android.startup._launches;
INCLUDE PERFETTO MODULE slices.with_context;

-- The steps of a launch that run in the app, and which tell how cold the launch was.
CREATE PERFETTO TABLE _launch_steps AS
SELECT ts, name, upid
FROM thread_slice
WHERE name IN ('bindApplication', 'activityStart', 'activityResume') AND is_main_thread;

-- The processes that handled each startup. There are several if the first one died.
CREATE PERFETTO TABLE android_startup_processes(
  -- The startup.
  startup_id JOINID(android_startups.startup_id),
  -- The process.
  upid JOINID(process.id),
  -- The system's id for it.
  pid LONG,
  -- `cold`, `warm` or `hot`.
  startup_type STRING
) AS
SELECT
  l.startup_id, p.upid, p.pid,
  CASE
    WHEN l.startup_type IS NOT NULL THEN l.startup_type
    WHEN NOT max(step.name = 'activityStart') THEN 'hot'
    WHEN NOT max(step.name = 'bindApplication') THEN 'warm'
    ELSE 'cold'
  END AS startup_type
FROM _launches AS l
JOIN (
  SELECT upid, pid, coalesce(package_name, name) AS package
  FROM process
  LEFT JOIN _process_package USING (upid)
) AS p USING (package)
JOIN _launch_steps AS step ON step.upid = p.upid AND step.ts BETWEEN l.ts AND l.ts + l.dur
GROUP BY l.startup_id, p.upid
HAVING max(step.name = 'activityResume');

-- Each launch of an activity.
CREATE PERFETTO VIEW android_startups(
  -- The startup.
  startup_id ID,
  -- Start.
  ts TIMESTAMP,
  -- End.
  ts_end TIMESTAMP,
  -- Duration.
  dur DURATION,
  -- The same, less any activity that only led to this one.
  dur_without_trampoline DURATION,
  -- The app's package.
  package STRING,
  -- `cold`, `warm` or `hot`, if that is known.
  startup_type STRING
) AS
SELECT
  l.startup_id, l.ts, l.ts + l.dur AS ts_end, l.dur, l.dur_without_trampoline, l.package,
  coalesce(
    l.startup_type,
    (SELECT max(startup_type) FROM android_startup_processes WHERE startup_id = l.startup_id)
  ) AS startup_type
FROM _launches AS l;

-- The threads of the processes that handled each startup.
CREATE PERFETTO VIEW android_startup_threads(
  -- The startup.
  startup_id JOINID(android_startups.startup_id),
  -- Its start.
  ts TIMESTAMP,
  -- Its duration.
  dur DURATION,
  -- The process.
  upid JOINID(process.id),
  -- The system's id for the process.
  pid LONG,
  -- The thread.
  utid JOINID(thread.id),
  -- The system's id for the thread.
  tid LONG,
  -- The thread's name.
  thread_name STRING,
  -- 1 for the first thread of its process.
  is_main_thread BOOL
) AS
SELECT
  l.startup_id, l.ts, l.dur, p.upid, p.pid, t.utid, t.tid, t.name AS thread_name, t.is_main_thread
FROM _launches AS l
CROSS JOIN android_startup_processes AS p ON p.startup_id = l.startup_id
CROSS JOIN thread AS t ON t.upid = p.upid;

-- The slices that begin on those threads during each startup.
CREATE PERFETTO VIEW android_thread_slices_for_all_startups(
  -- Start of the startup.
  startup_ts TIMESTAMP,
  -- Its end.
  startup_ts_end TIMESTAMP,
  -- The startup.
  startup_id JOINID(android_startups.startup_id),
  -- The thread.
  utid JOINID(thread.id),
  -- The system's id for the thread.
  tid LONG,
  -- The thread's name.
  thread_name STRING,
  -- 1 for the first thread of its process.
  is_main_thread BOOL,
  -- The slice's arguments, in args.
  arg_set_id ARGSETID,
  -- The slice.
  slice_id JOINID(slice.id),
  -- Its name.
  slice_name STRING,
  -- Its start.
  slice_ts TIMESTAMP,
  -- Its duration.
  slice_dur DURATION
) AS
SELECT
  t.ts AS startup_ts, t.ts + t.dur AS startup_ts_end, t.startup_id,
  t.utid, t.tid, t.thread_name, t.is_main_thread,
  s.arg_set_id, s.id AS slice_id, s.name AS slice_name, s.ts AS slice_ts, s.dur AS slice_dur
FROM android_startup_threads AS t
CROSS JOIN thread_track AS k ON k.utid = t.utid
CROSS JOIN slice AS s ON s.track_id = k.id AND s.ts BETWEEN t.ts AND t.ts + t.dur;

-- The slices of a startup whose names match a pattern.
CREATE PERFETTO FUNCTION android_slices_for_startup_and_slice_name(
  -- The startup.
  startup_id JOINID(android_startups.startup_id),
  -- A pattern for `GLOB`.
  slice_name STRING
)
RETURNS TABLE(
  -- The slice.
  slice_id JOINID(slice.id),
  -- Its name.
  slice_name STRING,
  -- Its start.
  slice_ts TIMESTAMP,
  -- Its duration.
  slice_dur DURATION,
  -- Its thread's name.
  thread_name STRING,
  -- The system's id for that thread.
  tid LONG,
  -- Its arguments, in args.
  arg_set_id ARGSETID
) AS
SELECT slice_id, slice_name, slice_ts, slice_dur, thread_name, tid, arg_set_id
FROM android_thread_slices_for_all_startups
WHERE startup_id = $startup_id AND slice_name GLOB $slice_name;

-- The slices in which classes are loaded during each startup.
CREATE PERFETTO VIEW android_class_loading_for_startup(
  -- The slice.
  slice_id JOINID(slice.id),
  -- The startup.
  startup_id JOINID(android_startups.startup_id),
  -- Its name.
  slice_name STRING,
  -- Its start.
  slice_ts TIMESTAMP,
  -- Its duration.
  slice_dur DURATION,
  -- Its thread's name.
  thread_name STRING,
  -- The system's id for that thread.
  tid LONG,
  -- Its arguments, in args.
  arg_set_id ARGSETID
) AS
SELECT slice_id, startup_id, slice_name, slice_ts, slice_dur, thread_name, tid, arg_set_id
FROM android_thread_slices_for_all_startups
WHERE slice_name GLOB 'L*;';

-- The long binder transactions that an app makes during its startup.
CREATE PERFETTO FUNCTION android_binder_transaction_slices_for_startup(
  -- The startup.
  startup_id JOINID(android_startups.startup_id),
  -- The nanoseconds that a transaction must exceed.
  threshold DOUBLE
)
RETURNS TABLE(
  -- The slice.
  id LONG,
  -- Its duration.
  slice_dur DURATION,
  -- Its thread's name.
  thread_name STRING,
  -- The name of the server's process.
  process STRING,
  -- Its arguments, in args.
  arg_set_id ARGSETID,
  -- 1 for the first thread of its process.
  is_main_thread BOOL
) AS
SELECT s.slice_id AS id, s.slice_dur, s.thread_name, p.name AS process, s.arg_set_id, s.is_main_thread
FROM android_thread_slices_for_all_startups AS s
CROSS JOIN process AS p ON p.pid = extract_arg(s.arg_set_id, 'destination process')
WHERE s.startup_id = $startup_id AND s.slice_name = 'binder transaction' AND s.slice_dur > $threshold;

-- The total duration of the slices of a startup whose names match a pattern.
CREATE PERFETTO FUNCTION android_sum_dur_for_startup_and_slice(
  -- The startup.
  startup_id JOINID(android_startups.startup_id),
  -- A pattern for `GLOB`.
  slice_name STRING
)
-- Nanoseconds, or NULL if none matches.
RETURNS LONG AS
SELECT sum(slice_dur)
FROM android_thread_slices_for_all_startups
WHERE startup_id = $startup_id AND slice_name GLOB $slice_name;

-- The same as `android_sum_dur_for_startup_and_slice`, for the main thread alone.
CREATE PERFETTO FUNCTION android_sum_dur_on_main_thread_for_startup_and_slice(
  -- The startup.
  startup_id JOINID(android_startups.startup_id),
  -- A pattern for `GLOB`.
  slice_name STRING
)
-- Nanoseconds, or NULL if none matches.
RETURNS LONG AS
SELECT sum(slice_dur)
FROM android_thread_slices_for_all_startups
WHERE startup_id = $startup_id AND slice_name GLOB $slice_name AND is_main_thread;
