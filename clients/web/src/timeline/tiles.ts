// Keeps the marks of the tracks in sight up to date with the window.
//
// One request is under way at a time. Its step is chosen so that it cannot bring more than a fixed
// number of rows. Most tracks are sparse and bring far fewer, so the rest then buys a finer step.
import { signal } from "@preact/signals";

import type { Span } from "../app/state";
import type { Trace } from "../app/trace";
import { errorOf } from "../widgets/async";
import { fetchTiles, type Grid, type Tile, type Wish } from "./marks";
import type { Track } from "./tracks";
import { earlier, extentOf, later, lengthOf, nanoseconds, type Scale } from "./viewport";

const ROWS_PER_VIEW = 20_000;
const ROWS_KEPT = 80_000;
/** Fetched on each side, as a share of the window, so that a pan shows no gap. */
const MARGIN = 0.08;
/** Beyond this, a tile lacks labels that there is room for. */
const MOST_STRETCH = 1.7;
const UNITS_PER_STEP = 16n;
/** A counter's row has about twice the bytes of a slice's. */
const POINT_COST = 2;

export interface Need {
  wishes: Wish[];
  scale: Scale;
  search: string | null;
}

interface Kept {
  /** What it was fetched for, apart from time. */
  variant: string;
  nsPerPixel: number;
  /** The latest tile, and the widest, which fills in around it until the next arrives. */
  latest: Tile;
  widest: Tile;
}

export const covers = (outer: Span, inner: Span): boolean =>
  outer.start <= inner.start && outer.end >= inner.end;

const variantOf = ({ track, isOpen }: Wish, { search }: Need) =>
  `${isOpen} ${track.source.look === "slices" ? search : ""}`;

const costOf = (tile: Tile) => tile.marks.length + POINT_COST * tile.points.length;

/** The most that a track can cost in so many steps. */
function boundOf({ track, isOpen }: Wish, steps: number): number {
  const lanes = (isOpen ? track.lanes : track.parts.length) * (track.source.layers ?? 1);
  return Math.min(lanes * steps, track.rows ?? Infinity) * (track.counter ? POINT_COST : 1);
}

/** Steps come from a fixed ladder, and start at their own multiples, so a pan does not shimmer. */
const stepFor = (ns: number) => later(nanoseconds(2 ** (Math.ceil(3 * Math.log2(ns)) / 3)), 1n);

function gridOf(span: Span, wantedStep: bigint, trace: Trace): Grid {
  const unit = later(wantedStep / UNITS_PER_STEP, 1n);
  const step = (wantedStep / unit) * unit;
  const extent = extentOf(trace);
  const margin = nanoseconds(lengthOf(span) * MARGIN);
  const from = later(span.start - margin, extent.start);
  const start = from - ((from - extent.start) % step);
  return { start, end: earlier(span.end + margin, extent.end), step, unit };
}

export class Tiles {
  /** Changes whenever there is something new to paint. */
  readonly version = signal(0);
  readonly error = signal<Error | null>(null);
  private readonly kept = new Map<Track, Kept>();
  private need?: Need;
  private request?: { controller: AbortController; need: Need; isRefinement: boolean };

  constructor(private readonly trace: Trace) {}

  /** The tile to show, and then one to show where that has nothing. */
  of(track: Track, span: Span): Tile[] {
    const kept = this.kept.get(track);
    if (!kept) return [];
    if (covers(kept.latest, span)) return [kept.latest];
    return kept.latest === kept.widest ? [kept.latest] : [kept.latest, kept.widest];
  }

  /** The wishes that lack a tile for the window with a step at least this fine. */
  private lacking(need: Need, step = this.firstStep(need)): Wish[] {
    return need.wishes.filter((wish) => {
      const kept = this.kept.get(wish.track);
      if (kept?.variant !== variantOf(wish, need)) return true;
      const { span, nsPerPixel } = need.scale;
      const isStretched = kept.nsPerPixel > MOST_STRETCH * nsPerPixel;
      return isStretched || !covers(kept.latest, span) || kept.latest.step > step;
    });
  }

