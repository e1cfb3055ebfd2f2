// Which stacks the flame graph is made of: what the URL holds of that, and its SQL.
import { formatBytes, formatDuration, formatLarge } from "../app/format";
import {
  type Area,
  asArea,
  asInteger,
  asList,
  asText,
  type Codec,
  oneOf,
  urlSignal,
} from "../app/state";
import type { Trace } from "../app/trace";
import { flag, num, quoted, text } from "../rpc/session";
import { type Scope, scopeOfArea } from "../timeline/scope";

/** One side of a comparison. Null chooses all. */
export interface Filter {
  input: number | null;
  upid: number | null;
  utid: number | null;
  area: Area | null;
}

const asFilter: Codec<Filter> = {
  parse(text) {
    const [input, upid, utid, area] = asList.parse(text);
    const idOf = (id?: string) => (id ? asInteger.parse(id) : null);
    const ids = { input: idOf(input), upid: idOf(upid), utid: idOf(utid) };
    return { ...ids, area: area ? asArea.parse(area) : null };
  },
  print: ({ input, upid, utid, area }) =>
    asList.print([input, upid, utid, area && asArea.print(area)].map((part) => String(part ?? ""))),
};

const asIds: Codec<readonly number[]> = {
  parse: (text) => asList.parse(text).map(asInteger.parse),
  print: (ids) => ids.join(","),
};

export const chosen = {
  source: urlSignal("event", asText),
  input: urlSignal("input", asInteger),
  upid: urlSignal("process", asInteger),
  utid: urlSignal("thread", asInteger),
  baseline: urlSignal("baseline", asFilter),
  comparesBy: urlSignal("compare", oneOf("weight", "share"), "weight"),
  direction: urlSignal("direction", oneOf("top_down", "bottom_up"), "top_down"),
  /** Function ids, from a child of the root down. */
  zoom: urlSignal("zoom", asIds, []),
  search: urlSignal("match", asText, ""),
  syntax: urlSignal("syntax", oneOf("text", "regex"), "text"),
  functionId: urlSignal("function", asInteger),
};

/** Weights that add up: the samples of one event, or the slices. */
export interface Source {
  /** The event's name, or SLICES. */
  key: string;
  unit: string;
  isTimed: boolean;
  /** What a count is of. Nothing, where the rows are totals and not samples. */
  noun?: "sample" | "slice";
}

export const SLICES = "[slices]";

export async function readSources(trace: Trace, signal: AbortSignal): Promise<Source[]> {
  const events = await trace.session.query(
    `SELECT event AS key, unit, count(ts) AS isTimed, count(*) AS count
     FROM profile_sample GROUP BY event, unit`,
    { key: text, unit: text, isTimed: flag, count: num },
    { signal },
  );
  // Of the types of one profile, time or bytes tell more than a count.
  events.sort((a, b) => b.count - a.count || +(a.unit === "count") - +(b.unit === "count"));
  const sources = events
    .filter(({ key }, i) => events.findIndex((other) => other.key === key) === i)
    .map((event): Source => ({ ...event, noun: event.isTimed ? "sample" : undefined }));
  const slices: Source = { key: SLICES, unit: "nanoseconds", isTimed: true, noun: "slice" };
  return trace.has.slices ? [...sources, slices] : sources;
}

const NANOSECONDS: Record<string, number> = {
  nanoseconds: 1,
  microseconds: 1e3,
  milliseconds: 1e6,
  seconds: 1e9,
};

export function formatWeight({ unit }: Source, weight: number): string {
  const scale = NANOSECONDS[unit];
  if (scale) return formatDuration(weight * scale);
  return unit === "bytes" ? formatBytes(weight) : formatLarge(weight);
}

export const formatChange = (source: Source, change: number): string =>
  (change > 0 ? "+" : "") + formatWeight(source, change);

