// The logs view. It shows the timeline's window, and shares its selection.
import "./logs.css";

import { signal } from "@preact/signals";
import { useMemo, useRef } from "preact/hooks";

import { counted, formatCount, formatDuration } from "../app/format";
import { type KeyHelp, useKeys } from "../app/keys";
import { timeWindow } from "../app/state";
import type { Trace, ViewProps } from "../app/trace";
import { text } from "../rpc/session";
import { Drawer } from "../timeline/drawer";
import { loadHistogram, Minimap } from "../timeline/minimap";
import { select, selectedEvent, showEvent } from "../timeline/state";
import { Await, Empty, useAsync, useSettled } from "../widgets/async";
import {
  filterOf,
  LEVELS,
  loadListing,
  loadSources,
  logLevel,
  logSource,
  logText,
} from "./entries";
import { List, type Optional } from "./list";

export const logsKeys: KeyHelp[] = [
  [["/"], "Filter by text"],
  [["↑", "↓", "Page Up", "Page Down", "Home", "End"], "Select another entry"],
  [["Double click"], "Show the entry in the timeline"],
  [["0"], "Show the whole trace"],
];

const TYPING_MS = 200;
const DRAGGING_MS = 40;

const drawerHeight = signal(130);

type Sources = Awaited<ReturnType<typeof loadSources>>;

function Message({ trace, id }: { trace: Trace; id: number }) {
  const entry = useAsync(
    (signal) =>
      trace.session.first(
        "SELECT *, abs_time_str(ts) AS date FROM log WHERE id = ?",
        { date: text, source: text, level: text, tag: text, msg: text },
        { params: [id], signal },
      ),
    [trace, id],
  );
  const { date, source, level, tag, msg } = entry.value ?? {};
  const bar = (
    <>
      <span class="muted">{source}</span>
      <h2 class="clipped">{[level, tag].filter(Boolean).join(" · ")}</h2>
      <span class="spacer" />
      <span class="muted number">
        {date &&
          `${date
            .replace("T", " ")
            .replace(/(000)+$/, "")
            .replace(/\.$/, "")} UTC`}
      </span>
      <button onClick={() => showEvent({ kind: "log", id })}>Show in timeline</button>
    </>
  );
  return (
    <Drawer label="Entry" height={drawerHeight} bar={bar}>
      <pre class="logs-whole">{entry.error?.message ?? msg}</pre>
    </Drawer>
  );
}

function Filters({ sources }: { sources: Sources }) {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => input.current?.select() });
  return (
    <>
      <input
        ref={input}
        class="logs-filter"
        type="search"
        placeholder="Filter by message or tag"
        aria-label="Filter by text"
        value={logText.value}
        onInput={(event) => (logText.value = event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
      />
      <select
        aria-label="Source"
        value={logSource.value}
        onChange={(event) => (logSource.value = event.currentTarget.value)}
      >
        <option value="">All sources</option>
        {sources.map(({ name, count }) => (
          <option value={name}>
            {name} ({formatCount(count)})
          </option>
        ))}
      </select>
      <select
        aria-label="Level"
        value={logLevel.value ?? ""}
        onChange={({ currentTarget: { value } }) => {
          logLevel.value = LEVELS.find((level) => level === value) ?? null;
        }}
      >
        <option value="">All levels</option>
        {LEVELS.slice(1).map((level) => (
          <option value={level}>{level === "fatal" ? level : `${level} and above`}</option>
        ))}
      </select>
    </>
  );
}

function columnsOf(sources: Sources): Optional[] {
  const isShown = {
    source: sources.length > 1,
    level: sources.some(({ levels }) => levels),
    pid: sources.some(({ pids }) => pids),
    tag: sources.some(({ tags }) => tags),
  };
  return (["source", "level", "pid", "tag"] as const).filter((column) => isShown[column]);
}

function Loaded({ trace, sources }: { trace: Trace; sources: Sources }) {
  const [source, level] = [logSource.value, logLevel.value];
  const words = useSettled(logText.value, TYPING_MS);
  const span = useSettled(timeWindow.value, DRAGGING_MS);
  const selected = selectedEvent.value;
  const id = selected?.kind === "log" ? selected.id : -1;
  const filter = useMemo(() => filterOf(source, level, words), [source, level, words]);
  const found = useAsync(
    (signal) => loadListing(trace, filter, span ?? trace, id, signal),
    [trace, filter, span],
  );
  const histogram = useAsync(
    (signal) => loadHistogram(trace, filter.rows, "muted", { params: filter.params, signal }),
    [trace, filter],
  );
  useKeys({ Escape: () => select(null), 0: () => (timeWindow.value = null) });
  return (
    <>
      <div class="toolbar">
        <Filters sources={sources} />
        <output class="muted" aria-busy={found.isLoading}>
          {found.value && counted(found.value.count, "entry", "entries")}
          {found.value && span && ` in the timeline's ${formatDuration(span.end - span.start)}`}
        </output>
        <span class="spacer" />
        <button disabled={!span} onClick={() => (timeWindow.value = null)}>
          Whole trace
        </button>
      </div>
      <Minimap trace={trace} histograms={[histogram.value]} />
      <Await on={found}>
        {(list) =>
          list.count ? (
            <List trace={trace} listing={list} columns={columnsOf(sources)} words={words} />
          ) : (
            <Empty title="No entry passes the filters">
              {span && "Only the time that the timeline shows is searched."}
            </Empty>
          )
        }
      </Await>
      {id >= 0 && <Message trace={trace} id={id} />}
    </>
  );
}

export function Logs({ trace }: ViewProps) {
  const sources = useAsync((signal) => loadSources(trace, signal), [trace]);
  return (
    <Await on={sources}>
      {(all) =>
        all.length ? (
          <Loaded trace={trace} sources={all} />
        ) : (
          <Empty title="This capture has no logs">
            Open dmesg, logcat, cloud-init or waagent logs together with it to see them here.
          </Empty>
        )
      }
    </Await>
  );
}
