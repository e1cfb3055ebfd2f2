// The window of time. Times are bigints; only their distances become numbers.
import { type Span, timeWindow } from "../app/state";

const NARROWEST_NS = 20n;

export const lengthOf = ({ start, end }: Span): number => Number(end - start);
export const nanoseconds = (value: number): bigint => BigInt(Math.round(value));
export const earlier = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const later = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const clamp = (value: number, low: number, high: number): number =>
  Math.max(low, Math.min(value, high));

/** All that can be shown: the trace, with a little room for what happens at its very ends. */
export function extentOf(trace: Span): Span {
  const room = later((trace.end - trace.start) / 200n, NARROWEST_NS);
  return { start: trace.start - room, end: earlier(trace.end + room, 2n ** 63n - 1n) };
}

function fitted(span: Span, trace: Span): Span {
  const extent = extentOf(trace);
  const length = earlier(later(span.end - span.start, NARROWEST_NS), extent.end - extent.start);
  const start = later(extent.start, earlier(span.start, extent.end - length));
  return { start, end: start + length };
}

export const shownSpan = (trace: Span): Span => fitted(timeWindow.value ?? extentOf(trace), trace);

export function show(span: Span, trace: Span): void {
  const shown = fitted(span, trace);
  timeWindow.value = lengthOf(shown) < lengthOf(extentOf(trace)) ? shown : null;
}

/** A `factor` above 1 shows more. The time at `anchor`, from 0 to 1 across the window, stays. */
export function zoom(trace: Span, factor: number, anchor: number): void {
  const span = shownSpan(trace);
  const old = lengthOf(span);
  const rounded = factor > 1 ? Math.ceil(old * factor) : Math.floor(old * factor);
  const length = Math.max(rounded, Number(NARROWEST_NS));
  const start = span.start + nanoseconds((old - length) * anchor);
  show({ start, end: start + BigInt(length) }, trace);
}

/** Moves a span by a share of its length, and shows it. */
export function pan(trace: Span, share: number, span = shownSpan(trace)): void {
  const shift = nanoseconds(lengthOf(span) * share);
  show({ start: span.start + shift, end: span.end + shift }, trace);
}

function center(trace: Span, on: Span, length: bigint): void {
  const start = (on.start + on.end - length) / 2n;
  show({ start, end: start + length }, trace);
}

/** Fills most of the window with a span. An instant is centred, and approached. */
export function focus(trace: Span, on: Span): void {
  const { start, end } = shownSpan(trace);
  center(trace, on, on.end > on.start ? ((on.end - on.start) * 5n) / 4n : (end - start) / 4n);
}

/** Moves the window only if a span is outside it, or too short to see. */
export function bringIntoSight(trace: Span, span: Span): void {
  const shown = shownSpan(trace);
  const length = span.end - span.start;
  if (length > 0n && length * 200n < shown.end - shown.start) center(trace, span, length * 10n);
  else if (span.start >= shown.end || span.end <= shown.start)
    center(trace, span, later(shown.end - shown.start, (length * 5n) / 4n));
}

/** A window, drawn across some CSS pixels. */
export class Scale {
  readonly nsPerPixel: number;

  constructor(
    readonly span: Span,
    readonly width: number,
  ) {
    this.nsPerPixel = lengthOf(span) / Math.max(width, 1);
  }

  x(ts: bigint): number {
    return Number(ts - this.span.start) / this.nsPerPixel;
  }

  time(x: number): bigint {
    return this.span.start + nanoseconds(x * this.nsPerPixel);
  }

  /** The time between two places, in either order, and never empty. */
  between(a: number, b: number): Span {
    const start = this.time(clamp(Math.min(a, b), 0, this.width));
    return { start, end: later(this.time(clamp(Math.max(a, b), 0, this.width)), start + 1n) };
  }
}
