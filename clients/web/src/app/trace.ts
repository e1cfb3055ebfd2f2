import { big, flag, Session } from "../rpc/session";
import type { Span } from "./state";

/** The loaded trace. A view is given one, and is made anew when it changes. */
export interface Trace extends Span {
  name: string;
  /** Shared by the views. The user's own SQL runs in another. */
  session: Session;
  has: Record<"slices" | "counters" | "sched" | "samples" | "timedSamples" | "logs", boolean>;
}

export interface ViewProps {
  trace: Trace;
}

export async function describeTrace(name: string, signal: AbortSignal): Promise<Trace> {
  const brief = new Session();
  const row = await brief
    .first(
      `SELECT trace_start() AS start, trace_end() AS end,
       EXISTS (SELECT 1 FROM slice) AS slices,
       EXISTS (SELECT 1 FROM counter) AS counters,
       EXISTS (SELECT 1 FROM sched) AS sched,
       EXISTS (SELECT 1 FROM profile_sample) AS samples,
       EXISTS (SELECT 1 FROM profile_sample WHERE ts IS NOT NULL) AS timedSamples,
       EXISTS (SELECT 1 FROM log) AS logs`,
      {
        start: big,
        end: big,
        slices: flag,
        counters: flag,
        sched: flag,
        samples: flag,
        timedSamples: flag,
        logs: flag,
      },
      { signal },
    )
    .finally(() => brief.end());
  if (!row) throw new Error("The trace has no bounds.");
  const { start, end, ...has } = row;
  return { name, session: new Session(), start, end, has };
}
