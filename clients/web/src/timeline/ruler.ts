// The axis of time, counted from the start of the trace.
import { colorOf } from "../app/theme";
import type { Pen } from "./pen";
import type { Scale } from "./viewport";

export interface Tick {
  x: number;
  label: string;
}

const UNITS = [
  [9, "s"],
  [6, "ms"],
  [3, "µs"],
  [0, "ns"],
] as const;

/** In the unit that suits `largest`, with just the digits that tell ticks `step` apart. */
function labelOf(offset: bigint, step: bigint, largest: bigint): string {
  if (offset === 0n) return "0";
  const [power, unit] = UNITS.find(([digits]) => largest >= 10n ** BigInt(digits)) ?? UNITS[3];
  const digits = offset.toString().padStart(power + 1, "0");
  const whole = BigInt(digits.slice(0, digits.length - power)).toLocaleString("en-US");
  const decimals = Math.max(power - (step.toString().length - 1), 0);
  const fraction = digits.slice(digits.length - power).slice(0, decimals);
  return `${whole}${fraction && "."}${fraction.replace(/\d{3}(?=\d)/g, "$& ")} ${unit}`;
}

export function ticksOf(scale: Scale, origin: bigint): Tick[] {
  const [from, to] = [scale.span.start - origin, scale.span.end - origin];
  const digits = Math.log10(Math.max(Number(to) / Number(to - from), 1));
  const least = Math.max((85 + 8 * digits) * scale.nsPerPixel, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = BigInt(([1, 2, 5].find((n) => n * decade >= least) ?? 10) * Math.round(decade));
  const ticks: Tick[] = [];
  for (let at = from > 0n ? (from / step) * step : 0n; at <= to; at += step)
    ticks.push({ x: scale.x(origin + at), label: labelOf(at, step, to) });
  return ticks;
}

export function paintLabels(pen: Pen, ticks: Tick[], middle: number): void {
  pen.color = colorOf("muted");
  for (const { x, label } of ticks)
    if (x >= 0 && x + 5 + pen.widthOf(label) <= pen.width) pen.text(label, x + 5, middle);
}

export function paintRuler(pen: Pen, ticks: Tick[], height: number): void {
  pen.color = colorOf("background");
  pen.box(0, pen.width, 0, height);
  pen.color = colorOf("border");
  pen.box(0, pen.width, height - pen.hair, pen.hair);
  for (const { x } of ticks) pen.box(x, x, 5, height - 5);

  paintLabels(pen, ticks, height / 2);
}
