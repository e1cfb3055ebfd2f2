// The entries that pass the filters, a page at a time. The daemon does the filtering.
import { asText, oneOf, type Span, urlSignal } from "../app/state";
import type { Trace } from "../app/trace";
import type { Parameters } from "../rpc/batch";
import { big, num, quoted, type RowOf, text } from "../rpc/session";
import { patternOf } from "../timeline/state";

export const LEVELS = ["verbose", "debug", "info", "notice", "warning", "error", "fatal"] as const;
export const PAGE_ROWS = 128;
/** The details of an entry have all of its message. */
const MOST_LETTERS = 600;

export const logSource = urlSignal("source", asText, "");
/** The lowest that is shown. Entries that state none are shown only without it. */
export const logLevel = urlSignal("level", oneOf(...LEVELS));
export const logText = urlSignal("text", asText, "");

export interface Filter {
  /** A table and its condition, for FROM. */
  rows: string;
  params: Extract<Parameters, Record<string, unknown>>;
}

export function filterOf(source: string, level: string | null, words: string): Filter {
  const levels = LEVELS.slice(LEVELS.findIndex((name) => name === level));
  const conditions = [
    source && "source = :source",
    level && `level IN (${levels.map(quoted).join(", ")})`,
    words && "(msg LIKE :pattern ESCAPE '\\' OR tag LIKE :pattern ESCAPE '\\')",
  ];
  return {
    rows: `log WHERE ${conditions.filter(Boolean).join(" AND ") || "1"}`,
    params: { source, pattern: patternOf(words) },
  };
}

export const within = ({ rows, params }: Filter, span: Span | null): Filter =>
  span
    ? { rows: `${rows} AND ts BETWEEN :start AND :end`, params: { ...params, ...span } }
    : { rows, params };

const ENTRY = { id: num, ts: big, source: text, level: text, tag: text, pid: text, msg: text };
export type Entry = RowOf<typeof ENTRY>;

export function loadPage(trace: Trace, filter: Filter, page: number, signal?: AbortSignal) {
  return trace.session.query(
    `SELECT id, ts, source, level, tag, pid, substr(msg, 1, ${MOST_LETTERS}) AS msg FROM log
     WHERE id IN (SELECT id FROM ${filter.rows} ORDER BY ts, id
                  LIMIT ${PAGE_ROWS} OFFSET ${page * PAGE_ROWS})
     ORDER BY ts, id`,
    ENTRY,
    { params: filter.params, signal },
  );
}

/** How many entries pass, and how many of them come before the entry `id`. */
export async function loadCount(trace: Trace, filter: Filter, id: number, signal: AbortSignal) {
  const { session } = trace;
  const entry = await session.first(
    "SELECT ts FROM log WHERE id = ?",
    { ts: big },
    { params: [id], signal },
  );
  const row = await session.first(
    `SELECT count(*) AS count, ${entry ? "sum(ts < :ts OR ts = :ts AND id < :id)" : 0} AS before
     FROM ${filter.rows}`,
    { count: num, before: num },
    { params: { ...filter.params, id, ts: entry?.ts ?? null }, signal },
  );
  return { filter, count: row?.count ?? 0, before: row?.before ?? 0 };
}

/** Each source, with how many of its entries have each optional field. */
export function loadSources(trace: Trace, signal: AbortSignal) {
  return trace.session.query(
    `SELECT source AS name, count(*) AS count, count(level) AS levels, count(tag) AS tags,
       count(pid) AS pids
     FROM log GROUP BY source ORDER BY source`,
    { name: text, count: num, levels: num, tags: num, pids: num },
    { signal },
  );
}
