// What the views share. It lives in the URL's fragment, so that a link shows the same thing.
import { batch, effect, type Signal, signal } from "@preact/signals";

/** `parse` may throw: the value is then the default. */
export interface Codec<T> {
  parse: (text: string) => T;
  print: (value: NonNullable<T>) => string;
}

function integer(text = ""): bigint {
  if (!/^-?\d+$/.test(text) || BigInt.asIntN(64, BigInt(text)) !== BigInt(text))
    throw new RangeError(text);
  return BigInt(text);
}

export const asText: Codec<string> = { parse: (text) => text, print: (text) => text };
export const asInteger: Codec<number> = { parse: (text) => Number(integer(text)), print: String };
export const asList: Codec<readonly string[]> = {
  parse: (text) => (text ? text.split(",").map(decodeURIComponent) : []),
  print: (items) => items.map((item) => item.replace(/[%,]/g, encodeURIComponent)).join(","),
};
export function oneOf<T extends string>(...choices: T[]): Codec<T> {
  const parse = (text: string) => {
    if (!choices.includes(text as T)) throw new RangeError(text);
    return text as T;
  };
  return { parse, print: (choice) => choice };
}

/** In the trace's nanoseconds, with `start` before `end`. */
export interface Span {
  start: bigint;
  end: bigint;
}

export const asSpan: Codec<Span> = {
  parse(text) {
    const [from, to] = text.split("~");
    const [start, end] = [integer(from), integer(to)];
    if (start >= end) throw new RangeError(text);
    return { start, end };
  },
  print: ({ start, end }) => `${start}~${end}`,
};

/** What was dragged over. With no tracks, it is that time on all of them. */
export interface Area extends Span {
  /** The timeline's own keys for its tracks. */
  tracks: readonly string[];
}

export const asArea: Codec<Area> = {
  parse(text) {
    const [span = "", ...tracks] = asList.parse(text);
    return { ...asSpan.parse(span), tracks };
  },
  print: (area) => asList.print([asSpan.print(area), ...area.tracks]),
};

const fields = new Map<string, { load: () => void; print: () => string | undefined }>();
const fragment = () => new URLSearchParams(location.hash.slice(1));

/** A signal that is kept in the URL under `key`. Call it at the top level of a module. */
export function urlSignal<T>(key: string, codec: Codec<T>, initial: T): Signal<T>;
export function urlSignal<T>(key: string, codec: Codec<T>): Signal<T | null>;
export function urlSignal<T>(key: string, codec: Codec<T>, initial: T | null = null) {
  const state = signal(initial);
  const printed = (value: T | null) => (value == null ? undefined : codec.print(value));
  const print = () =>
    printed(state.value) === printed(initial) ? undefined : printed(state.value);
  const load = () => {
    const text = fragment().get(key) ?? undefined;
    if (text === print()) return;
    try {
      state.value = text === undefined ? initial : codec.parse(text);
    } catch {
      state.value = initial;
    }
  };
  fields.set(key, { load, print });
  load();
  return state;
}

export type ViewName = "open" | "overview" | "timeline" | "flame" | "sql" | "logs";

/** Null for the one that suits the data. */
export const view = urlSignal(
  "view",
  oneOf<ViewName>("open", "overview", "timeline", "flame", "sql", "logs"),
);
/** The time that the timeline shows. Null for the whole trace. */
export const timeWindow = urlSignal("window", asSpan);
export const selectedArea = urlSignal("area", asArea);
/** A `slice.id`. */
export const selectedSlice = urlSignal("slice", asInteger);

/** What another view asks the timeline to bring into sight. The timeline clears it. */
export type Target = { sliceId: number } | { ts: bigint; dur?: bigint } | { utid: number };
export const timelineTarget = signal<Target | null>(null);

export function showInTimeline(target: Target): void {
  batch(() => {
    if ("sliceId" in target) selectedSlice.value = target.sliceId;
    timelineTarget.value = target;
    view.value = "timeline";
  });
}

/** For a new trace, in which the times and ids of the last mean nothing. */
export function forgetTrace(): void {
  const kept = new URLSearchParams([...fragment()].filter(([key]) => key === "sql"));
  history.replaceState(null, "", `${location.pathname}#${kept.toString()}`);
  loadFields();
}

function loadFields(): void {
  batch(() => fields.forEach((field) => field.load()));
}

const WRITE_DELAY_MS = 150; // Browsers refuse a change of URL for every frame of a zoom.

/** A change of view is an entry in the browser's history. Other changes replace the entry. */
export function keepInUrl(): void {
  let timer: number | undefined;
  let shownView = view.peek();
  addEventListener("popstate", () => {
    batch(() => {
      loadFields();
      shownView = view.peek();
    });
  });
  effect(() => {
    const escaped = (text: string) =>
      encodeURIComponent(text).replace(/%2C|%3A/g, decodeURIComponent);
    const pairs = [...fields].flatMap(([key, field]) => {
      const text = field.print();
      return text === undefined ? [] : [`${key}=${escaped(text)}`];
    });
    const url = location.pathname + (pairs.length ? `#${pairs.join("&")}` : "");
    clearTimeout(timer);
    if (view.value !== shownView) history.pushState(null, "", url);
    else timer = window.setTimeout(() => history.replaceState(null, "", url), WRITE_DELAY_MS);
    shownView = view.value;
  });
}
