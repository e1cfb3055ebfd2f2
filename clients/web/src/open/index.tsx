// Choosing what to look at: a capture on the server, or a file of the user's.
import "./open.css";

import { useRef, useState } from "preact/hooks";

import { type Capture, LoadProgressState as State, Method } from "../../generated/rpc";
import { place, status, urlOfCapture } from "../app/connection";
import { counted, formatBytes } from "../app/format";
import { call } from "../rpc/transport";
import { Await, Empty, useAsync } from "../widgets/async";
import { type Column, Grid, type Sort } from "../widgets/grid";
import { mayUpload, type Upload, upload, uploadFault, uploadFile } from "./upload";

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const names = new Intl.Collator(undefined, { numeric: true });

const STATES: Record<number, { words: string; tone: string }> = {
  [State.LOADING]: { words: "Loading", tone: "muted" },
  [State.LOADED]: { words: "Loaded", tone: "good" },
  [State.FAILED]: { words: "Failed", tone: "error" },
};

const ORDERS: Record<string, (a: Capture, b: Capture) => number> = {
  name: (a, b) => names.compare(a.name, b.name),
  size: (a, b) => a.size - b.size,
  modified: (a, b) => a.modified - b.modified,
};

function NameCell({ name, is_folder }: Capture) {
  const folder = name.slice(0, name.lastIndexOf("/") + 1);
  return (
    <a class="open-name" href={urlOfCapture(name)} title={name}>
      <span class="muted">{folder}</span>
      {name.slice(folder.length) + (is_folder ? "/" : "")}
    </a>
  );
}

const COLUMNS: Column<Capture>[] = [
  { label: "Name", sortKey: "name", width: 240, grows: 1, cell: NameCell },
  {
    label: "State",
    width: 80,
    cell: ({ state }) => <span class={STATES[state]?.tone}>{STATES[state]?.words}</span>,
  },
  {
    label: "Size",
    sortKey: "size",
    width: 100,
    isNumber: true,
    cell: (capture) => (capture.is_folder ? "Folder" : formatBytes(capture.size)),
  },
  {
    label: "Modified",
    sortKey: "modified",
    width: 180,
    isNumber: true,
    cell: ({ modified }) => dates.format(modified * 1000),
  },
];

/** A folder that holds `metadata` is one CTF trace, whose files cannot be opened alone. */
function withoutStreams(captures: Capture[]): Capture[] {
  const traces = new Set(captures.flatMap(({ name }) => /^(.+)\/metadata$/.exec(name)?.[1] ?? []));
  const isInTrace = (name: string) =>
    [...name.matchAll(/\//g)].some(({ index }) => traces.has(name.slice(0, index)));
  return captures.filter(({ name }) => !isInTrace(name));
}

function Captures() {
  const [filter, setFilter] = useState("");
  const [sort, setSort] = useState<Sort>({ key: "name", isDescending: false });
  const listing = useAsync(async (signal) => {
    const result = (await call({ request: Method.LIST_CAPTURES }, "", signal)).list_captures_result;
    if (!result || result.error) throw new Error(result?.error);
    return { ...result, captures: withoutStreams(result.captures) };
  }, []);
  const words = filter.toLowerCase().split(" ");
  const all = listing.value?.captures ?? [];
  const rows = all
    .filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)))
    .sort((a, b) => (ORDERS[sort.key]?.(a, b) ?? 0) * (sort.isDescending ? -1 : 1));
  return (
    <section class="open-captures">
      <div class="toolbar">
        <h2>On the server</h2>
        {listing.value && <span class="muted">{counted(rows.length, "capture")}</span>}
        {listing.value?.is_truncated && (
          <span class="warning">There are too many to list all.</span>
        )}
        <span class="spacer" />
        <input
          type="search"
          placeholder="Filter by name"
          aria-label="Filter by name"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </div>
      <Await on={listing}>
        {() =>
          rows.length ? (
            <Grid label="Captures" columns={COLUMNS} rows={rows} sort={sort} onSort={setSort} />
          ) : (
            <Empty title={all.length ? "No name matches" : "The folder has no captures"} />
          )
        }
      </Await>
    </section>
  );
}

function Sending({ file, sent, cancel }: Upload) {
  const isSent = sent === file.size;
  return (
    <section class="open-drop" role="status">
      <h2>
        {isSent ? "Loading" : "Uploading"} {file.name}
      </h2>
      <progress class="wide" max={file.size} value={isSent ? undefined : sent} />
      <span class="muted">
        {formatBytes(sent)} of {formatBytes(file.size)}
      </span>
      <button onClick={cancel}>Cancel</button>
    </section>
  );
}

function Chooser() {
  const input = useRef<HTMLInputElement>(null);
  return (
    <section class="open-drop">
      <h2>Drop a trace, a profile or a log here</h2>
      <p class="muted">
        Perfetto, Chrome JSON, perf.data, pprof, ftrace, LTTng and more, or an archive of several
      </p>
      <button class="primary" onClick={() => input.current?.click()}>
        Choose a file
      </button>
      <input
        ref={input}
        type="file"
        hidden
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          currentTarget.value = ""; // So that the same file can be chosen again.
          if (file) void uploadFile(file);
        }}
      />
      {uploadFault.value && (
        <p class="error" role="alert">
          {uploadFault.value}
        </p>
      )}
    </section>
  );
}

export function Open() {
  const hasCaptures = !!place.capture || status.value?.has_captures;
  return (
    <div class="open">
      {upload.value ? <Sending {...upload.value} /> : mayUpload.value && <Chooser />}
      {hasCaptures && <Captures />}
      {place.capture && (
        <p class="muted">
          Files are uploaded on the daemon's <a href={`${place.root}#view=open`}>first page</a>.
        </p>
      )}
      {!hasCaptures && status.value?.is_read_only && (
        <Empty title="This daemon is read-only">
          It takes no uploads. With <code>--root FOLDER</code>, it would list captures here.
        </Empty>
      )}
    </div>
  );
}
