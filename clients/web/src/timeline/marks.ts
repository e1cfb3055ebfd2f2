// Fetches what some tracks show in a window, in steps of time: one query for spans, one for counters.
import type { Span } from "../app/state";
import type { Trace } from "../app/trace";
import { num, orNull, text } from "../rpc/session";
import type { Source } from "./sources";
import type { Track } from "./tracks";

/** The longest slice that begins in a step. Times are in the tile's units, from its start. */
export interface Mark {
  id: number;
  depth: number;
  x: number;
  /** Null for a lone event that takes no time. */
  width: number | null;
  /** The time that the step's other slices take. Null if there are none. */
  others: number | null;
  tone: number;
  /** Only as much as there is room for. */
  label: string;
}

/** A step of a counter: the value that it ends with, at `x`, and the range that it covers. */
export interface Point {
  x: number;
  value: number;
  low: number;
  high: number;
}

export interface Grid extends Span {
  step: bigint;
  /** A fraction of the step. Places are sent in these, which makes them short. */
  unit: bigint;
}

export interface Tile extends Grid {
  marks: Mark[];
  points: Point[];
}

export interface Wish {
  track: Track;
  /** Otherwise only depth 0 is wanted, all in one lane. */
  isOpen: boolean;
}

export interface Order {
  wishes: Wish[];
  grid: Grid;
  nsPerPixel: number;
  /** A LIKE pattern for the slices that keep their colour. */
  search: string | null;
}

const LEAST_LABEL_PIXELS = 12;
const LEAST_PIXELS_PER_LETTER = 3;

/** The mipmap's rows for each part, with `p.column1` as the number of its wish. */
function rowsOf(source: Source, wishes: Wish[]): string {
  const parts = wishes.flatMap(({ track, isOpen }, wish) =>
    track.source === source
      ? track.parts.map(({ key, lane }) => `(${wish}, ${key}, ${isOpen ? lane : "NULL"})`)
      : [],
  );
  return `(VALUES ${parts.join(", ")}) p
    CROSS JOIN ${source.mipmap}(:start, :end, :step) m ON m.${source.key} = p.column2`;
}

function marksSql(source: Source, wishes: Wish[]): string {
  const from = "max(m.ts - :start, 0)";
  const length = `(min(iif(m.dur < 0, :last, m.ts + m.dur), :end) - :start - ${from})`;
  const label = `iif(m.dur < :label AND m.dur >= 0, NULL,
    substr(${source.label}, 1, max(${length}, 0) / :letter))`;
  return `SELECT p.column1 AS wish, m.depth + ifnull(p.column3, 0) AS depth, m.id,
      ${from} / :unit AS x, iif(m.dur = 0 AND m.count = 1, NULL, ${length} / :unit) AS width,
      iif(m.count = 1, NULL, min((m.total_dur - max(m.dur, 0)) / :unit, 1000)) AS others,
      ${source.tone ?? "NULL"} AS tone, ${source.label ? label : "NULL"} AS label
    FROM ${rowsOf(source, wishes)} ${source.joins ?? ""}
    WHERE p.column3 IS NOT NULL OR m.depth = 0`;
}

function pointsSql(source: Source, wishes: Wish[]): string {
  return `SELECT p.column1 AS wish, max(last_ts - :start, 0) / :unit AS x, last_value AS value,
      nullif(min_value, last_value) AS low, nullif(max_value, last_value) AS high
    FROM ${rowsOf(source, wishes)}`;
}

const MARK = {
  wish: num,
  depth: num,
  id: num,
  x: num,
  width: orNull(num),
  others: orNull(num),
  tone: num,
  label: text,
};
const POINT = { wish: num, x: num, value: num, low: orNull(num), high: orNull(num) };

/** A tile for each wish. Marks are in order of depth and tone, which is the quickest to paint. */
export async function fetchTiles(trace: Trace, order: Order, signal: AbortSignal): Promise<Tile[]> {
  const { wishes, grid, nsPerPixel, search } = order;
  const params = {
    ...grid,
    search,
    last: trace.end,
    label: Math.ceil(LEAST_LABEL_PIXELS * nsPerPixel),
    letter: LEAST_PIXELS_PER_LETTER * nsPerPixel,
  };
  const sources = [...new Set(wishes.map((wish) => wish.track.source))];
  const ask = async <S extends typeof MARK | typeof POINT>(
    chosen: Source[],
    sqlOf: typeof marksSql,
    shape: S,
  ) => {
    if (chosen.length === 0) return [];
    const sql = chosen.map((source) => sqlOf(source, wishes)).join(" UNION ALL ");
    const setup = chosen.map((source) => source.setup).join(";");
    return trace.session.query(sql, shape, { params, signal, setup });
  };
  const [marks, points] = await Promise.all([
    ask(
      sources.filter((source) => source.look !== "counter"),
      marksSql,
      MARK,
    ),
    ask(
      sources.filter((source) => source.look === "counter"),
      pointsSql,
      POINT,
    ),
  ]);

  const tiles = wishes.map((): Tile => ({ ...grid, marks: [], points: [] }));
  for (const mark of marks) tiles[mark.wish]?.marks.push(mark);
  for (const { wish, x, value, low, high } of points)
    tiles[wish]?.points.push({ x, value, low: low ?? value, high: high ?? value });
  for (const tile of tiles) tile.marks.sort((a, b) => a.depth - b.depth || a.tone - b.tone);
  return tiles;
}
