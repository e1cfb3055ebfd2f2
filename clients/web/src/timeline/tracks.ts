// The tracks of a trace, in their groups.
import { hashOf } from "../app/theme";
import type { Trace } from "../app/trace";
import { type Facts, loadFacts, type ThreadFacts, type TrackFacts } from "./facts";
import * as sources from "./sources";
import { IDLE_UNIT, type Values } from "./values";

/** A partition of the source's mipmap, whose depth 0 is drawn in lane `lane`. */
export interface Part {
  key: number;
  lane: number;
}

export interface Track {
  /** Names it in the URL. */
  key: string;
  name: string;
  /** Said quietly after the name. */
  note: string;
  /** What it shows of its thread, such as "state". Empty for the thread's own slices. */
  aspect?: string;
  source: sources.Source;
  parts: Part[];
  lanes: number;
  /** How many events it has, if that is known. */
  rows?: number;
  /** Chooses the colour of a graph. */
  tone: number;
  utid?: number;
  counter?: Values;
}

export const titleOf = ({ name, note, aspect }: Track): string =>
  [name, note, aspect].filter(Boolean).join(" ");

export interface Group {
  key: string;
  name: string;
  note: string;
  tracks: Track[];
  /** Drawn in its heading while it is closed. */
  summary?: Track;
  startsOpen: boolean;
}

export interface Catalog {
  groups: Group[];
  /** By a track's key. */
  places: Map<string, { track: Track; group: Group }>;
  /** By `track.id`. */
  parts: Map<number, { track: Track; lane: number }>;
}

/** A trace with no more tracks than this starts with all of them shown. */
const FEW_TRACKS = 48;

/** They only add up the samples, so they never start open. */
const PERF_COUNTERS = "Perf counters";

/** The groups of tracks that no process owns, by the first pattern that `track.type` matches. */
const SYSTEM_GROUPS: [RegExp, string][] = [
  [/^cpu_.*frequency/, "CPU frequency"],
  [/^cpu_idle/, "CPU idle states"],
  [/irq/, "Interrupts"],
  [/^perf_/, PERF_COUNTERS],
  [/^cpu/, "CPU counters"],
  [/gpu|^drm|mali|vulkan|graphics/, "Graphics"],
  [/mem|vmstat|^ion|dma_heap|buddy/, "Memory"],
  [/power|battery|energy|thermal|suspend/, "Power"],
  [/^clock/, "Clocks"],
  [/^net|^tcp/, "Network"],
  [/block|disk|f2fs|ufs/, "Storage"],
  [/./, "Global tracks"],
];

/** By `track.type`, for counters that state none. */
const UNITS: Record<string, string> = {
  cpu_frequency: "kHz",
  cpu_idle: IDLE_UNIT,
  process_memory: "bytes",
  meminfo: "bytes",
};

const byName = new Intl.Collator("en", { numeric: true }).compare;

function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function plainTrack(key: string, name: string, source: sources.Source, part: number): Track {
  const tone = Math.abs(part);
  return { key, name, note: "", source, parts: [{ key: part, lane: 0 }], lanes: 1, tone };
}

function nameOf({ name, parent, type, cpu, utid, upid }: TrackFacts): string {
  const words = type.replace(/^legacy_(chrome_)?/, "").replaceAll("_", " ");
  const own =
    name ||
    (utid === null && upid === null ? words.replace(/^./, (c) => c.toUpperCase()) : "Events");
  if (cpu !== null && !/cpu ?\d/i.test(own))
    return `CPU ${cpu} ${type.startsWith("cpu_") ? type.slice(4).replaceAll("_", " ") : own}`;
  return parent && parent !== own ? `${parent} › ${own}` : own;
}

