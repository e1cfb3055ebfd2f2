// The values of counters, for people.
import { formatBytes, formatLarge } from "../app/format";
import { NOT_IDLE } from "./sources";

export const IDLE_UNIT = "idle state";

/** Of a whole counter track. */
export interface Values {
  low: number;
  high: number;
  unit: string;
}

export function formatValue(value: number, unit: string): string {
  if (unit === IDLE_UNIT) return value < 0 || value === NOT_IDLE ? "Active" : `State ${value}`;
  if (unit === "bytes") return formatBytes(value);
  if (unit === "kHz" && value >= 1e3)
    return value >= 1e6 ? `${+(value / 1e6).toFixed(2)} GHz` : `${Math.round(value / 1e3)} MHz`;
  const number = Math.abs(value) >= 1000 ? formatLarge(value) : String(+value.toPrecision(4));
  return `${number} ${unit}`.trimEnd();
}

const LARGEST = Number.MAX_VALUE / 2;

/** A graph starts at zero, unless that would flatten it. */
export function rangeOf(values?: Values): [low: number, high: number] {
  const [low, high] = [Math.max(values?.low ?? 0, -LARGEST), Math.min(values?.high ?? 0, LARGEST)];
  const isFlat = high > low && high - low < 0.1 * Math.min(Math.abs(low), Math.abs(high));
  return isFlat ? [low, high] : [Math.min(low, 0), Math.max(high, 0)];
}

export function formatRange(values: Values): string {
  const [low, high] = rangeOf(values);
  const [from, to] = [formatValue(low, values.unit), formatValue(high, values.unit)];
  if (low === 0) return to;
  return from === to ? `${from} + ${formatValue(high - low, values.unit)}` : `${from} to ${to}`;
}
