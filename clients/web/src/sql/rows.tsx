// A result as a grid, in which slices and times lead to the timeline.
import { useMemo } from "preact/hooks";

import { counted, formatCount, formatDuration } from "../app/format";
import { showInTimeline, type Target } from "../app/state";
import type { Trace } from "../app/trace";
import type { Cell } from "../rpc/batch";
import { type Column, Grid } from "../widgets/grid";
import { plainText } from "./csv";
import type { Result } from "./result";

const CHARACTER_WIDTH = 7.3;
const WIDEST = 440;
const ROWS_MEASURED = 500;
const LONGEST_TEXT = 2000;
const LONGEST_BLOB = 32;

function shownText(cell: Cell): string {
  if (cell === null) return "NULL";
  if (cell instanceof Uint8Array && cell.length > LONGEST_BLOB) return counted(cell.length, "byte");
  const text = plainText(cell);
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
}

/** A plain `id` is a slice's if the last table that the script selects from is one of slices. */
function holdsSliceIds(column: string, sql: string): boolean {
  if (/(^|_)slice_id$|^slice_(in|out)$/.test(column)) return true;
  const table = [...sql.matchAll(/\bfrom\s+(\w+)/gi)].at(-1)?.[1] ?? "";
  return column === "id" && /^(?!sched_)(\w+_)?slices?$/i.test(table);
}

function columnOf(name: string, index: number, result: Result, trace: Trace): Column<Cell[]> {
  const sample = result.rows.slice(0, ROWS_MEASURED).map((row) => row[index] ?? null);
  const length = Math.max(name.length, ...sample.map((cell) => shownText(cell).length));
  const isSliceId = holdsSliceIds(name, result.sql);
  const isTime = /^ts$|^ts_|_ts$/.test(name) && name !== "thread_ts";
  const isDuration = /(^|_)(dur|ns)$/.test(name);
  const durIndex = name === "ts" ? (result.columns?.indexOf("dur") ?? -1) : -1;

  function targetOf(value: bigint, dur?: Cell): Target | undefined {
    if (isSliceId) return { sliceId: Number(value) };
    if (!isTime || value < trace.start || value > trace.end) return undefined;
    return { ts: value, dur: typeof dur === "bigint" && dur > 0n ? dur : undefined };
  }

  return {
    label: name,
    width: Math.min(Math.max(length + 1, 6) * CHARACTER_WIDTH + 18, WIDEST),
    isNumber: sample.some((cell) => typeof cell === "bigint" || typeof cell === "number"),
    cell(row) {
      const cell = row[index] ?? null;
      const text = shownText(cell);
      if (cell === null || cell instanceof Uint8Array) return <i class="muted">{text}</i>;
      if (typeof cell === "string") return <span title={text}>{text.replaceAll("\n", "↵")}</span>;
      const target = typeof cell === "bigint" && targetOf(cell, row[durIndex]);
      if (!target) return <span title={isDuration ? formatDuration(cell) : undefined}>{text}</span>;
      return (
        <button class="link" title="Show in the timeline" onClick={() => showInTimeline(target)}>
          {text}
        </button>
      );
    },
  };
}

export function Rows({ result, trace }: { result: Result; trace: Trace }) {
  const count = result.rowCount.value;
  const columns = useMemo(
    () => (result.columns ?? []).map((name, i) => columnOf(name, i, result, trace)),
    [result, Math.min(count, ROWS_MEASURED)],
  );
  const numbering: Column<Cell[]> = {
    label: "",
    width: formatCount(count).length * CHARACTER_WIDTH + 24,
    isNumber: true,
    cell: (_, index) => <span class="sql-number muted">{formatCount(index + 1)}</span>,
  };
  return (
    <Grid
      label="Result"
      columns={[numbering, ...columns]}
      rows={result.rows}
      onNearEnd={result.state.value === "paused" ? () => result.readMore() : undefined}
    />
  );
}
