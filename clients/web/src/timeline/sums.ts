// The tables of totals for an area. Spans count only for their part that lies inside it.
import type { Trace } from "../app/trace";
import type { Scope } from "./scope";
import { IS_BUSY } from "./sources";

/** How a column is shown. A `share` is a duration, against the area's. */
export type Format = "text" | "count" | "time" | "share" | "value";

export interface Sum {
  title: string;
  /** Its SELECT has these columns, in order. */
  columns: [title: string, format: Format][];
  /** The column that orders it at first, from the greatest. */
  order: number;
  /** Reads :start, :end and :last, the end of the trace. */
  sql: string;
  setup?: string;
}

const END = "iif(dur < 0, :last, ts + dur)";
const INSIDE = `ts < :end AND (ts >= :start OR ${END} > :start)`;
const PART = `min(${END}, :end) - max(ts, :start)`;
const THREAD = "ifnull(t.name, 'Thread') || ' ' || t.tid";
const PROCESS = "ifnull(p.name, 'Process') || ' ' || p.pid";
const JOIN_OWNER = "LEFT JOIN thread t USING (utid) LEFT JOIN process p USING (upid)";

const OWNER_COLUMNS: Sum["columns"] = [
  ["Thread", "text"],
  ["Process", "text"],
];

/** The condition that a row is in one of the lists. Undefined if none can be. */
function among(scope: Scope | null, lists: Record<string, keyof Scope>): string | undefined {
  if (!scope) return "1";
  const tests = Object.entries(lists)
    .filter(([, list]) => scope[list].length > 0)
    .map(([column, list]) => `${column} IN (${scope[list].join(", ")})`);
  return tests.length ? `(${tests.join(" OR ")})` : undefined;
}

function sliceSums(chosen: string): Sum[] {
  const rows = `slice WHERE ${chosen} AND ${INSIDE}`;
  return [
    {
      title: "Slices by name",
      columns: [
        ["Name", "text"],
        ["Count", "count"],
        ["Total", "time"],
        ["Mean", "time"],
        ["Longest", "time"],
      ],
      order: 2,
      sql: `SELECT name, count(*), sum(${PART}), avg(${PART}), max(${PART}) FROM ${rows} GROUP BY name`,
    },
    {
      title: "Slices by thread",
      columns: [
        ...OWNER_COLUMNS,
        ["Count", "count"],
        ["Outermost", "time"],
        ["Of the area", "share"],
      ],
      order: 3,
      sql: `SELECT ${THREAD}, ${PROCESS}, sum(count), sum(total), sum(total)
        FROM (SELECT track_id, count(*) AS count, sum(iif(depth = 0, ${PART}, 0)) AS total
              FROM ${rows} GROUP BY track_id) s
        JOIN thread_track k ON k.id = s.track_id ${JOIN_OWNER} GROUP BY utid`,
    },
  ];
}

function cpuSums(chosen: string): Sum[] {
  const totalsBy = (key: string) => `(SELECT ${key}, count(*) AS count, sum(${PART}) AS total
    FROM sched WHERE ${chosen} AND ${IS_BUSY} AND ${INSIDE} GROUP BY ${key})`;
  const figures: Sum["columns"] = [
    ["Runs", "count"],
    ["CPU time", "time"],
    ["Of one CPU", "share"],
  ];
  return [
    {
      title: "CPU by thread",
      columns: [...OWNER_COLUMNS, ...figures],
      order: 3,
      sql: `SELECT ${THREAD}, ${PROCESS}, count, total, total FROM ${totalsBy("utid")} ${JOIN_OWNER}`,
    },
    {
      title: "CPU by process",
      columns: [["Process", "text"], ...figures],
      order: 2,
      sql: `SELECT ifnull(${PROCESS}, 'Unknown'), sum(count), sum(total), sum(total)
        FROM ${totalsBy("utid")} ${JOIN_OWNER} GROUP BY upid`,
    },
    {
      title: "By CPU",
      columns: [["CPU", "text"], ...figures],
      order: 2,
      sql: `SELECT 'CPU ' || cpu, count, total, total FROM ${totalsBy("cpu")}`,
    },
  ];
}

const stateSum = (chosen: string): Sum => ({
  title: "Thread states",
  columns: [
    ...OWNER_COLUMNS,
    ["State", "text"],
    ["Count", "count"],
    ["Total", "time"],
    ["Of the area", "share"],
  ],
  order: 4,
  setup: "INCLUDE PERFETTO MODULE sched.states",
  sql: `SELECT ${THREAD}, ${PROCESS}, sched_state_to_human_readable_string(state), count, total, total
    FROM (SELECT utid, state, count(*) AS count, sum(${PART}) AS total FROM thread_state
          WHERE ${chosen} AND ${INSIDE} GROUP BY utid, state) ${JOIN_OWNER}`,
});

const sampleSum = (chosen: string): Sum => ({
  title: "Samples",
  columns: [...OWNER_COLUMNS, ["Event", "text"], ["Samples", "count"], ["Weight", "count"]],
  order: 3,
  sql: `SELECT ${THREAD}, ${PROCESS}, event, count, weight
    FROM (SELECT utid, event, count(*) AS count, total(weight) AS weight FROM profile_sample
          WHERE ${chosen} AND ts >= :start AND ts < :end GROUP BY utid, event) ${JOIN_OWNER}`,
});

const counterSum = (chosen: string): Sum => ({
  title: "Counters",
  columns: [
    ["Counter", "text"],
    ["Of", "text"],
    ["Samples", "count"],
    ["Least", "value"],
    ["Mean", "value"],
    ["Greatest", "value"],
  ],
  order: 2,
  sql: `SELECT k.name, coalesce(${THREAD}, ${PROCESS},
        'CPU ' || extract_arg(k.dimension_arg_set_id, 'cpu')), count, low, mean, high
    FROM (SELECT track_id AS id, count(*) AS count, min(value) AS low, avg(value) AS mean,
            max(value) AS high
          FROM counter WHERE ${chosen} AND ts >= :start AND ts < :end GROUP BY track_id) s
    JOIN track k ON k.id = s.id
    LEFT JOIN thread_counter_track tk ON tk.id = s.id LEFT JOIN thread t ON t.utid = tk.utid
    LEFT JOIN process_counter_track pk ON pk.id = s.id LEFT JOIN process p ON p.upid = pk.upid`,
});

/** Those that can have rows. */
export function sumsOf({ has }: Trace, scope: Scope | null): Sum[] {
  const slices = has.slices && among(scope, { track_id: "sliceTracks" });
  const running = among(scope, { cpu: "cpus", utid: "utids" });
  const threads = has.sched && among(scope, { utid: "utids" });
  const counters = has.counters && among(scope, { track_id: "counterTracks" });
  return [
    ...(slices ? sliceSums(slices) : []),
    ...(has.sched && running ? cpuSums(running) : []),
    ...(threads ? [stateSum(threads)] : []),
    ...(has.timedSamples && running ? [sampleSum(running)] : []),
    ...(counters ? [counterSum(counters)] : []),
  ];
}
