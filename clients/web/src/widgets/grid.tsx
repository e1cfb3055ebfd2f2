// A table that draws only the rows in sight. Its owner sorts the rows and supplies more.
import "./widgets.css";

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { onDrag } from "./drag";
import { useSize } from "./size";

const ROW_HEIGHT = 24;
const SPARE_ROWS = 8;
const NARROWEST = 40;

export interface Column<Row> {
  label: string;
  hint?: string;
  /** In pixels. For a column that grows, the least. */
  width: number;
  grows?: number;
  isNumber?: boolean;
  /** Without one, the column does not sort. */
  sortKey?: string;
  cell: (row: Row, index: number) => ComponentChildren;
}

export interface Sort {
  key: string;
  isDescending: boolean;
}

interface GridProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  sort?: Sort;
  onSort?: (sort: Sort) => void;
  isSelected?: (row: Row) => boolean;
  onSelect?: (row: Row) => void;
  /** Called when the last rows are about to come into sight. */
  onNearEnd?: () => void;
}

function Heading<Row>(props: {
  column: Column<Row>;
  sort?: Sort;
  onSort?: (sort: Sort) => void;
  onResize: (width: number) => void;
}) {
  const { column, sort, onSort, onResize } = props;
  const key = column.sortKey;
  const isSorted = key !== undefined && key === sort?.key;
  const isDescending = isSorted ? !sort.isDescending : !!column.isNumber;
  const ref = useRef<HTMLDivElement>(null);
  return (
    <div
      ref={ref}
      role="columnheader"
      class={column.isNumber ? "number" : undefined}
      title={column.hint ?? column.label}
      aria-sort={isSorted ? (sort.isDescending ? "descending" : "ascending") : undefined}
    >
      {key === undefined ? (
        column.label
      ) : (
        <button onClick={() => onSort?.({ key, isDescending })}>{column.label}</button>
      )}
      <span
        class="grid-handle"
        onPointerDown={onDrag((move) => {
          const left = ref.current?.getBoundingClientRect().left ?? 0;
          onResize(Math.max(NARROWEST, move.clientX - left));
        })}
      />
    </div>
  );
}

export function Grid<Row>(props: GridProps<Row>) {
  const { label, columns, rows, isSelected, onSelect, onNearEnd } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [top, setTop] = useState(0);
  const [resized, setResized] = useState<Record<number, number>>({});

  const inSight = Math.ceil(height / ROW_HEIGHT);
  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const shown = rows.slice(first, first + inSight + 2 * SPARE_ROWS);
  const isNearEnd = first + 3 * inSight + SPARE_ROWS >= rows.length;
  useEffect(() => {
    if (isNearEnd) onNearEnd?.();
  }, [isNearEnd, rows.length, !onNearEnd]);

  const widths = columns.map((column, i) => resized[i] ?? column.width);
  const gridTemplateColumns = columns
    .map(({ grows }, i) =>
      grows && !resized[i] ? `minmax(${widths[i]}px, ${grows}fr)` : `${widths[i]}px`,
    )
    .join(" ");

  function onKeyDown(event: KeyboardEvent) {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (!step || !isSelected || !onSelect) return;
    event.preventDefault();
    const index = rows.findIndex(isSelected) + step;
    const row = rows[index];
    if (row === undefined) return;
    onSelect(row);
    const lowest = (index + 2) * ROW_HEIGHT - height;
    scroller.current?.scrollTo({ top: Math.min(Math.max(top, lowest), index * ROW_HEIGHT) });
  }

  return (
    <div
      ref={scroller}
      class={onSelect ? "grid selectable" : "grid"}
      role="grid"
      aria-label={label}
      aria-rowcount={rows.length + 1}
      tabIndex={0}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div
        style={{
          minWidth: `${widths.reduce((sum, width) => sum + width, 0)}px`,
          height: `${(rows.length + 1) * ROW_HEIGHT}px`,
        }}
      >
        <div role="row" class="grid-head" style={{ gridTemplateColumns }}>
          {columns.map((column, i) => (
            <Heading
              column={column}
              sort={props.sort}
              onSort={props.onSort}
              onResize={(width) => setResized((old) => ({ ...old, [i]: width }))}
            />
          ))}
        </div>
        <div role="rowgroup" style={{ paddingTop: `${first * ROW_HEIGHT}px` }}>
          {shown.map((row, i) => (
            <div
              key={first + i}
              role="row"
              aria-rowindex={first + i + 2}
              aria-selected={isSelected?.(row)}
              style={{ gridTemplateColumns }}
              onClick={() => onSelect?.(row)}
            >
              {columns.map((column) => (
                <div role="gridcell" class={column.isNumber ? "number" : undefined}>
                  {column.cell(row, first + i)}
                </div>
              ))}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

/** A figure on a bar that fills `share` of its cell. */
export function Bar({ share, children }: { share: number; children: ComponentChildren }) {
  const width = `${100 * Math.min(Math.abs(share) || 0, 1)}%`;
  return (
    <span class="bar" style={{ "--width": width }}>
      {children}
    </span>
  );
}
