// One request to /rpc, and its replies as they arrive. The URL is relative, so it names the capture
// of the page and holds under a proxy's prefix.
import { signal } from "@preact/signals";
import { PbfReader } from "pbf";

import { Method, QueryResultStopReason, readRpc, type Rpc, writeStream } from "../../generated/rpc";
import { ExactWriter } from "./batch";

export type Request = Parameters<typeof writeStream>[0] extends { messages?: (infer M)[] }
  ? M
  : never;

/** What the last request found. The app shell acts on it, so views need not. */
export const link = signal<"up" | "down" | "locked">("up");

/** The daemon did not answer, or wants its token. */
export class LinkError extends Error {}

function linkError(state: "down" | "locked"): LinkError {
  link.value = state;
  return new LinkError(state === "down" ? "The daemon does not answer." : "A token is needed.");
}

async function post(request: Request, session: string, signal?: AbortSignal) {
  const writer = new ExactWriter();
  writeStream({ messages: [request] }, writer);
  const response = await fetch("rpc", {
    method: "POST",
    headers: { "X-Tracespool-Session": session },
    body: writer.finish() as Uint8Array<ArrayBuffer>,
    signal,
  }).catch(() => {
    signal?.throwIfAborted();
    throw linkError("down");
  });
  if (response.status === 401) throw linkError("locked");
  if (response.status >= 502 && response.status <= 504) throw linkError("down");
  if (!response.ok || !response.body)
    throw new Error((await response.text()).trim() || `HTTP status ${response.status}`);
  return response.body.getReader();
}

/** Where the first frame's message starts and ends, if its length has arrived. */
function boundsOfFrame(bytes: Uint8Array): [number, number] | undefined {
  if (!bytes.subarray(1, 11).some((byte) => byte < 128)) return undefined;
  const reader = new PbfReader(bytes);
  reader.pos = 1;
  const size = reader.readVarint();
  return [reader.pos, reader.pos + size];
}

function joined(parts: Uint8Array[], size: number): Uint8Array {
  if (parts.length === 1 && parts[0]) return parts[0];
  const whole = new Uint8Array(size);
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

function checked(reply: Rpc): Rpc {
  if (reply.query_result?.stop_reason === QueryResultStopReason.DAEMON_STOPPING)
    throw linkError("down");
  if (reply.fatal_error || reply.invalid_request)
    throw new Error(reply.fatal_error || reply.error || "The daemon lacks this method.");
  return reply;
}

/** The response ended early. The daemon drops a reader that has paused for long. */
export class CutError extends Error {}

/** Aborting, or leaving the loop, closes the connection, which stops the daemon's work. */
export async function* exchange(
  request: Request,
  session: string,
  signal?: AbortSignal,
): AsyncGenerator<Rpc, void> {
  const reader = await post(request, session, signal);
  let parts: Uint8Array[] = [];
  let size = 0;
  let wanted = 0;
  try {
    for (;;) {
      const { value } = await reader.read().catch(async () => {
        signal?.throwIfAborted();
        await (await post({ request: Method.PROGRESS }, "", signal)).cancel(); // Is it still there?
        throw new CutError("The connection was lost before the whole answer came.");
      });
      if (!value) return;
      parts.push(value);
      size += value.length;
      if (size < wanted) continue;
      let bytes = joined(parts, size);
      let frame = boundsOfFrame(bytes);
      for (; frame && frame[1] <= bytes.length; frame = boundsOfFrame(bytes)) {
        signal?.throwIfAborted();
        yield checked(readRpc(new PbfReader(bytes.subarray(...frame))));
        bytes = bytes.subarray(frame[1]);
      }
      parts = bytes.length ? [bytes] : [];
      size = bytes.length;
      wanted = frame?.[1] ?? 0;
    }
  } finally {
    reader.cancel().catch(() => undefined);
  }
}

/** For the methods that have one reply. */
export async function call(request: Request, session: string, signal?: AbortSignal): Promise<Rpc> {
  let last: Rpc | undefined;
  for await (const reply of exchange(request, session, signal)) last = reply;
  if (!last) throw new CutError("The daemon sent no answer.");
  return last;
}
