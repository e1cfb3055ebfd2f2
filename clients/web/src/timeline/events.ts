// All that is known of one event: where it is drawn, and what its details say.
import { formatCount, formatDuration, formatShare, formatTime } from "../app/format";
import type { Span } from "../app/state";
import type { Trace } from "../app/trace";
import { big, num, orNull, type Shape, text } from "../rpc/session";

import type { EventId, EventKind } from "./state";
import { type Catalog, titleOf, type Track } from "./tracks";
import { formatValue, IDLE_UNIT } from "./values";

export interface Place extends Span {
  /** The key of its track. */
  track: string;
  lane: number;
}

/** One with no value is not shown. */
export type Field = [label: string, value: string | null | false, link?: EventId | null];

export interface Description {
  event: EventId;
  /** Such as "Slice". */
  sort: string;
  title: string;
  place: Place;
  fields: Field[];
  argSetId?: number | null;
  callsiteId?: number | null;
}

export interface Context {
  trace: Trace;
  catalog: Catalog;
  signal: AbortSignal;
}

const maybe = orNull(num);
const TIMES = { ts: big, dur: big };
const OWNER = { thread: text, process: text };
const OWNER_COLUMNS = `ifnull(t.name, 'Thread') || ' ' || t.tid AS thread,
  ifnull(p.name, 'Process') || ' ' || p.pid AS process`;
const JOIN_OWNER = "LEFT JOIN thread t ON t.utid = e.utid LEFT JOIN process p ON p.upid = t.upid";
const STATES = "INCLUDE PERFETTO MODULE sched.states";

const linkTo = (kind: EventKind, id: number | null) => (id === null ? null : { kind, id });

function ask<S extends Shape>(context: Context, id: number, shape: S, sql: string, setup?: string) {
  return context.trace.session.first(sql, shape, { params: [id], signal: context.signal, setup });
}

function spanOf({ ts, dur }: { ts: bigint; dur: bigint }, trace: Trace): Span {
  return { start: ts, end: dur < 0n ? trace.end : ts + dur };
}

const exactly = (ns: bigint) =>
  ns < 1000n ? formatDuration(ns) : `${formatDuration(ns)} (${formatCount(ns)} ns)`;

function timeFields({ ts, dur }: { ts: bigint; dur?: bigint }, trace: Trace): Field[] {
  return [
    ["Duration", dur !== undefined && (dur < 0n ? "Did not end" : dur ? exactly(dur) : "Instant")],
    [dur ? "Start" : "Time", formatTime(ts - trace.start)],
  ];
}

const ownerFields = (row: { thread: string; process: string }): Field[] => [
  ["Thread", row.thread],
  ["Process", row.process],
];

const SLICE_PLACE = { ...TIMES, track_id: num, depth: num };

function placeOfSlice(
  row: { ts: bigint; dur: bigint; track_id: number; depth: number },
  { trace, catalog }: Context,
): Place {
  const part = catalog.parts.get(row.track_id);
  return {
    ...spanOf(row, trace),
    track: part?.track.key ?? "",
    lane: (part?.lane ?? 0) + row.depth,
  };
}

type Describer = (context: Context, id: number) => Promise<Omit<Description, "event"> | undefined>;

const describeSlice: Describer = async (context, id) => {
  const row = await ask(
    context,
    id,
    {
      ...{ ...SLICE_PLACE, ...OWNER, name: text, category: text, thread_dur: maybe },
      ...{ parent_id: maybe, parent: text, arg_set_id: maybe, jank_type: text, present_type: text },
    },
    `SELECT s.*, parent.name AS parent, f.jank_type, f.present_type, ${OWNER_COLUMNS}
     FROM slice s
     LEFT JOIN slice parent ON parent.id = s.parent_id
     LEFT JOIN actual_frame_timeline_slice f ON f.id = s.id
     LEFT JOIN thread_track e ON e.id = s.track_id
     LEFT JOIN process_track k ON k.id = s.track_id
     LEFT JOIN thread t ON t.utid = e.utid
     LEFT JOIN process p ON p.upid = ifnull(t.upid, k.upid)
     WHERE s.id = ?`,
  );
  if (!row) return undefined;
  const { thread_dur: cpuTime, dur } = row;
  const share = cpuTime !== null && dur > 0n && formatShare(cpuTime / Number(dur));
  return {
    sort: row.jank_type ? "Frame" : "Slice",
    title: row.name,
    place: placeOfSlice(row, context),
    argSetId: row.arg_set_id,
    fields: [
      ...timeFields(row, context.trace),
      ["Jank", row.jank_type],
      ["Presented", row.present_type],
      ["CPU time", share && `${formatDuration(cpuTime ?? 0)} (${share})`],
      ["Category", row.category],
      ...ownerFields(row),
      ["Track", !row.thread && (context.catalog.parts.get(row.track_id)?.track.name ?? null)],
      ["Inside", row.parent, linkTo("slice", row.parent_id)],
    ],
  };
};

