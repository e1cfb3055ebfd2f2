// How each kind of track is painted from a tile, and which of its marks is under the pointer.

import { colorOf } from "../app/theme";
import { type Mark, type Point, type Tile } from "./marks";
import { palette, STATE_NAMES, TONE_COUNT } from "./palette";
import type { Pen } from "./pen";
import { LANE_HEIGHT, PADDING, type Row } from "./rows";
import type { Source } from "./sources";
import type { Track } from "./tracks";
import { IDLE_UNIT, rangeOf } from "./values";
import type { Scale } from "./viewport";

/** A tile at its place on the canvas. */
export class Strip {
  private readonly origin: number;
  private readonly pixelsPerUnit: number;
  readonly unitsPerStep: number;

  constructor(
    readonly tile: Tile,
    readonly track: Track,
    readonly row: Row,
    readonly y: number,
    readonly scale: Scale,
  ) {
    this.origin = scale.x(tile.start);
    this.pixelsPerUnit = Number(tile.unit) / scale.nsPerPixel;
    this.unitsPerStep = Number(tile.step / tile.unit);
  }

  x(units: number): number {
    return this.origin + units * this.pixelsPerUnit;
  }

  /** Where a mark's longest slice starts or, with `isWhole`, all that the mark stands for. */
  leftOf({ x, others }: Mark, isWhole: boolean): number {
    return this.x(isWhole && others !== null ? x - (x % this.unitsPerStep) : x);
  }

  rightOf({ x, width, others }: Mark, isWhole: boolean): number {
    const least = isWhole && others !== null ? this.unitsPerStep - (x % this.unitsPerStep) : 0;
    return this.x(x + Math.max(width ?? 0, least));
  }

  get ink(): string {
    return palette.value.inks[this.track.tone % TONE_COUNT] ?? "";
  }
}

const hasLanes = ({ look }: Source) => look === "slices" || look === "frames";

/** The top of a lane within its row, and its height. */
export function laneOf(row: Row, lane: number): [top: number, height: number] {
  if (row.isHeading || !row.track || !hasLanes(row.track.source))
    return [PADDING, row.height - 2 * PADDING - 1];
  return [PADDING + (row.isOpen ? lane : 0) * LANE_HEIGHT, LANE_HEIGHT - 1];
}

const ARROW_REACH = 4;
/** A slice this wide is parted from the next by a gap. */
const WIDE = 5;
const LEAST_TEXT_ROOM = 20;
const LEAST_STATE_ROOM = 52;

function paintArrowhead({ context }: Pen, x: number, top: number, height: number): void {
  context.beginPath();
  context.moveTo(x, top);
  context.lineTo(x + ARROW_REACH, top + height);
  context.lineTo(x, top + height * 0.7);
  context.lineTo(x - ARROW_REACH, top + height);
  context.fill();
}

interface SpanStyle {
  fill: (mark: Mark) => string | undefined;
  label?: (mark: Mark, room: number) => string | undefined;
}

/** Steps narrower than this are filled, if several slices begin in them. */
const FINE_STEP = 2.2;
const FAINTEST = 0.3;

/** In a wider step, the longest slice lies on a band that is as strong as the others are long. */
function paintSpans(pen: Pen, strip: Strip, style: SpanStyle): void {
  const line = pen.scanline;
  const isFine = strip.x(strip.unitsPerStep) - strip.x(0) < FINE_STEP;
  const hasArrowheads = hasLanes(strip.track.source);
  const labels: [text: string, x: number, middle: number, room: number][] = [];
  let [depth, tone, top, height, color] = [-1, -1, 0, 0, ""];
  for (const mark of strip.tile.marks) {
    const from = strip.leftOf(mark, true);
    const to = strip.rightOf(mark, true);
    if (to < -ARROW_REACH || from > pen.width + ARROW_REACH) continue;
    if (mark.depth !== depth || mark.tone !== tone) {
      ({ depth, tone } = mark);
      const lane = laneOf(strip.row, depth);
      if (strip.y + lane[0] !== top) line.flush(top, height);
      [top, height] = [strip.y + lane[0], lane[1]];
      line.color = color = style.fill(mark) ?? palette.value.dimmed;
    }
    if (top > pen.height || top + height < 0) continue;
    if (mark.width === null && hasArrowheads) {
      pen.context.fillStyle = color;
      paintArrowhead(pen, from, top, height);
      continue;
    }
    const left = strip.leftOf(mark, isFine);
    const right = strip.rightOf(mark, isFine);
    const gap = right - left >= WIDE ? pen.hair : 0;
    if (mark.others !== null && !isFine) {
      const share = (mark.others + (gap ? 0 : (mark.width ?? 0))) / strip.unitsPerStep;
      line.add(from, to - gap, FAINTEST + share);
    }
    line.add(left, right - gap);
    const room = Math.min(right, pen.width) - Math.max(left, 0) - 7;
    const label = room >= LEAST_TEXT_ROOM && (style.label?.(mark, room) ?? mark.label);
    if (label) labels.push([label, Math.max(left, 0) + 4, top + height / 2, room]);
  }
  line.flush(top, height);
  pen.color = colorOf("text");
  for (const label of labels) pen.text(...label);
}

/** `share` is of the lane's height. */
function paintBar(pen: Pen, strip: Strip, mark: Mark, share: number): void {
  const [top, height] = laneOf(strip.row, 0);
  const [left, right] = [strip.leftOf(mark, true), strip.rightOf(mark, true)];
  const bar = Math.max(height * share, 3);
  pen.box(left, mark.others === null ? left + 1.5 : right, strip.y + top + height - bar, bar);
}

