// The selected area: its totals, a table at a time.
import { useState } from "preact/hooks";

import { counted, formatCount, formatDuration, formatShare, formatTime } from "../app/format";
import { type Area, asText, urlSignal, view } from "../app/state";
import type { Trace } from "../app/trace";
import type { Cell } from "../rpc/batch";
import { asIs } from "../rpc/session";
import { Await, Empty, useAsync } from "../widgets/async";
import { Drawer } from "./drawer";
import { formatValue } from "./looks";
import type { Scene } from "./scene";
import { scopeOfArea } from "./scope";
import { searchText } from "./state";
import { type Format, type Sum, sumsOf } from "./sums";
import { focus, lengthOf, show } from "./viewport";

const MOST_ROWS = 300;

const chosenTitle = urlSignal("totals", asText, "");

interface Order {
  column: number;
  isDescending: boolean;
}

async function loadRows(trace: Trace, area: Area, sum: Sum, order: Order, signal: AbortSignal) {
  const names = sum.columns.map((_, i) => `c${i}`);
  const rows = await trace.session.query(
    `WITH totals(${names.join(", ")}) AS (${sum.sql}) SELECT * FROM totals
     ORDER BY c${order.column} ${order.isDescending ? "DESC" : "ASC"}, c0 LIMIT ${MOST_ROWS + 1}`,
    Object.fromEntries(names.map((name) => [name, asIs])),
    { params: { start: area.start, end: area.end, last: trace.end }, signal, setup: sum.setup },
  );
  return rows.map((row) => Object.values(row));
}

function Value({ cell, format, area }: { cell: Cell; format: Format; area: Area }) {
  if (format === "text")
    return (
      <td class="clipped" title={String(cell ?? "")}>
        {String(cell ?? "")}
      </td>
    );
  const value = Number(cell);
  const text = {
    count: () => formatCount(value),
    time: () => formatDuration(value),
    share: () => formatShare(value / lengthOf(area)),
    value: () => formatValue(value, ""),
  }[format]();
  return (
    <td class="number" title={format === "time" ? `${formatCount(value)} ns` : undefined}>
      {text}
    </td>
  );
}

function Table({ trace, area, sum }: { trace: Trace; area: Area; sum: Sum }) {
  const [order, setOrder] = useState<Order>({ column: sum.order, isDescending: true });
  const rows = useAsync(
    (signal) => loadRows(trace, area, sum, order, signal),
    [trace, area, sum, order],
  );
  const heading = ([title, format]: Sum["columns"][number], column: number) => {
    const isChosen = column === order.column;
    const isDescending = isChosen ? !order.isDescending : format !== "text";
    return (
      <th
        class={format === "text" ? "" : "number"}
        aria-sort={isChosen ? (order.isDescending ? "descending" : "ascending") : undefined}
      >
        <button class="link" onClick={() => setOrder({ column, isDescending })}>
          {title}
        </button>
      </th>
    );
  };
  const isByName = sum.columns[0]?.[0] === "Name";
  return (
    <Await on={rows}>
      {(all) =>
        all.length === 0 ? (
          <Empty title="Nothing of this kind is in the area" />
        ) : (
          <table class="plain timeline-totals" aria-busy={rows.isLoading}>
            {all.length > MOST_ROWS && <caption class="muted">The first {MOST_ROWS} rows</caption>}
            <thead>
              <tr>{sum.columns.map(heading)}</tr>
            </thead>
            <tbody>
              {all.slice(0, MOST_ROWS).map((cells) => (
                <tr onDblClick={() => isByName && (searchText.value = String(cells[0] ?? ""))}>
                  {sum.columns.map(([, format], i) => (
                    <Value cell={cells[i] ?? null} format={format} area={area} />
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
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
