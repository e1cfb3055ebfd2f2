-- Finds launches by the slices that system_server writes, which depend on the version of Android.
-- It is for the library's own use.

INCLUDE PERFETTO MODULE android.frames.timeline;
INCLUDE PERFETTO MODULE slices.with_context;

CREATE PERFETTO TABLE _launch_marks AS
SELECT id, ts, dur, name
FROM slice
WHERE name GLOB 'launchingActivity#*' OR name GLOB 'MetricsLogger:*';

-- Every version has a slice `launching: PACKAGE`, which starts some way into the launch.
CREATE PERFETTO TABLE _launching AS
SELECT id, ts, dur, str_split(name, ': ', 1) AS package
FROM process_slice
WHERE name GLOB 'launching: *' AND coalesce(process_name, 'system_server') = 'system_server';

-- From Android 13, `launchingActivity#ID` spans the launch, and an instant
-- `launchingActivity#ID:completed-TYPE:PACKAGE` follows if it succeeds.
CREATE PERFETTO VIEW _numbered_launches AS
WITH
  marks AS (
    SELECT
      ts, dur, cast_int!(str_split(name, '#', 1)) AS startup_id,
      str_split(name, ':', 1) AS outcome, str_split(name, ':', 2) AS package
    FROM _launch_marks
    WHERE name GLOB 'launchingActivity#*'
  ),
  completions AS (
    SELECT startup_id, outcome, package, max(ts)
    FROM marks
    WHERE outcome GLOB 'completed*' AND outcome != 'completed-same-process' AND dur = 0
    GROUP BY startup_id
  )
SELECT
  startup_id, whole.ts, whole.dur,
  (
    SELECT iif(count(*) > 1, coalesce(max(dur) FILTER (WHERE package = done.package), whole.dur), whole.dur)
    FROM _launching
    WHERE ts BETWEEN whole.ts AND whole.ts + whole.dur
  ) AS dur_without_trampoline,
  done.package,
  regexp_extract(done.outcome, '^completed-(cold|warm|hot)$') AS startup_type
FROM marks AS whole
JOIN completions AS done USING (startup_id)
WHERE whole.outcome IS NULL AND whole.dur != 0;

-- From Android 10, a launch runs from its intent to the end of the one `launching` slice that begins
-- before the next intent.
CREATE PERFETTO VIEW _logged_launches AS
WITH
  intents AS (
    SELECT ts, lead(ts, 1, trace_end()) OVER (ORDER BY ts) AS next_ts
    FROM _launch_marks
    WHERE name = 'MetricsLogger:launchObserverNotifyIntentStarted'
  ),
  attempts AS (
    SELECT i.ts, i.next_ts, l.ts + l.dur - i.ts AS dur, l.package
    FROM intents AS i
    CROSS JOIN _launching AS l ON l.ts BETWEEN i.ts AND i.next_ts
    GROUP BY i.ts
    HAVING count(*) = 1
  )
SELECT ts, dur, package, NULL AS startup_type
FROM attempts AS a
WHERE EXISTS (
  SELECT 1 FROM _launch_marks
  WHERE ts BETWEEN a.ts AND a.next_ts
    AND name = 'MetricsLogger:launchObserverNotifyActivityLaunchFinished'
);

-- Before that, a hot launch has no `launching` slice: it runs from `activityResume` to the end of
-- the next frame.
CREATE PERFETTO VIEW _unlogged_launches AS
SELECT ts, dur, package, NULL AS startup_type FROM _launching
UNION ALL
SELECT s.ts, f.ts + f.dur - s.ts, coalesce(s.process_name, s.thread_name, 'unknown'), 'hot'
FROM thread_slice AS s
CROSS JOIN android_first_frame_after(s.ts) AS f
WHERE s.name = 'activityResume'
  AND NOT EXISTS (SELECT 1 FROM _launching WHERE ts <= s.ts AND s.ts < ts + dur);

CREATE PERFETTO TABLE _launches AS
WITH version AS (
  SELECT CASE
    WHEN EXISTS (SELECT 1 FROM _launch_marks WHERE name GLOB 'launchingActivity#*:*') THEN 13
    WHEN EXISTS (SELECT 1 FROM _launch_marks WHERE name GLOB 'MetricsLogger:*') THEN 10
    ELSE 9
  END AS number
)
SELECT * FROM _numbered_launches WHERE 13 IN version
UNION ALL
SELECT row_number() OVER (ORDER BY ts) - 1, ts, dur, dur, package, startup_type
FROM (
  SELECT * FROM _logged_launches WHERE 10 IN version
  UNION ALL
  SELECT * FROM _unlogged_launches WHERE 9 IN version
);
