// Sends a file of the user's to be the daemon's own trace, in pieces that fit a proxy's limit.
import { computed, signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";

import { Method } from "../../generated/rpc";
import { connect, place, stage, status, uploadedName } from "../app/connection";
import { view } from "../app/state";
import { call, link } from "../rpc/transport";
import { errorOf } from "../widgets/async";

const PIECE_SIZE = 1000 * 1024; // nginx refuses a body over 1 MiB unless it is told otherwise.

export interface Upload {
  file: File;
  sent: number;
  cancel: () => void;
}

export const upload = signal<Upload | undefined>(undefined);
export const uploadFault = signal("");
export const mayUpload = computed(
  () => link.value === "up" && !!status.value && !status.value.is_read_only && !place.capture,
);

async function send(file: File, signal: AbortSignal, onSent: (size: number) => void) {
  await call({ request: Method.RESET }, "", signal);
  for (let sent = 0; sent < file.size;) {
    const append_data = new Uint8Array(await file.slice(sent, sent + PIECE_SIZE).arrayBuffer());
    const { append_result } = await call({ request: Method.APPEND, append_data }, "", signal);
    if (append_result?.error) throw new Error(append_result.error);
    onSent((sent += append_data.length));
  }
  const { finalize_result } = await call({ request: Method.FINALIZE }, "", signal);
  if (finalize_result?.error) throw new Error(finalize_result.error);
}

export async function uploadFile(file: File): Promise<void> {
  if (upload.value) return;
  view.value = "open";
  uploadFault.value = file.size ? "" : `${file.name} is empty.`;
  if (!file.size) return;
  const question = `Replace the daemon's trace with ${file.name}? All who use it will see the change.`;
  if (stage.value.kind === "ready" && !confirm(question)) return;

  const controller = new AbortController();
  const onSent = (sent: number) => {
    upload.value = { file, sent, cancel: () => controller.abort() };
  };
  onSent(0);
  try {
    await send(file, controller.signal, onSent);
    uploadedName.value = file.name;
    view.value = null;
  } catch (thrown) {
    if (!controller.signal.aborted) uploadFault.value = `${file.name}: ${errorOf(thrown).message}`;
    await call({ request: Method.RESET }, "").catch(() => undefined);
  }
  await connect();
  upload.value = undefined;
}

/** Takes a file that is dropped anywhere on the page. Tells whether one is being dragged over it. */
export function useFileDrop(): boolean {
  const [isOver, setIsOver] = useState(false);
  useEffect(() => {
    const onEvent = (event: DragEvent) => {
      const { type, dataTransfer } = event;
      if (!dataTransfer?.types.includes("Files")) return;
      event.preventDefault(); // Or the browser would leave the page for the file.
      setIsOver(mayUpload.value && type === "dragover");
      if (!mayUpload.value) dataTransfer.dropEffect = "none";
      else if (type === "drop" && dataTransfer.files[0]) void uploadFile(dataTransfer.files[0]);
    };
    const types = ["dragover", "dragleave", "drop"] as const;
    types.forEach((type) => addEventListener(type, onEvent));
    return () => types.forEach((type) => removeEventListener(type, onEvent));
  }, []);
  return isOver;
}