const describeSched: Describer = async (context, id) => {
  const row = await ask(
    context,
    id,
    { ...TIMES, ...OWNER, cpu: num, priority: text, after: text, state: maybe },
    `SELECT e.*, ${OWNER_COLUMNS}, sched_state_to_human_readable_string(e.end_state) AS after,
       (SELECT id FROM thread_state WHERE ts = e.ts AND +utid = e.utid AND +state = 'Running') AS state
     FROM sched e ${JOIN_OWNER} WHERE e.id = ?`,
    STATES,
  );
  if (!row) return undefined;
  return {
    sort: `On CPU ${row.cpu}`,
    title: row.thread,
    place: { ...spanOf(row, context.trace), track: `cpu${row.cpu}`, lane: 0 },
    fields: [
      ...timeFields(row, context.trace),
      ["Thread", row.thread, linkTo("state", row.state)],
      ["Process", row.process],
      ["Priority", row.priority],
      ["Then", row.after],
    ],
  };
};

const describeState: Describer = async (context, id) => {
  const row = await ask(
    context,
    id,
    {
      ...{ ...TIMES, ...OWNER, utid: num, cpu: text, name: text, blocked_function: text },
      ...{ waker: text, waker_id: maybe, sched: maybe },
    },
    `SELECT e.*, ${OWNER_COLUMNS}, sched_state_io_to_human_readable_string(state, io_wait) AS name,
       (SELECT ifnull(name, 'Thread') || ' ' || tid FROM thread WHERE utid = e.waker_utid) AS waker,
       (SELECT id FROM sched WHERE ts = e.ts AND +cpu = e.cpu) AS sched
     FROM thread_state e ${JOIN_OWNER} WHERE e.id = ?`,
    STATES,
  );
  if (!row) return undefined;
  return {
    sort: "Thread state",
    title: row.name,
    place: { ...spanOf(row, context.trace), track: `state${row.utid}`, lane: 0 },
    fields: [
      ...timeFields(row, context.trace),
      ...ownerFields(row),
      ["CPU", row.cpu && `CPU ${row.cpu}`, linkTo("sched", row.sched)],
      ["Blocked in", row.blocked_function],
      ["Woken by", row.waker, linkTo("state", row.waker_id)],
    ],
  };
};

const describeSample: Describer = async (context, id) => {
  const row = await ask(
    context,
    id,
    {
      ...{ ...OWNER, ts: big, utid: maybe, cpu: text, event: text, weight: orNull(big) },
      ...{ unit: text, callsite_id: maybe, leaf: text },
    },
    `SELECT e.*, ${OWNER_COLUMNS}, f.name AS leaf
     FROM profile_sample e ${JOIN_OWNER}
     LEFT JOIN stack_profile_callsite c ON c.id = e.callsite_id
     LEFT JOIN stack_profile_frame f ON f.id = c.frame_id
     WHERE e.id = ?`,
  );
  if (!row) return undefined;
  return {
    sort: "Sample",
    title: row.leaf || row.event,
    place: { start: row.ts, end: row.ts, track: `samples${row.utid ?? -1}`, lane: 0 },
    callsiteId: row.callsite_id,
    fields: [
      ...timeFields(row, context.trace),
      ["Event", row.event],
      ["Weight", row.weight !== null && `${formatCount(row.weight)} ${row.unit}`],
      ...ownerFields(row),
      ["CPU", row.cpu],
    ],
  };
};

