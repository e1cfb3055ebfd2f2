// The selected area: its totals, a table at a time.
import { useState } from "preact/hooks";

import { counted, formatCount, formatDuration, formatShare, formatTime } from "../app/format";
import { type Area, asText, urlSignal, view } from "../app/state";
import type { Trace } from "../app/trace";
import type { Cell } from "../rpc/batch";
import { asIs } from "../rpc/session";
import { Await, Empty, useAsync } from "../widgets/async";
import { Bar, type Column, Grid, type Sort } from "../widgets/grid";
import { Drawer } from "./drawer";

import type { Scene } from "./scene";
import { scopeOfArea } from "./scope";
import { searchText } from "./state";
import { type Format, type Sum, sumsOf } from "./sums";
import { formatValue } from "./values";
import { focus, lengthOf, show } from "./viewport";

const MOST_ROWS = 1000;

const chosenTitle = urlSignal("totals", asText, "");

async function loadRows(trace: Trace, area: Area, sum: Sum, sort: Sort, signal: AbortSignal) {
  const names = sum.columns.map((_, i) => `c${i}`);
  const rows = await trace.session.query(
    `WITH totals(${names.join(", ")}) AS (${sum.sql}) SELECT * FROM totals
     ORDER BY ${sort.key} ${sort.isDescending ? "DESC" : "ASC"}, c0 LIMIT ${MOST_ROWS + 1}`,
    Object.fromEntries(names.map((name) => [name, asIs])),
    { params: { start: area.start, end: area.end, last: trace.end }, signal, setup: sum.setup },
  );
  return rows.map((row) => Object.values(row));
}

function cellOf(cell: Cell, format: Format, area: Area) {
  const value = Number(cell);
  switch (format) {
    case "text":
      return <span title={String(cell ?? "")}>{String(cell ?? "")}</span>;
    case "count":
      return formatCount(value);
    case "time":
      return <span title={`${formatCount(value)} ns`}>{formatDuration(value)}</span>;
    case "share":
      return <Bar share={value / lengthOf(area)}>{formatShare(value / lengthOf(area))}</Bar>;
    case "value":
      return formatValue(value, "");
  }
}

function Table({ trace, area, sum }: { trace: Trace; area: Area; sum: Sum }) {
  const [sort, setSort] = useState<Sort>({ key: `c${sum.order}`, isDescending: true });
  const rows = useAsync((signal) => loadRows(trace, area, sum, sort, signal), [trace, sum, sort]);
  const columns = sum.columns.map(([label, format], i): Column<Cell[]> => ({
    label,
    sortKey: `c${i}`,
    cell: (row) => cellOf(row[i] ?? null, format, area),
    ...(format === "text" ? { width: 140, grows: 1 } : { width: 120, isNumber: true }),
  }));
  // Choosing a name searches for it, which picks its slices out on the tracks.
  const isByName = sum.columns[0]?.[0] === "Name";
  const nameOf = (row: Cell[]) => String(row[0] ?? "");
  const search = {
    isSelected: (row: Cell[]) => searchText.value !== "" && nameOf(row) === searchText.value,
    onSelect: (row: Cell[]) => (searchText.value = search.isSelected(row) ? "" : nameOf(row)),
  };
  return (
    <Await on={rows}>
      {(all) =>
        all.length === 0 ? (
          <Empty title="Nothing of this kind is in the area" />
        ) : (
          <div class="timeline-totals" aria-busy={rows.isLoading}>
            <Grid
              label={sum.title}
              columns={columns}
              rows={all.slice(0, MOST_ROWS)}
              sort={sort}
              onSort={setSort}
              {...(isByName && search)}
            />
            {all.length > MOST_ROWS && (
              <p class="muted">The first {formatCount(MOST_ROWS)} rows, in this order</p>
            )}
          </div>
        )
      }
    </Await>
  );
}

export function Totals({ scene, area }: { scene: Scene; area: Area }) {
  const { trace } = scene;
  const sums = useAsync(
    async (signal) => sumsOf(trace, await scopeOfArea(trace, area, signal)),
    [trace, area],
  );
  const shown = sums.value?.find(({ title }) => title === chosenTitle.value) ?? sums.value?.[0];
  const tracks = area.tracks.length ? counted(area.tracks.length, "track") : "all tracks";
  const bar = (
    <>
      <h2
        title={`From ${formatTime(area.start - trace.start)} to ${formatTime(area.end - trace.start)}`}
      >
        {formatDuration(area.end - area.start)}
      </h2>
      <span class="muted">on {tracks}</span>
      <div class="segments">
        {sums.value?.map(({ title }) => (
          <button aria-pressed={title === shown?.title} onClick={() => (chosenTitle.value = title)}>
            {title}
          </button>
        ))}
      </div>
      <span class="spacer" />
      {(trace.has.slices || trace.has.timedSamples) && (
        <button onClick={() => (view.value = "flame")}>Flame graph</button>
      )}
      {trace.has.logs && (
        <button
          onClick={() => {
            show(area, trace);
            view.value = "logs";
          }}
        >
          Logs
        </button>
      )}
      <button onClick={() => focus(trace, area)}>Zoom to it</button>
    </>
  );
  return (
    <Drawer label="Totals" height={scene.drawerHeight} bar={bar}>
      <Await on={sums}>
        {() =>
          shown ? (
            <Table key={shown.title} trace={trace} area={area} sum={shown} />
          ) : (
            <Empty title="These tracks have no totals" />
          )
        }
      </Await>
    </Drawer>
  );
}
