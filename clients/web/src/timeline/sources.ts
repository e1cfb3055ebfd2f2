// Where each kind of track gets its marks: a mipmap of the daemon, and SQL over its rows, `m`.
import { hashOfName } from "../app/theme";
import { quoted } from "../rpc/session";
import { DIMMED, FRAME_TONES, TONE_COUNT } from "./palette";
import type { EventKind } from "./state";

export interface Source {
  /** How its marks are drawn, and what their `tone` means: see paint.ts. */
  look: "slices" | "frames" | "cpu" | "states" | "samples" | "logs" | "load" | "counter";
  /** What a mark is, if it can be selected. */
  event?: EventKind;
  mipmap: string;
  /** The mipmap's partition, which is the `key` of a track's part. */
  key: string;
  setup: string;
  joins?: string;
  tone?: string;
  label?: string;
  /** How many depths are drawn over each other in one lane. */
  layers?: number;
}

function mipmapOf(name: string, table: string, key: string, input = table) {
  const mipmap = `_timeline_${name}`;
  const module = `__intrinsic_${table === "counter" ? "counter" : "slice"}_mipmap`;
  const setup = `CREATE VIRTUAL TABLE IF NOT EXISTS ${mipmap}
    USING ${module}(${input} PARTITIONED ${key}, ${table})`;
  return { mipmap, key, setup };
}

export const IS_BUSY = "utid NOT IN (SELECT utid FROM thread WHERE is_idle)";

const sliceMipmap = mipmapOf("slices", "slice", "track_id");
const JOIN_SLICE = "CROSS JOIN slice s ON s.id = m.id";

export const SLICES: Source = {
  ...sliceMipmap,
  look: "slices",
  event: "slice",
  joins: JOIN_SLICE,
  tone: `CASE WHEN :search IS NULL OR s.name LIKE :search ESCAPE '\\'
    THEN ${hashOfName("s.name")} % ${TONE_COUNT}
    ELSE ${DIMMED} END`,
  label: "s.name",
};

export const FRAMES: Source = {
  ...sliceMipmap,
  look: "frames",
  event: "slice",
  joins: `${JOIN_SLICE} LEFT JOIN actual_frame_timeline_slice f ON f.id = m.id`,
  tone: `CASE f.jank_tag
    ${FRAME_TONES.map(({ tag }, tone) => `WHEN ${quoted(tag)} THEN ${tone}`).join(" ")}
    ELSE ${DIMMED} END`,
  label: "iif(f.jank_type != 'None', s.name || ' ' || f.jank_type, s.name)",
};

export const CPUS: Source = {
  ...mipmapOf("cpus", "sched", "cpu", `(SELECT id, cpu FROM sched WHERE ${IS_BUSY})`),
  look: "cpu",
  event: "sched",
  joins: "CROSS JOIN sched s ON s.id = m.id CROSS JOIN thread t ON t.utid = s.utid",
  tone: `ifnull(t.upid, t.utid) % ${TONE_COUNT}`,
  label: "ifnull(t.name, 'Thread') || ' ' || t.tid",
};

/** Sleep is left blank. Each other state has a depth, so that a long one hides no short one. */
export const STATES: Source = {
  ...mipmapOf(
    "states",
    "thread_state",
    "utid",
    `(SELECT id, utid,
        CASE WHEN state = 'Running' THEN 2 WHEN state IN ('R', 'R+', 'W') THEN 0 ELSE 1 END AS depth
      FROM thread_state WHERE state IN ('Running', 'R', 'R+', 'W') OR state GLOB 'D*')`,
  ),
  look: "states",
  event: "state",

  layers: 2,
};

export const SAMPLES: Source = {
  ...mipmapOf(
    "samples",
    "profile_sample",
    "utid",
    "(SELECT id, ifnull(utid, -1) AS utid FROM profile_sample)",
  ),
  look: "samples",
  event: "sample",
  tone: "m.count",
};

export const COUNTERS: Source = {
  ...mipmapOf("counters", "counter", "track_id"),
  look: "counter",
  event: "counter",
};

/** What the kernel reports as a CPU leaves its idle state. It is drawn as -1, below the others. */
export const NOT_IDLE = 2 ** 32 - 1;

export const IDLE_STATES: Source = {
  ...COUNTERS,
  mipmap: "_timeline_idle",
  setup: `CREATE VIRTUAL TABLE IF NOT EXISTS _timeline_idle USING __intrinsic_counter_mipmap(
    (SELECT ts, track_id, iif(value = ${NOT_IDLE}, -1.0, value) AS value FROM counter
     WHERE track_id IN (SELECT id FROM track WHERE type = 'cpu_idle')) PARTITIONED track_id)`,
};

/** A log's key is its place in `names`. Warnings and errors have depths of their own. */
export function logsOf(names: readonly string[]): Source {
  const places = names.map((name, place) => `WHEN ${quoted(name)} THEN ${place}`).join(" ");
  const input = `(SELECT id, CASE source ${places} END AS place,
    CASE WHEN level IN ('error', 'fatal') THEN 2 WHEN level = 'warning' THEN 1 ELSE 0 END AS depth
    FROM log)`;
  return { ...mipmapOf("logs", "log", "place", input), look: "logs", event: "log", layers: 3 };
}

export const IS_KERNEL = `(p.name = 'kthreadd'
  OR p.parent_upid IN (SELECT upid FROM process WHERE name = 'kthreadd'))`;
/** These stand in for a `upid`, for the threads that are grouped without one. */
export const KERNEL = -1;
export const NO_PROCESS = -2;

const OWNERS = `(SELECT utid, iif(${IS_KERNEL}, ${KERNEL}, ifnull(upid, ${NO_PROCESS})) AS upid
  FROM thread LEFT JOIN process p USING (upid) WHERE ${IS_BUSY})`;
const JOIN_THREAD = `JOIN ${OWNERS} t ON t.utid = s.utid`;

/** What stands for a process whose tracks are hidden. */
function loadOf(name: string, table: string, from: string): Source {
  return {
    ...mipmapOf(name, table, "upid", `(SELECT s.id, t.upid FROM ${table} s ${from})`),
    look: "load",
  };
}

export const PROCESS_CPU = loadOf("process_cpu", "sched", JOIN_THREAD);
export const PROCESS_SLICES = loadOf(
  "process_slices",
  "slice",
  `JOIN (SELECT k.id, upid FROM thread_track k JOIN ${OWNERS} USING (utid)
         UNION ALL SELECT id, upid FROM process_track) t ON t.id = s.track_id WHERE s.depth = 0`,
);
export const PROCESS_SAMPLES: Source = {
  ...loadOf("process_samples", "profile_sample", JOIN_THREAD),
  look: "samples",
  tone: "m.count",
};