const describeLog: Describer = async (context, id) => {
  const shape = { ts: big, source: text, level: text, tag: text, pid: text, tid: text, msg: text };
  const row = await ask(context, id, shape, "SELECT * FROM log WHERE id = ?");
  if (!row) return undefined;
  return {
    sort: "Log entry",
    title: row.msg,
    place: { start: row.ts, end: row.ts, track: `log-${row.source}`, lane: 0 },
    fields: [
      ...timeFields(row, context.trace),
      ["Level", row.level],
      ["Source", row.source],
      ["Tag", row.tag],
      ["Process", row.pid],
      ["Thread", row.tid],
      ["Message", row.msg],
    ],
  };
};

const describeCounter: Describer = async (context, id) => {
  const row = await ask(
    context,
    id,
    { ts: big, track_id: num, value: num, arg_set_id: maybe, next: orNull(big), before: maybe },
    `SELECT e.*,
       (SELECT ts FROM counter WHERE track_id = e.track_id AND id > e.id ORDER BY id) AS next,
       (SELECT value FROM counter WHERE track_id = e.track_id AND id < e.id ORDER BY id DESC) AS before
     FROM counter e WHERE e.id = ?`,
  );
  const track = row && context.catalog.parts.get(row.track_id)?.track;
  if (!row || !track) return undefined;
  const unit = track.counter?.unit ?? "";
  const exact = row.value.toLocaleString("en-US", { maximumSignificantDigits: 16 });
  const change = row.before === null || unit === IDLE_UNIT ? null : row.value - row.before;
  return {
    sort: "Counter",
    title: titleOf(track),
    place: { start: row.ts, end: row.next ?? context.trace.end, track: track.key, lane: 0 },
    argSetId: row.arg_set_id,
    fields: [
      ["Value", unit === IDLE_UNIT ? formatValue(row.value, unit) : `${exact} ${unit}`],
      ["Change", change !== null && `${change > 0 ? "+" : ""}${formatValue(change, unit)}`],
      ...timeFields(row, context.trace),
      ["Held for", row.next !== null && exactly(row.next - row.ts)],
    ],
  };
};

const DESCRIBERS: Record<EventKind, Describer> = {
  slice: describeSlice,
  sched: describeSched,
  state: describeState,
  sample: describeSample,
  log: describeLog,
  counter: describeCounter,
};

/** Null if the trace has no such event. */
export async function describe(context: Context, event: EventId): Promise<Description | null> {
  const found = await DESCRIBERS[event.kind](context, event.id);
  return found ? { ...found, event } : null;
}

/** The sample of a counter, or the state of a thread, that holds at a time. */
export async function eventAt(trace: Trace, track: Track, ts: bigint): Promise<EventId | null> {
  const { event: kind, key } = track.source;
  if (kind !== "counter" && kind !== "state") return null;
  const row = await trace.session.first(
    `SELECT id FROM ${kind === "state" ? "thread_state" : kind}
     WHERE ${key} = ? AND ts <= ? ORDER BY ts DESC, id DESC LIMIT 1`,
    { id: num },
    { params: [track.parts[0]?.key ?? null, ts] },
  );
  return row ? { kind, id: row.id } : null;
}

export interface FlowEnd extends Place {
  id: number;
  name: string;
}

const MOST_FLOWS = 100;

/** The chains of flows through a slice, its own flows first. */
export async function flowsOf(context: Context, id: number) {
  const ends = await context.trace.session.query(
    `SELECT s.id, s.name, s.ts, s.dur, s.track_id, s.depth
     FROM (SELECT id, slice_out, slice_in, :id IN (slice_out, slice_in) AS is_own
           FROM directly_connected_flow(:id) ORDER BY is_own DESC, id LIMIT ${MOST_FLOWS}) f
     CROSS JOIN (VALUES (0), (1)) side
     CROSS JOIN slice s ON s.id = iif(side.column1, f.slice_in, f.slice_out)
     ORDER BY f.id, side.column1`,
    { ...SLICE_PLACE, id: num, name: text },
    { params: { id }, signal: context.signal },
  );
  const places = ends.map((end): FlowEnd => ({ ...end, ...placeOfSlice(end, context) }));
  return places.flatMap((to, i) => {
    const from = places[i - 1];
    return i % 2 && from ? [{ from, to }] : [];
  });
}
