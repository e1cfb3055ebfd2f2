// The overview's queries. Each part has its own, so that a slow one holds up no other.
import type { Trace } from "../app/trace";
import { num, orNull, text } from "../rpc/session";

export const MOST_ROWS = 12;

export const readInputs = ({ session }: Trace, signal: AbortSignal) =>
  session.query(
    "SELECT name, format, size, host, assumption, problem FROM trace_input",
    { name: text, format: text, size: orNull(num), host: text, assumption: text, problem: text },
    { signal },
  );

export const readProblems = ({ session }: Trace, signal: AbortSignal) =>
  session.query(
    `SELECT name, severity, description, sum(value) AS count FROM stats
     WHERE value > 0 AND severity != 'info'
     GROUP BY name ORDER BY severity = 'notice', count DESC`,
    { name: text, severity: text, description: text, count: num },
    { signal },
  );

/** The binaries with the most frames that have no name. */
export const readUnnamed = ({ session }: Trace, signal: AbortSignal) =>
  session.query(
    `SELECT mapping.name, build_id, count(*) AS count
     FROM stack_profile_frame AS frame JOIN stack_profile_mapping AS mapping ON mapping.id = mapping
     WHERE ifnull(frame.name, '') = '' AND symbol_set_id IS NULL AND mapping.name != ''
     GROUP BY mapping.name ORDER BY count DESC LIMIT 5`,
    { name: text, build_id: text, count: num },
    { signal },
  );

const COUNTED = {
  Processes: "process WHERE upid != 0",
  Threads: "thread WHERE utid != 0",
  Slices: "slice",
  "Context switches": "sched",
  "Counter values": "counter",
  Samples: "profile_sample WHERE ts IS NOT NULL",
  Stacks: "(SELECT DISTINCT callsite_id FROM profile_sample WHERE ts IS NULL)",
  "Log entries": "log",
};

export async function readCounts({ session }: Trace, signal: AbortSignal) {
  const counts = [];
  for (const [label, rows] of Object.entries(COUNTED)) {
    const row = await session.first(`SELECT count(*) AS n FROM ${rows}`, { n: num }, { signal });
    if (row?.n) counts.push({ label, count: row.n });
  }
  return counts;
}

/** The best measure of being busy that the trace has, as rows of `utid` and `amount`. */
function measureOf({ has }: Trace) {
  if (has.sched && (has.slices || !has.samples))
    return {
      label: "CPU time",
      isTime: true,
      sql: "SELECT utid, sum(dur) AS amount FROM sched WHERE dur > 0 GROUP BY utid",
    };
  if (has.timedSamples)
    return {
      label: "Samples",
      isTime: false,
      sql: "SELECT utid, count(*) AS amount FROM profile_sample GROUP BY utid",
    };
  return {
    label: "Time in slices",
    isTime: true,
    sql: `SELECT utid, sum(total) AS amount
          FROM (SELECT track_id, sum(dur) AS total FROM slice WHERE depth = 0 AND dur > 0
                GROUP BY track_id)
          JOIN thread_track ON thread_track.id = track_id GROUP BY utid`,
  };
}

export async function readBusiest(trace: Trace, signal: AbortSignal) {
  const { sql, label, isTime } = measureOf(trace);
  const setup = `CREATE OR REPLACE PERFETTO TABLE _web_busy AS ${sql}`;
  const threads = await trace.session.query(
    `SELECT utid, tid, thread.name, process.name AS process, amount
     FROM _web_busy JOIN thread USING (utid) LEFT JOIN process USING (upid)
     WHERE NOT is_idle ORDER BY amount DESC, utid LIMIT ${MOST_ROWS}`,
    { utid: num, tid: num, name: text, process: text, amount: num },
    { signal, setup },
  );
  const processes = await trace.session.query(
    `SELECT pid, process.name, count(*) AS threads, ifnull(sum(amount), 0) AS amount
     FROM process JOIN thread USING (upid) LEFT JOIN _web_busy USING (utid)
     WHERE NOT is_idle GROUP BY upid ORDER BY amount DESC, upid LIMIT ${MOST_ROWS}`,
    { pid: num, name: text, threads: num, amount: num },
    { signal, setup },
  );
  return { label, isTime, threads, processes };
}
