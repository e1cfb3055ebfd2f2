// The table of functions, and the callers and callees of the one that is selected.
import { useState } from "preact/hooks";

import { formatShare } from "../app/format";
import { Await, Empty, useAsync } from "../widgets/async";
import { Bar, type Column, Grid, type Sort } from "../widgets/grid";
import { sourceLineOf } from "./graph";
import type { Graph } from "./layout";
import { type Func, readFunctions, readNeighbours, type Stacks } from "./queries";
import { chosen, formatChange, formatWeight, SLICES } from "./selection";

const FIRST_ROWS = 300;

interface Props {
  stacks: Stacks;
  graph: Graph;
}

const select = (func: Func) => (chosen.functionId.value = func.function_id);

function weightColumn({ source }: Stacks, side: "self" | "total", whole: number): Column<Func> {
  return {
    label: side === "self" ? "Self" : "Total",
    hint: side === "self" ? "In the function itself" : "In the function and all that it calls",
    width: 132,
    isNumber: true,
    cell(func) {
      const weight = func[`${side}_weight`];
      return (
        <Bar share={weight / whole}>
          {formatWeight(source, weight)}{" "}
          <span class="flame-share muted">{formatShare(weight / whole)}</span>
        </Bar>
      );
    },
  };
}

function changeColumn({ source }: Stacks, side: "self" | "total", scale: number): Column<Func> {
  return {
    label: side === "self" ? "Self change" : "Total change",
    hint: "From the baseline. It sorts by size, whichever the sign",
    width: 120,
    isNumber: true,
    cell(func) {
      const change = func[`${side}_weight`] - scale * func[`baseline_${side}_weight`];
      const tone = change > 0 ? "error" : change < 0 ? "flame-less" : "muted";
      return <span class={tone}>{formatChange(source, change)}</span>;
    },
  };
}

const nameColumn = (label: string): Column<Func> => ({
  label,
  width: 140,
  grows: 3,
  cell: (func) => <span title={`${func.name}\n${sourceLineOf(func)}`.trim()}>{func.name}</span>,
});

const MAPPING: Column<Func> = {
  label: "Binary",
  sortKey: "mapping",
  width: 110,
  grows: 1,
  cell: ({ mapping_name: path }) => (
    <span class="muted" title={path}>
      {path.split("/").at(-1)}
    </span>
  ),
};

function FunctionTable({ stacks, graph: { root, scale } }: Props) {
  const [sort, setSort] = useState<Sort>({
    key: scale === undefined ? "self" : "selfChange",
    isDescending: true,
  });
  const [limit, setLimit] = useState(FIRST_ROWS);
  const functions = useAsync(
    (signal) => readFunctions(stacks, { sort, limit, scale: scale ?? 0 }, signal),
    [stacks, sort, limit, scale],
  );
  const isOfSlices = stacks.source.key === SLICES;
  const columns = [
    ...(["self", "total"] as const).flatMap((side) => [
      { ...weightColumn(stacks, side, root.total_weight), sortKey: side },
      ...(scale === undefined
        ? []
        : [{ ...changeColumn(stacks, side, scale), sortKey: `${side}Change` }]),
    ]),
    { ...nameColumn(isOfSlices ? "Slice" : "Function"), sortKey: "name" },
    ...(isOfSlices ? [] : [MAPPING]),
  ];
  const selected = chosen.functionId.value;
  return (
    <Await on={functions}>
      {(rows) =>
        rows.length ? (
          <Grid
            label="Functions"
            columns={columns}
            rows={rows}
            sort={sort}
            onSort={setSort}
            isSelected={(func) => func.function_id === selected}
            onSelect={select}
            onNearEnd={() => rows.length === limit && setLimit(4 * limit)}
          />
        ) : (
          <Empty title="No name matches" />
        )
      }
    </Await>
  );
}

function Neighbours({ stacks, graph: { root, scale }, focus }: Props & { focus: number }) {
  const found = useAsync(
    async (signal) => ({
      Callers: await readNeighbours(stacks, focus, "callers", signal),
      Callees: await readNeighbours(stacks, focus, "callees", signal),
    }),
    [stacks.samples, stacks.baseline, focus],
  );
  const self = found.value?.Callees[0];
  const table = (label: "Callers" | "Callees", rows: Func[]) => (
    <Grid
      key={`${label}${self?.function_id}`}
      label={label}
      rows={rows.slice(1)}
      onSelect={select}
      columns={[
        nameColumn(label),
        { ...weightColumn(stacks, "total", root.total_weight), hint: "In calls between the two" },
        ...(scale === undefined ? [] : [changeColumn(stacks, "total", scale)]),
      ]}
    />
  );
  return (
    <aside class="flame-neighbours" aria-label="Selected function">
      <header>
        <div class="clipped" title={self && `${self.name}\n${sourceLineOf(self)}`.trim()}>
          <b>{self?.name}</b>{" "}
          <span class="muted">{self && sourceLineOf(self).split("/").at(-1)}</span>
        </div>
        <button
          class="quiet icon"
          aria-label="Close"
          onClick={() => (chosen.functionId.value = null)}
        >
          ×
        </button>
      </header>
      <Await on={found}>
        {({ Callers, Callees }) =>
          self ? (
            [table("Callers", Callers), table("Callees", Callees)]
          ) : (
            <Empty title="It is not in this selection" />
          )
        }
      </Await>
    </aside>
  );
}

export function Functions(props: Props) {
  const focus = chosen.functionId.value;
  return (
    <div class="flame-functions">
      <FunctionTable key={props.graph.scale === undefined} {...props} />
      {focus !== null && <Neighbours {...props} focus={focus} />}
    </div>
  );
}