/** The lanes of one logical track are stacked. */
function stack(first: TrackFacts, all: TrackFacts[]): Track {
  const track = plainTrack(`t${first.id}`, nameOf(first), sources.SLICES, first.id);
  if (first.high !== null) {
    const isIdle = first.type === "cpu_idle";
    const unit = first.unit || (UNITS[first.type] ?? "");
    const counter = { low: isIdle ? -1 : first.low, high: first.high, unit };
    const source = isIdle ? sources.IDLE_STATES : sources.COUNTERS;
    return { ...track, source, counter, rows: first.points, tone: hashOf(first.name) };
  }
  let lanes = 0;
  const parts = all.map(({ id, depths }) => ({ key: id, lane: (lanes += depths) - depths }));
  const source = first.type.endsWith("_frame_timeline") ? sources.FRAMES : sources.SLICES;
  return { ...track, source, parts, lanes, rows: sum(all.map(({ slices }) => slices)) };
}

const isThreadsOwn = (facts: TrackFacts) => facts.utid !== null && !facts.name && facts.depths > 0;

/** A thread's own slices come first, then frames, other slices and counters. */
function tracksOf(all: TrackFacts[] = []): Track[] {
  const logical = groupBy(all, (facts) =>
    isThreadsOwn(facts) ? "own" : facts.depths && facts.lanesOf !== null ? facts.lanesOf : facts,
  );
  const order = ["expected_frame", "actual_frame"];
  const rankOf = (facts: TrackFacts) =>
    isThreadsOwn(facts)
      ? -3
      : facts.depths
        ? (order.findIndex((type) => facts.type.includes(type)) + 1 || 3) - 3
        : 1;
  return [...logical.values()]
    .flatMap((lanes) =>
      lanes[0] ? [{ rank: rankOf(lanes[0]), track: stack(lanes[0], lanes) }] : [],
    )
    .sort((a, b) => a.rank - b.rank || byName(a.track.name, b.track.name))
    .map(({ track, rank }) => (rank === -3 ? { ...track, name: "" } : track));
}

/** A pid or tid, unless the name has it already, or the importer made it up for a named one. */
function noteOf(name: string, id: number): string {
  const isMadeUp = name !== "" && id >= 2 ** 32;
  return isMadeUp || (id > 99 && name.split(/\D+/).includes(String(id))) ? "" : String(id);
}

function tracksOfThread(thread: ThreadFacts, owned: TrackFacts[] | undefined): Track[] {
  const { utid, tid } = thread;
  const tracks = [
    ...(thread.isScheduled ? [plainTrack(`state${utid}`, "state", sources.STATES, utid)] : []),
    ...(thread.samples ? [plainTrack(`samples${utid}`, "samples", sources.SAMPLES, utid)] : []),
    ...tracksOf(owned),
  ];
  const name = thread.name || "Thread";
  return tracks.map((track) => ({
    ...track,
    name,
    note: noteOf(name, tid),
    aspect: track.name,
    utid,
  }));
}

/** What makes one owner busier than another, weightiest first. */
type Activity = [cpuTime: number, samples: number, slices: number];

/** The summary for each of those. */
const SUMMARIES = [sources.PROCESS_CPU, sources.PROCESS_SAMPLES, sources.PROCESS_SLICES];

function busiestFirst(a: Activity, b: Activity): number {
  return b[0] - a[0] || b[1] - a[1] || b[2] - a[2];
}

