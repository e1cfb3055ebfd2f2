// What the list of tracks is made from. Each large table is read once, a column at a time.
import type { Trace } from "../app/trace";
import { flag, num, orNull, type RowOf, text } from "../rpc/session";
import { IS_KERNEL, NOT_IDLE } from "./sources";

const id = orNull(num);

const PROCESS = { upid: num, pid: num, name: text, isKernel: flag };
const PROCESSES = `SELECT upid, pid, name, ${IS_KERNEL} AS isKernel FROM process p`;

const THREAD = {
  utid: num,
  tid: num,
  name: text,
  upid: id,
  isMain: flag,
  isScheduled: flag,
  cpuTime: num,
  samples: num,
};
const THREADS = `
  SELECT utid, tid, name, upid, is_main_thread AS isMain, samples,
    cpuTime IS NOT NULL AND NOT is_idle AS isScheduled, iif(is_idle, 0, cpuTime) AS cpuTime
  FROM thread
  LEFT JOIN (SELECT utid, sum(max(dur, 1)) AS cpuTime FROM sched GROUP BY utid) USING (utid)
  LEFT JOIN (SELECT utid, count(ts) AS samples FROM profile_sample GROUP BY utid) USING (utid)`;

const TRACK = {
  id: num,
  name: text,
  type: text,
  parent: text,
  lanesOf: id,
  utid: id,
  upid: id,
  cpu: id,
  /** These two are 0 for a counter. */
  depths: num,
  slices: num,
  points: num,
  low: num,
  /** Null for slices. */
  high: id,
  unit: text,
};
const TRACKS = `
  SELECT t.id, t.name, t.type, parent.name AS parent, t.track_group_id AS lanesOf,
    ifnull(tt.utid, tc.utid) AS utid, ifnull(pt.upid, pc.upid) AS upid,
    extract_arg(t.dimension_arg_set_id, 'cpu') AS cpu, depths, slices, points, low, c.unit,
    iif(t.type = 'cpu_idle', ifnull(deepest, 0), high) AS high
  FROM track t
  LEFT JOIN (SELECT track_id AS id, max(depth) + 1 AS depths, count(*) AS slices
             FROM slice GROUP BY track_id) s ON s.id = t.id
  LEFT JOIN (SELECT track_id AS id, count(*) AS points, min(value) AS low, max(value) AS high,
               max(iif(value < ${NOT_IDLE}, value, NULL)) AS deepest
             FROM counter GROUP BY track_id) v ON v.id = t.id
  LEFT JOIN track parent ON parent.id = t.parent_id
  LEFT JOIN thread_track tt ON tt.id = t.id
  LEFT JOIN process_track pt ON pt.id = t.id
  LEFT JOIN counter_track c ON c.id = t.id
  LEFT JOIN thread_counter_track tc ON tc.id = t.id
  LEFT JOIN process_counter_track pc ON pc.id = t.id
  WHERE slices OR v.high IS NOT NULL
  ORDER BY t.id`;

const OTHERS = `
  SELECT 'cpu' AS kind, cpu AS value FROM sched GROUP BY cpu
  UNION ALL SELECT 'log', source FROM log GROUP BY source
  UNION ALL SELECT 'loose', 1
    WHERE EXISTS (SELECT 1 FROM profile_sample WHERE utid IS NULL AND ts IS NOT NULL)
  ORDER BY 2`;

export type ThreadFacts = RowOf<typeof THREAD>;
export type TrackFacts = RowOf<typeof TRACK>;
export type Facts = Awaited<ReturnType<typeof loadFacts>>;

export async function loadFacts({ session }: Trace, signal?: AbortSignal) {
  const [processes, threads, tracks, others] = await Promise.all([
    session.query(PROCESSES, PROCESS, { signal }),
    session.query(THREADS, THREAD, { signal }),
    session.query(TRACKS, TRACK, { signal }),
    session.query(OTHERS, { kind: text, value: text }, { signal }),
  ]);
  const all = (kind: string) => others.filter((row) => row.kind === kind).map((row) => row.value);
  return {
    processes,
    threads,
    tracks,
    cpus: all("cpu").map(Number),
    logs: all("log"),
    /** Samples of no thread. */
    hasLooseSamples: all("loose").length > 0,
  };
}
