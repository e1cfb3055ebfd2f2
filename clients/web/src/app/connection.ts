// From a URL to a loaded trace, and back to it after the daemon has been away.
import { batch, effect, signal } from "@preact/signals";

import { type LoadProgress, Method, type StatusResult } from "../../generated/rpc";
import { call, exchange, link, LinkError } from "../rpc/transport";
import { errorOf } from "../widgets/async";
import { forgetTrace } from "./state";
import { describeTrace, type Trace } from "./trace";

const RETRY_MS = 1000;

export type Stage =
  | { kind: "loading"; progress?: LoadProgress }
  | { kind: "failed"; error: Error }
  | { kind: "empty" }
  | { kind: "ready"; trace: Trace };

export const stage = signal<Stage>({ kind: "loading" });
export const status = signal<StatusResult | undefined>(undefined);

/** Under /t/NAME/, the capture's name and the path of the daemon's root. */
export const place = (() => {
  const [, root = location.pathname, name] = /^(.*?\/)t\/(.+)\/$/.exec(location.pathname) ?? [];
  return { root, capture: name && decodeURIComponent(name) };
})();

export const urlOfCapture = (name: string): string =>
  `${place.root}t/${name.split("/").map(encodeURIComponent).join("/")}/`;

/** The daemon does not know what an upload was called. */
export const uploadedName = signal<string | undefined>(undefined);

let attempt = new AbortController();
let lastTrace: Trace | undefined;

/** Gives the reason if the load fails. */
async function awaitLoad(signal: AbortSignal): Promise<string | undefined> {
  for await (const { load_progress: progress } of exchange({ request: Method.OPEN }, "", signal)) {
    link.value = "up";
    if (progress?.error) return progress.error;
    if (!progress?.is_last) stage.value = { kind: "loading", progress };
  }
}

async function readStatus(signal: AbortSignal): Promise<void> {
  status.value = (await call({ request: Method.STATUS }, "", signal)).status_result;
}

async function look(signal: AbortSignal): Promise<Trace | undefined> {
  await readStatus(signal);
  const path = status.value?.loaded_trace_name.replace(/ \(\d+ MB\)$/, "");
  if (!path) return undefined;
  const name = place.capture ?? ((path === "Unnamed trace" && uploadedName.value) || path);
  return describeTrace(name, signal);
}

const isSame = (a?: Trace, b?: Trace) =>
  a?.name === b?.name && a?.start === b?.start && a?.end === b?.end;

function show(trace?: Trace): void {
  lastTrace?.session.end();
  if (lastTrace && !isSame(lastTrace, trace)) forgetTrace();
  lastTrace = trace;
  stage.value = trace ? { kind: "ready", trace } : { kind: "empty" };
}

/** Opens whatever the daemon has, with new sessions. */
export async function connect(): Promise<void> {
  attempt.abort();
  const { signal } = (attempt = new AbortController());
  try {
    const fault = await awaitLoad(signal);
    if (fault && !place.capture) await readStatus(signal); // Whether another may be uploaded.
    if (fault) throw new Error(fault);
    const trace = await look(signal);
    batch(() => {
      link.value = "up";
      show(trace);
    });
  } catch (thrown) {
    if (signal.aborted) return;
    if (!(thrown instanceof LinkError)) {
      link.value = "up";
      stage.value = { kind: "failed", error: errorOf(thrown) };
    } else if (link.value === "down") {
      setTimeout(() => signal.aborted || void connect(), RETRY_MS);
    }
  }
}

/** The page does not poll, which would keep a daemon with --idle-timeout alive. */
async function checkOnReturn(): Promise<void> {
  if (stage.value.kind !== "ready" || link.value !== "up") return;
  const trace = await look(attempt.signal);
  if (!isSame(lastTrace, trace)) show(trace);
}

export function stayConnected(): void {
  void connect();
  effect(() => {
    if (link.value === "down") setTimeout(() => void connect());
  });
  addEventListener("focus", () => void checkOnReturn().catch(() => undefined));
  addEventListener("pagehide", () => lastTrace?.session.end());
}
