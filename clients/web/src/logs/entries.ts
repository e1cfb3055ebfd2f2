// The entries that pass the filters, a page at a time. The daemon does the filtering.
import { asText, oneOf, type Span, urlSignal } from "../app/state";
import type { Trace } from "../app/trace";
import type { Parameters } from "../rpc/batch";
import { big, num, quoted, type RowOf, text } from "../rpc/session";
import { patternOf } from "../timeline/state";
import { earlier } from "../timeline/viewport";

export const LEVELS = ["verbose", "debug", "info", "notice", "warning", "error", "fatal"] as const;
export const PAGE_ROWS = 128;
/** The details of an entry have all of its message. */
const MOST_LETTERS = 600;

const PARTS = 1000n;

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
  const pattern = patternOf(words);
  const like = `LIKE :pattern${pattern.includes("\\") ? " ESCAPE '\\'" : ""}`; // It is quicker without.
  const conditions = [
    source && "source = :source",
    level && `level IN (${levels.map(quoted).join(", ")})`,
    words && `(msg ${like} OR tag ${like})`,
  ];
  return {
    rows: `log WHERE ${conditions.filter(Boolean).join(" AND ") || "1"}`,
    params: { source, pattern },
  };
}

const ENTRY = { id: num, ts: big, source: text, level: text, tag: text, pid: text, msg: text };
export type Entry = RowOf<typeof ENTRY>;

/**
 * The entries that pass a filter in a span of time. They are counted in equal parts of it, so that
 * a page is sought only in its own parts, however far down the list it is.
 */
export interface Listing {
  filter: Filter;
  /** Those that have entries. `first` is the place in the list of their first. */
  parts: (Span & { first: number })[];
  count: number;
  /** How many come before the selected entry. */
  before: number;
}

const BETWEEN = "ts BETWEEN :start AND :end";

export async function loadListing(
  { session }: Trace,
  filter: Filter,
  span: Span,
  selectedId: number,
  signal: AbortSignal,
): Promise<Listing> {
  const params = { ...filter.params, start: span.start, end: span.end, id: selectedId };
  const selected = await session.first(
    "SELECT ts FROM log WHERE id = :id",
    { ts: big },
    { params, signal },
  );
  const length = (span.end - span.start) / PARTS + 1n;
  const rows = await session.query(
    `SELECT (ts - :start) / :length AS part, count(*) AS count,
       ${selected ? "sum(ts < :ts OR ts = :ts AND id < :id)" : 0} AS before
     FROM ${filter.rows} AND ${BETWEEN} GROUP BY 1 ORDER BY 1`,
    { part: big, count: num, before: num },
    { params: { ...params, length, ts: selected?.ts ?? null }, signal },
  );
  const listing: Listing = { filter, parts: [], count: 0, before: 0 };
  for (const { part, count, before } of rows) {
    const start = span.start + part * length;
    listing.parts.push({
      start,
      end: earlier(start + length - 1n, span.end),
      first: listing.count,
    });
    listing.count += count;
    listing.before += before;
  }
  return listing;
}

export async function loadPage(trace: Trace, listing: Listing, page: number, signal?: AbortSignal) {
  const first = page * PAGE_ROWS;
  const from = listing.parts.findLast((part) => part.first <= first);
  const to = listing.parts.findLast((part) => part.first < first + PAGE_ROWS);
  if (!from || !to) return [];
  return trace.session.query(
    `SELECT id, ts, source, level, tag, pid, substr(msg, 1, ${MOST_LETTERS}) AS msg
     FROM ${listing.filter.rows} AND ${BETWEEN}
     ORDER BY ts, id LIMIT ${PAGE_ROWS} OFFSET ${first - from.first}`,
    ENTRY,
    { params: { ...listing.filter.params, start: from.start, end: to.end }, signal },
  );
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
