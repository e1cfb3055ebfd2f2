import type { Trace } from "../app/trace";

interface Example {
  title: string;
  needs?: keyof Trace["has"];
  sql: string;
}

const TOP_EVENT = `CREATE OR REPLACE PERFETTO VIEW top_event AS
SELECT * FROM profile_sample
WHERE event = (SELECT event FROM profile_sample GROUP BY 1 ORDER BY count(*) DESC LIMIT 1);`;

const EXAMPLES: Example[] = [
  {
    title: "Longest slices",
    needs: "slices",
    sql: `SELECT id, ts, dur, name, category
FROM slice
ORDER BY dur DESC
LIMIT 100;`,
  },
  {
    title: "Time by slice name",
    needs: "slices",
    sql: `SELECT name, count(*) AS count, sum(dur) AS total_ns, max(dur) AS longest_ns
FROM slice
WHERE dur >= 0
GROUP BY name
ORDER BY total_ns DESC;`,
  },
  {
    title: "Slices with their threads",
    needs: "slices",
    sql: `INCLUDE PERFETTO MODULE slices.with_context;

SELECT id AS slice_id, ts, dur, name, thread_name, process_name
FROM thread_slice;`,
  },
  {
    title: "Hottest functions",
    needs: "samples",
    sql: `${TOP_EVENT}

SELECT name, mapping_name, self_weight, total_weight
FROM call_tree_functions('top_event');`,
  },
  {
    title: "Hot call paths",
    needs: "samples",
    sql: `${TOP_EVENT}

SELECT printf('%*s%s', 2 * depth, '', name) AS call, total_weight
FROM call_tree('top_event')
WHERE min_share = 0.02;`,
  },
  {
    title: "Samples by thread",
    needs: "timedSamples",
    sql: `SELECT tid, thread.name, event, count(*) AS samples, sum(weight) AS weight
FROM profile_sample JOIN thread USING (utid)
GROUP BY utid, event
ORDER BY samples DESC;`,
  },
  {
    title: "CPU time by process",
    needs: "sched",
    sql: `SELECT pid, process.name, sum(dur) / 1e6 AS cpu_ms
FROM sched JOIN thread USING (utid) JOIN process USING (upid)
WHERE dur > 0 AND NOT is_idle
GROUP BY upid
ORDER BY cpu_ms DESC;`,
  },
  {
    title: "Longest waits for a CPU",
    needs: "sched",
    sql: `SELECT ts, dur, tid, thread.name
FROM thread_state JOIN thread USING (utid)
WHERE state IN ('R', 'R+')
ORDER BY dur DESC
LIMIT 100;`,
  },
  {
    title: "Range of each counter",
    needs: "counters",
    sql: `SELECT track.name, count(*) AS count, min(value) AS least, max(value) AS most
FROM counter JOIN track ON track.id = track_id
GROUP BY track_id
ORDER BY count DESC;`,
  },
  {
    title: "Warnings and errors in logs",
    needs: "logs",
    sql: `SELECT ts, source, level, tag, msg
FROM log
WHERE level IN ('warning', 'error', 'fatal');`,
  },
  {
    title: "Tables and functions",
    sql: `SELECT name, kind, module, description
FROM reference_objects;`,
  },
];

export const examplesFor = ({ has }: Trace): Example[] =>
  EXAMPLES.filter(({ needs }) => !needs || has[needs]);