  isFresh(need: Need): boolean {
    return this.lacking(need).length === 0;
  }

  /** A request that is under way goes on only if it will bring something of use. */
  want(need: Need): void {
    this.need = need;
    if (this.request) {
      const old = this.request.need;
      const { start, end } = old.scale.span;
      const isOfUse =
        start < need.scale.span.end &&
        end > need.scale.span.start &&
        old.wishes.some(({ track }) => need.wishes.some((wish) => wish.track === track));
      if (isOfUse && (!this.request.isRefinement || this.isFresh(need))) return;
      this.stop();
    }
    void this.run();
  }

  stop(): void {
    this.request?.controller.abort();
    this.request = undefined;
  }

  private firstStep({ wishes, scale }: Need): bigint {
    const bound = (steps: number) =>
      wishes.reduce((total, wish) => total + boundOf(wish, steps * (1 + 2 * MARGIN)), 0);
    let steps = Math.max(scale.width, 1);
    while (steps > 1 && bound(steps) > ROWS_PER_VIEW) steps *= 0.95;
    return stepFor(lengthOf(scale.span) / steps);
  }

  /** A step several times finer brings at most as many times the rows. */
  private finerStep(need: Need, spent: number): bigint | undefined {
    const tiles = need.wishes.flatMap(({ track }) => this.kept.get(track)?.latest ?? []);
    const bound = tiles.reduce((total, tile) => total + costOf(tile) * Number(tile.step), 0);
    const step = stepFor(Math.max(bound / (ROWS_PER_VIEW - spent), need.scale.nsPerPixel));
    const isWorthIt = spent < ROWS_PER_VIEW && tiles.some((tile) => tile.step * 2n >= step * 3n);
    return isWorthIt ? step : undefined;
  }

  private async run(): Promise<void> {
    const controller = new AbortController();
    let spent = 0;
    for (let need = this.need; need; need = this.need) {
      const isRefinement = this.isFresh(need);
      if (!isRefinement) spent = 0;
      const step = isRefinement ? this.finerStep(need, spent) : this.firstStep(need);
      if (step === undefined) break;
      this.request = { controller, need, isRefinement };
      try {
        spent += await this.fetch(need, step, controller.signal);
      } catch (thrown) {
        if (controller.signal.aborted) return;
        this.error.value = errorOf(thrown);
        break;
      }
      if (controller.signal.aborted) return;
    }
    this.request = undefined;
  }

  /** Returns the cost of what came. */
  private async fetch(need: Need, step: bigint, signal: AbortSignal): Promise<number> {
    const wishes = this.lacking(need, step);
    const { span, nsPerPixel } = need.scale;
    const grid = gridOf(span, step, this.trace);
    const order = { wishes, grid, nsPerPixel, search: need.search };
    const tiles = await fetchTiles(this.trace, order, signal);
    signal.throwIfAborted();
    wishes.forEach((wish, i) => tiles[i] && this.keep(wish, need, tiles[i]));
    this.forgetOldest(need);
    this.error.value = null;
    this.version.value++;
    return tiles.reduce((total, tile) => total + costOf(tile), 0);
  }

  private keep(wish: Wish, need: Need, latest: Tile): void {
    const [{ track }, { nsPerPixel }, variant] = [wish, need.scale, variantOf(wish, need)];
    const old = this.kept.get(track);
    const isWider = old?.variant === variant && lengthOf(old.widest) > lengthOf(latest);
    this.kept.delete(track); // The map is in order of age.
    this.kept.set(track, { variant, nsPerPixel, latest, widest: isWider ? old.widest : latest });
  }

  private forgetOldest({ wishes }: Need): void {
    let total = 0;
    for (const [track, { latest, widest }] of [...this.kept].reverse()) {
      total += costOf(latest) + costOf(widest);
      if (total > ROWS_KEPT && !wishes.some((wish) => wish.track === track))
        this.kept.delete(track);
    }
  }
}
