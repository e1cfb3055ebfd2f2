// Numbers for people.
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const formatCount = (count: number | bigint): string => whole.format(count);

/** Such as "1 slice" and "2,000 slices". */
export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

type Units = readonly (readonly [size: number, name: string])[];

/** To three digits, in the largest unit that fits. The last unit is the whole one. */
function scaled(value: number, units: Units): string {
  const size = Math.abs(value);
  const [scale, name] = units.find(([unit]) => size >= unit * 0.9995) ?? units.at(-1) ?? [1, ""];
  const part = size / scale;
  const decimals = scale === 1 || part >= 99.95 ? 0 : part >= 9.995 ? 1 : 2;
  return `${(value / scale).toFixed(decimals)} ${name}`.trimEnd();
}

const TIME: Units = [
  [3600e9, "h"],
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];
const BYTES: Units = ["TiB", "GiB", "MiB", "KiB", "B"].map((name, i) => [1024 ** (4 - i), name]);
const PLAIN: Units = ["T", "G", "M", "k", ""].map((name, i) => [1000 ** (4 - i), name]);

export const formatDuration = (ns: number | bigint): string => scaled(Number(ns), TIME);
export const formatBytes = (bytes: number): string => scaled(bytes, BYTES);
export const formatLarge = (value: number): string =>
  Math.abs(value) < 1e6 ? formatCount(value) : scaled(value, PLAIN);

/** `share` is from 0 to 1. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * (Number.isFinite(share) ? share : 0)).toFixed(1)}%`;
}

/** Exactly, in seconds, such as "1.250 000 300 s". */
export function formatTime(ns: bigint): string {
  const digits = (ns < 0n ? -ns : ns).toString().padStart(10, "0");
  const fraction = digits.slice(-9).replace(/\d{3}(?=\d)/g, "$& ");
  return `${ns < 0n ? "-" : ""}${digits.slice(0, -9)}.${fraction} s`;
}