function groupsOfProcesses(facts: Facts): Group[] {
  const kernel = new Set(facts.processes.filter((p) => p.isKernel).map((p) => p.upid));
  const ownerOf = (upid: number | null) =>
    upid === null ? sources.NO_PROCESS : kernel.has(upid) ? sources.KERNEL : upid;
  const threadsOf = groupBy(facts.threads, ({ upid }) => ownerOf(upid));
  const ofThread = groupBy(facts.tracks, ({ utid }) => utid);
  const ofProcess = groupBy(facts.tracks, ({ utid, upid }) =>
    utid === null && upid !== null ? ownerOf(upid) : null,
  );
  const activityOf = (threads: ThreadFacts[], own: TrackFacts[] = []): Activity => [
    sum(threads.map((thread) => thread.cpuTime)),
    sum(threads.map((thread) => thread.samples)),
    sum([...own, ...threads.flatMap(({ utid }) => ofThread.get(utid) ?? [])].map((t) => t.slices)),
  ];

  const groupOf = (upid: number, name: string, note: string) => {
    const threads = threadsOf.get(upid) ?? [];
    const activity = activityOf(threads, ofProcess.get(upid));
    const own = tracksOf(ofProcess.get(upid));
    const threadTracks = threads
      .toSorted(
        (a, b) =>
          +b.isMain - +a.isMain || b.cpuTime - a.cpuTime || b.samples - a.samples || a.tid - b.tid,
      )
      .flatMap((thread) => tracksOfThread(thread, ofThread.get(thread.utid)));
    const source = SUMMARIES[activity.findIndex(Boolean)];
    const group: Group = {
      key: `p${upid}`,
      name: name || threads.find((thread) => thread.isMain)?.name || "Process",
      note,
      tracks: [
        ...own.filter((track) => !track.counter),
        ...threadTracks,
        ...own.filter((track) => track.counter),
      ],
      summary: source && plainTrack(`p${upid}`, "", source, upid),
      startsOpen: false,
    };
    return { group, activity };
  };
  return [
    ...facts.processes.map(({ upid, name, pid }) => groupOf(upid, name, noteOf(name, pid))),
    groupOf(sources.KERNEL, "Kernel threads", ""),
    groupOf(sources.NO_PROCESS, "Other threads", ""),
  ]
    .sort((a, b) => busiestFirst(a.activity, b.activity))
    .map(({ group }) => group);
}

function groupsOfSystem(facts: Facts): Group[] {
  const group = (name: string, tracks: Track[], startsOpen: boolean): Group => {
    const key = name.toLowerCase().replaceAll(" ", "-");
    return { key, name, note: "", tracks, startsOpen };
  };
  const logs = sources.logsOf(facts.logs);
  const cpus = facts.cpus.map((cpu) => plainTrack(`cpu${cpu}`, `CPU ${cpu}`, sources.CPUS, cpu));
  const samples = facts.hasLooseSamples
    ? [plainTrack("samples-1", "Samples", sources.SAMPLES, -1)]
    : [];
  const byGroup = groupBy(
    facts.tracks.filter((track) => track.utid === null && track.upid === null),
    (track) => SYSTEM_GROUPS.find(([pattern]) => pattern.test(track.type || " "))?.[1],
  );
  return [
    group("CPU scheduling", cpus, true),
    group(
      "Logs",
      facts.logs.map((name, i) => plainTrack(`log-${name}`, name, logs, i)),
      true,
    ),
    group("Profile", samples, true),
    ...SYSTEM_GROUPS.map(([, name]) => group(name, tracksOf(byGroup.get(name)), false)),
  ];
}

function catalogOf(facts: Facts): Catalog {
  const hasTracks = (group: Group) => group.tracks.length > 0;
  const processes = groupsOfProcesses(facts).filter(hasTracks);
  const groups = [...groupsOfSystem(facts).filter(hasTracks), ...processes];
  const catalog: Catalog = { groups, places: new Map(), parts: new Map() };
  for (const group of groups) {
    for (const track of group.tracks) {
      catalog.places.set(track.key, { track, group });
      if (track.source.key !== "track_id") continue;
      for (const { key, lane } of track.parts) catalog.parts.set(key, { track, lane });
    }
  }
  const alone = facts.cpus.length && processes.length > 1 ? [] : [processes[0] ?? groups.at(-1)];
  for (const group of catalog.places.size <= FEW_TRACKS ? groups : alone)
    if (group) group.startsOpen = group.name !== PERF_COUNTERS;
  return catalog;
}

const catalogs = new WeakMap<Trace, Catalog>();

export async function loadCatalog(trace: Trace, signal?: AbortSignal): Promise<Catalog> {
  const catalog = catalogs.get(trace) ?? catalogOf(await loadFacts(trace, signal));
  catalogs.set(trace, catalog);
  return catalog;
}