/** A tone is a number of samples. The most in any step make a full bar. */
function paintSamples(pen: Pen, strip: Strip): void {
  const most = Math.max(strip.tile.marks.at(-1)?.tone ?? 0, 1.4);
  pen.color = strip.ink;
  for (const mark of strip.tile.marks) paintBar(pen, strip, mark, 0.2 + (0.8 * mark.tone) / most);
}

function paintLogs(pen: Pen, strip: Strip): void {
  for (const mark of strip.tile.marks) {
    pen.color = palette.value.logs[mark.depth] ?? "";
    paintBar(pen, strip, mark, 0.6 + mark.depth / 5);
  }
}

const loads = new WeakMap<Tile, Float32Array>();

/** For each step, about how many of a process's threads are busy. */
function loadOf({ tile, unitsPerStep }: Strip): Float32Array {
  const known = loads.get(tile);
  if (known) return known;
  const load = new Float32Array(Number((tile.end - tile.start) / tile.step) + 1);
  const add = (from: number, to: number, level: number) => {
    for (let step = Math.floor(from); step < Math.min(to, load.length); step++)
      load[step] = (load[step] ?? 0) + level * (Math.min(to, step + 1) - Math.max(from, step));
  };
  for (const mark of tile.marks) {
    const from = mark.x / unitsPerStep;
    const length = Math.max(mark.width ?? 0, 0.1) / unitsPerStep;
    const spread = Math.max(length, 1);
    add(from, from + length, 1);
    add(Math.floor(from), Math.floor(from) + spread, (mark.others ?? 0) / unitsPerStep / spread);
  }
  loads.set(tile, load);
  return load;
}

function paintLoad(pen: Pen, strip: Strip): void {
  const [top, height] = laneOf(strip.row, 0);
  const load = loadOf(strip);
  const most = load.reduce((a, b) => Math.max(a, b), 1);
  pen.color = strip.ink;
  // One rectangle serves a run of steps that look alike.
  const barOf = (level = 0) => (level > 0 ? pen.snap(Math.max((height * level) / most, 2)) : 0);
  for (let step = 0, first = 0; step < load.length; step++) {
    const bar = barOf(load[step]);
    if (bar === barOf(load[step + 1])) continue;
    const left = strip.x(first * strip.unitsPerStep);
    first = step + 1;
    if (bar) pen.box(left, strip.x(first * strip.unitsPerStep), strip.y + top + height - bar, bar);
  }
}

function paintCounter(pen: Pen, strip: Strip, end: bigint): void {
  const { points } = strip.tile;
  const [top, height] = laneOf(strip.row, 0);
  const [low, high] = rangeOf(strip.track.counter);
  const yOf = (value: number) =>
    strip.y + top + height * (1 - Math.max(0, Math.min((value - low) / (high - low || 1), 1)));
  const floor = yOf(strip.track.counter?.unit === IDLE_UNIT ? low : 0);
  const eachLevel = (draw: (left: number, right: number, y: number, point: Point) => void) =>
    points.forEach((point, i) => {
      const next = points[i + 1];
      draw(strip.x(point.x), next ? strip.x(next.x) : strip.scale.x(end), yOf(point.value), point);
    });
  pen.color = strip.ink;
  pen.faded(0.22, () =>
    eachLevel((left, right, y) => pen.box(left, right, Math.min(y, floor), Math.abs(floor - y))),
  );
  let previous: number | undefined;
  eachLevel((left, right, y, point) => {
    const upper = Math.min(yOf(point.high), previous ?? y);
    pen.box(left, left, upper, Math.max(yOf(point.low), previous ?? y) - upper + pen.hair);
    pen.box(left, right, y, pen.hair);
    previous = y;
  });
}

const byTone = (mark: Mark) => palette.value.fills[mark.tone];

/** `end` is where the last value of a counter stops. */
export const PAINTERS: Record<Source["look"], (pen: Pen, strip: Strip, end: bigint) => void> = {
  slices: (pen, strip) => paintSpans(pen, strip, { fill: byTone }),
  cpu: (pen, strip) => paintSpans(pen, strip, { fill: byTone }),
  frames: (pen, strip) =>
    paintSpans(pen, strip, { fill: (mark) => palette.value.frames[mark.tone] }),

  states: (pen, strip) =>
    paintSpans(pen, strip, {
      fill: (mark) => palette.value.states[mark.depth],

      label: (mark, room) => (room >= LEAST_STATE_ROOM ? STATE_NAMES[mark.depth] : ""),
    }),
  samples: paintSamples,
  logs: paintLogs,
  load: paintLoad,
  counter: paintCounter,
};

const PICK_REACH = 4;

/** The nearest mark within a few pixels. Of those that overlap, the one that is painted last. */
export function markAt(strip: Strip, x: number, y: number): Mark | undefined {
  const { row, track } = strip;
  const lane = hasLanes(track.source) && Math.floor((y - strip.y - PADDING) / LANE_HEIGHT);
  let best: Mark | undefined;
  let least = PICK_REACH;
  for (const mark of strip.tile.marks) {
    if (lane !== false && row.isOpen && mark.depth !== lane) continue;
    const [left, right] = [strip.leftOf(mark, true), strip.rightOf(mark, true)];
    const slack = track.source.look === "logs" ? mark.depth : 0; // Errors are the easiest to hit.
    const distance = Math.max(left - slack - x, x - slack - Math.max(right, left + 1), 0);
    if (distance <= least) [best, least] = [mark, distance];
  }
  return best;
}

export const pointAt = (strip: Strip, x: number): Point | undefined =>
  strip.tile.points.findLast((point) => strip.x(point.x) <= x);
