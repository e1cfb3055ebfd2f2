// A list of any length, of which only the rows in sight are fetched and drawn.
//
// A browser's boxes cannot be as tall as millions of rows, so the first row in sight is the truth,
// and the scroll bar only shows it and sets it.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { formatTime } from "../app/format";
import { useKeys } from "../app/keys";
import type { Trace } from "../app/trace";
import { select, selectedEvent, showEvent } from "../timeline/state";
import { clamp } from "../timeline/viewport";
import { Failure, useAsync } from "../widgets/async";
import { useSize } from "../widgets/size";
import { type Entry, type Listing, loadPage, PAGE_ROWS } from "./entries";

const ROW_HEIGHT = 22;
const TALLEST = 4_000_000;
const PAGES_KEPT = 40;

export type Optional = "source" | "level" | "tag" | "pid";
const TITLES = { source: "Source", level: "Level", tag: "Tag", pid: "Process" };

interface ListProps {
  trace: Trace;
  listing: Listing;
  columns: Optional[];
  words: string;
}

function Marked({ text, words }: { text: string; words: string }) {
  if (!words) return <>{text}</>;
  const pieces = text.split(new RegExp(`(${words.replace(/[^\w\s]/g, "\\$&")})`, "i"));
  return <>{pieces.map((piece, i) => (i % 2 ? <mark>{piece}</mark> : piece))}</>;
}

function Line({ entry, index, list }: { entry?: Entry; index: number; list: ListProps }) {
  if (!entry) return <div class="logs-row" />;
  const { id, ts, level, msg } = entry;
  const selected = selectedEvent.value;
  return (
    <div
      class="logs-row"
      role="row"
      data-level={level}
      aria-rowindex={index + 2}
      aria-selected={selected?.kind === "log" && selected.id === id}
      onClick={() => select({ kind: "log", id })}
      onDblClick={() => showEvent({ kind: "log", id })}
    >
      <span role="gridcell" class="number muted">
        {formatTime(ts - list.trace.start).replace(/ \d+ s$/, " s")}
      </span>
      {list.columns.map((column) => (
        <span role="gridcell" class={`logs-${column}`} title={entry[column]}>
          <Marked text={entry[column]} words={column === "tag" ? list.words : ""} />
        </span>
      ))}
      <span role="gridcell" class="logs-message">
        <Marked text={msg.replace(/\s*\n\s*/g, " ⏎ ")} words={list.words} />
      </span>
    </div>
  );
}

export function List(props: ListProps) {
  const { trace, listing, columns } = props;
  const { count, before } = listing;
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const fitting = Math.max(Math.floor(height / ROW_HEIGHT) - 1, 1);
  const last = Math.max(count - fitting, 0);
  const [wanted, setWanted] = useState(0);
  useLayoutEffect(() => setWanted(Math.max(before - 5, 0)), [listing]);
  const first = Math.floor(Math.min(wanted, last));

  const travel = Math.min(last * ROW_HEIGHT, TALLEST);
  const shownTop = useRef(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    const top = last && (Math.min(wanted, last) / last) * travel;
    if (element && Math.abs(element.scrollTop - top) >= 1) element.scrollTop = top;
    shownTop.current = element?.scrollTop ?? 0;
  }, [wanted, last, height]);

  const pages = useMemo(() => new Map<number, Entry[]>(), [listing]);
  const pageOf = (index: number) => Math.floor(clamp(index, 0, count - 1) / PAGE_ROWS);
  const load = async (page: number, signal?: AbortSignal) => {
    const entries = pages.get(page) ?? (await loadPage(trace, listing, page, signal));
    pages.delete(page); // The map is in order of use.
    pages.set(page, entries);
    for (const old of pages.keys()) if (pages.size > PAGES_KEPT) pages.delete(old);
    return entries;
  };
  const [from, to] = [pageOf(first - fitting / 2), pageOf(first + fitting * 1.5)];
  const loading = useAsync(
    (signal) =>
      Promise.all(Array.from({ length: to - from + 1 }, (_, i) => load(from + i, signal))),
    [pages, from, to],
  );
  const indexes = Array.from({ length: Math.min(fitting + 1, count - first) }, (_, i) => first + i);
  const entries = indexes.map((index) => pages.get(pageOf(index))?.[index % PAGE_ROWS]);

  /** The selected row, ahead of the selection itself while its page is on its way. */
  const cursor = useRef(-1);
  const selected = selectedEvent.value;
  const seen = entries.findIndex((entry) => selected?.kind === "log" && entry?.id === selected.id);
  useEffect(() => void (cursor.current = seen < 0 ? -1 : first + seen), [selected, seen < 0]);
  const move = async (rows: number) => {
    const index = clamp(
      cursor.current < 0 && Math.abs(rows) === 1 ? first : Math.max(cursor.current, first) + rows,
      0,
      count - 1,
    );
    cursor.current = index;
    setWanted((old) => clamp(Math.min(old, last), index - fitting + 1, index));
    // The page is in sight now, so a failure to load it is shown.
    const entry = (await load(pageOf(index)).catch(() => []))[index % PAGE_ROWS];
    if (entry && cursor.current === index) select({ kind: "log", id: entry.id });
  };
  useKeys({
    ArrowDown: () => void move(1),
    ArrowUp: () => void move(-1),
    PageDown: () => void move(fitting),
    PageUp: () => void move(-fitting),
    Home: () => void move(-count),
    End: () => void move(count),
  });

  return (
    <div
      ref={scroller}
      class="logs-list"
      onScroll={({ currentTarget: { scrollTop } }) => {
        if (scrollTop !== shownTop.current) setWanted(Math.round((scrollTop / travel) * last) || 0);
      }}
      onWheel={(event) => {
        if (travel < TALLEST || event.ctrlKey) return;
        event.preventDefault();
        const rows = event.deltaMode ? event.deltaY : event.deltaY / ROW_HEIGHT;
        setWanted((old) => clamp(Math.min(old, last) + rows, 0, last));
      }}
    >
      <div style={{ height: `${travel + height}px` }}>
        <div
          class="logs-screen"
          role="grid"
          aria-label="Log entries"
          aria-rowcount={count + 1}
          aria-busy={entries.includes(undefined)}
          style={{ height: `${height}px` }}
        >
          <div class="logs-row logs-head" role="row">
            <span role="columnheader" class="number">
              Time
            </span>
            {columns.map((column) => (
              <span role="columnheader" class={`logs-${column}`}>
                {TITLES[column]}
              </span>
            ))}
            <span role="columnheader" class="logs-message">
              Message
            </span>
          </div>
          {loading.error ? (
            <Failure error={loading.error} />
          ) : (
            indexes.map((index, i) => (
              <Line key={index} entry={entries[i]} index={index} list={props} />
            ))
          )}
        </div>
      </div>
    </div>
  );
}