export async function readChoices({ session }: Trace, source: Source, signal: AbortSignal) {
  const rows =
    source.key === SLICES
      ? `SELECT utid, sum(n) AS n
         FROM (SELECT track_id, count(*) AS n FROM slice GROUP BY track_id)
         JOIN thread_track ON thread_track.id = track_id GROUP BY utid`
      : "SELECT utid, count(*) AS n FROM profile_sample WHERE event = :event GROUP BY utid";
  const threads = await session.query(
    `SELECT utid, tid, thread.name, ifnull(upid, -1) AS upid, pid, process.name AS process
     FROM (${rows}) JOIN thread USING (utid) LEFT JOIN process USING (upid)
     ORDER BY sum(n) OVER (PARTITION BY upid) DESC, upid, n DESC LIMIT 5000`,
    { utid: num, tid: num, name: text, upid: num, pid: num, process: text },
    { signal, params: { event: source.key } },
  );
  const inputs = await session.query(
    "SELECT id, name FROM trace_input WHERE problem IS NULL",
    { id: num, name: text },
    { signal },
  );
  const processes = threads.filter(({ upid }, i) => upid >= 0 && upid !== threads[i - 1]?.upid);
  let folder = inputs[0]?.name.replace(/[^/]*$/, "") ?? ""; // That they all are in.
  while (inputs.some(({ name }) => !name.startsWith(folder)))
    folder = folder.replace(/[^/]*\/$/, "");
  return {
    inputs: inputs.map(({ id, name }) => ({ id, label: name.slice(folder.length) })),
    processes: processes.map((p) => ({ id: p.upid, label: `${p.process || "Process"} ${p.pid}` })),
    threads: threads.map((t) => ({
      id: t.utid,
      upid: t.upid,
      label: `${t.name || "Thread"} ${t.tid}`,
    })),
  };
}

export type Choices = Awaited<ReturnType<typeof readChoices>>;

function whereAll(conditions: (string | false | null)[]): string {
  const given = conditions.filter(Boolean);
  return given.length ? ` WHERE ${given.join(" AND ")}` : "";
}

function samplesOf(
  event: string,
  { input, upid, utid, area }: Filter,
  scope: Scope | null,
): string {
  return `SELECT callsite_id, weight FROM profile_sample${whereAll([
    event ? `event = ${quoted(event)}` : "event IS NULL",
    input !== null && `input_id = ${input}`,
    upid !== null && `utid IN (SELECT utid FROM thread WHERE upid = ${upid})`,
    utid !== null && `utid = ${utid}`,
    area && `ts >= ${area.start} AND ts <= ${area.end}`,
    scope && `(utid IN (${scope.utids.join()}) OR cpu IN (${scope.cpus.join()}))`,
  ])}`;
}

function slicesOf({ input, upid, utid, area }: Filter, scope: Scope | null): string {
  const end = "iif(dur < 0, trace_end(), ts + dur)";
  const dur = area ? `min(${end}, ${area.end}) - max(ts, ${area.start})` : "dur";
  return `SELECT id AS slice_id, ${dur} AS dur FROM slice${whereAll([
    input !== null && `input_id = ${input}`,
    upid !== null &&
      `track_id IN (SELECT thread_track.id FROM thread_track JOIN thread USING (utid)
                    WHERE upid = ${upid} UNION SELECT id FROM process_track WHERE upid = ${upid})`,
    utid !== null && `track_id IN (SELECT id FROM thread_track WHERE utid = ${utid})`,
    area && `ts < ${area.end} AND ${end} > ${area.start}`,
    scope && `track_id IN (${scope.sliceTracks.join()})`,
  ])}`;
}

/** The `samples` or `baseline` argument of call_tree(). */
export async function sqlOf(trace: Trace, source: Source, filter: Filter, signal: AbortSignal) {
  const area = source.isTimed ? filter.area : null;
  const scope = area && (await scopeOfArea(trace, area, signal));
  return source.key === SLICES
    ? slicesOf(filter, scope)
    : samplesOf(source.key, { ...filter, area }, scope);
}

/** The `search` argument. */
export function patternOf(search: string, syntax: "text" | "regex"): string | null {
  if (!search) return null;
  return syntax === "regex" ? search : `(?i)${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}`;
}
