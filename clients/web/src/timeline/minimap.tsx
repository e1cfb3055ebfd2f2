// The whole trace in a strip: how many events happen when, and the window, which can be dragged.
import { useRef } from "preact/hooks";

import { timeWindow } from "../app/state";
import { colorOf } from "../app/theme";
import type { Trace } from "../app/trace";
import { num, type QueryOptions } from "../rpc/session";
import { useSize } from "../widgets/size";
import { usePainting } from "./canvas";
import { followDrag, spotOf, wheelFactor } from "./gestures";
import { Pen } from "./pen";
import { paintLabels, ticksOf } from "./ruler";
import { extentOf, pan, Scale, show, shownSpan, zoom } from "./viewport";

const BINS = 400n;
const GRIP = 5;

/** Counts of events in equal parts of the trace, and their colour. */
export interface Histogram {
  bins: { bin: number; count: number }[];
  color: string;
}

function binOf(trace: Trace): bigint {
  const { start, end } = extentOf(trace);
  return (end - start) / BINS + 1n;
}

/** `rows` is a table with `ts`, and any condition on it. */
export async function loadHistogram(
  trace: Trace,
  rows: string,
  color: string,
  options: QueryOptions,
): Promise<Histogram> {
  const sql = `SELECT (ts - ${extentOf(trace).start}) / ${binOf(trace)} AS bin, count(*) AS count
    FROM ${rows} GROUP BY 1`;
  return { bins: await trace.session.query(sql, { bin: num, count: num }, options), color };
}

function paint(pen: Pen, trace: Trace, scale: Scale, histograms: (Histogram | undefined)[]): void {
  const width = Number(binOf(trace)) / scale.nsPerPixel;
  for (const { bins, color } of histograms.filter((histogram) => histogram !== undefined)) {
    const most = Math.max(...bins.map(({ count }) => count));
    pen.color = colorOf(color);
    for (const { bin, count } of bins) {
      const bar = Math.max((pen.height - 15) * Math.sqrt(count / most), 2);
      pen.box(bin * width, (bin + 1) * width, pen.height - bar, bar);
    }
  }
  const ticks = ticksOf(scale, trace.start);
  paintLabels(pen, ticks, 7);
  pen.faded(0.5, () => ticks.forEach(({ x }) => pen.box(x, x, 2, 10)));
  if (!timeWindow.value) return;
  const shown = shownSpan(trace);
  const [left, right] = [scale.x(shown.start), scale.x(shown.end)];
  pen.color = colorOf("selection");
  pen.box(left, right, 0, pen.height);
  pen.color = colorOf("accent");
  for (const x of [left, right]) {
    pen.box(x, x, 0, pen.height);
    pen.box(x - 2, x + 3, pen.height / 2 - 7, 14);
  }
}

export function Minimap(props: { trace: Trace; histograms: (Histogram | undefined)[] }) {
  const { trace, histograms } = props;
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(box);
  const scale = new Scale(extentOf(trace), width);
  usePainting(
    canvas,
    (element) => width && paint(new Pen(element, width, height), trace, scale, histograms),
    [trace, width, height, ...histograms],
  );

  /** A drag from here moves the whole window, or else runs from a place that stays. */
  const gripAt = (x: number): { cursor: string; fixed?: number } => {
    const shown = shownSpan(trace);
    const [left, right] = [scale.x(shown.start), scale.x(shown.end)];
    if (!timeWindow.value || x < left - GRIP || x > right + GRIP)
      return { cursor: "text", fixed: x };
    if (right - left < 3 * GRIP || (x > left + GRIP && x < right - GRIP)) return { cursor: "grab" };
    return { cursor: "ew-resize", fixed: x <= left + GRIP ? right : left };
  };
  const onPointerDown = (event: PointerEvent) => {
    const from = spotOf(event, event.currentTarget as Element).x;
    const { fixed } = gripAt(from);
    const span = shownSpan(trace);
    const [left, right] = [scale.x(span.start), scale.x(span.end)];
    const slide = (pixels: number) => pan(trace, pixels / (right - left), span);
    followDrag(
      event,
      ({ x }) => (fixed === undefined ? slide(x - from) : show(scale.between(fixed, x), trace)),
      (wasDragged) => wasDragged || slide(from - (left + right) / 2),
    );
  };
  return (
    <div
      ref={box}
      class="timeline-minimap"
      role="img"
      aria-label="The whole trace"
      onPointerDown={onPointerDown}
      onPointerMove={({ currentTarget, offsetX }) => {
        currentTarget.style.cursor = gripAt(offsetX).cursor;
      }}
      onDblClick={() => (timeWindow.value = null)}
      onWheel={(event) => {
        event.preventDefault();
        zoom(trace, wheelFactor(event), timeWindow.value ? 0.5 : event.offsetX / width);
      }}
    >
      <canvas ref={canvas} />
    </div>
  );
}
