// The toolbar's filters, and the bar of a comparison.
import { batch, type Signal } from "@preact/signals";

import { formatDuration } from "../app/format";
import { type Area, selectedArea } from "../app/state";
import type { Trace } from "../app/trace";
import { changeFill } from "./draw";
import { type Choices, chosen, type Filter, SLICES, type Source } from "./selection";

export const currentFilter = (): Filter => ({
  input: chosen.input.value,
  upid: chosen.upid.value,
  utid: chosen.utid.value,
  area: selectedArea.value,
});

export function setFilter({ input, upid, utid, area }: Filter): void {
  batch(() => {
    chosen.input.value = input;
    chosen.upid.value = upid;
    chosen.utid.value = utid;
    selectedArea.value = area;
  });
}

function wordsForArea({ start, end, tracks }: Area, trace: Trace): string {
  const time = `${formatDuration(end - start)} from ${formatDuration(start - trace.start)}`;
  return tracks.length ? `${time}, on ${tracks.length} of the tracks` : time;
}

function Choice(props: {
  label: string;
  all: string;
  options: { id: number; label: string }[];
  state: Signal<number | null>;
  onChange?: () => void;
}) {
  const { label, all, options, state } = props;
  if (options.length < 2 && state.value === null) return null;
  return (
    <select
      aria-label={label}
      value={state.value ?? ""}
      onChange={({ currentTarget: { value } }) =>
        batch(() => {
          state.value = value ? Number(value) : null;
          props.onChange?.();
        })
      }
    >
      <option value="">{all}</option>
      {options.map((option) => (
        <option value={option.id}>{option.label}</option>
      ))}
    </select>
  );
}

export function Filters(props: {
  trace: Trace;
  sources: Source[];
  source: Source;
  choices?: Choices;
}) {
  const { trace, sources, source, choices } = props;
  const { inputs = [], processes = [], threads = [] } = choices ?? {};
  const { upid, area } = currentFilter();
  return (
    <>
      <select
        aria-label="Event"
        value={source.key}
        onChange={(event) => (chosen.source.value = event.currentTarget.value)}
      >
        {sources.map(({ key }) => (
          <option value={key}>{key === SLICES ? "Time in slices" : key || "Samples"}</option>
        ))}
      </select>
      <Choice label="Input" all="All inputs" options={inputs} state={chosen.input} />
      <Choice
        label="Process"
        all="All processes"
        options={processes}
        state={chosen.upid}
        onChange={() => (chosen.utid.value = null)}
      />
      <Choice
        label="Thread"
        all="All threads"
        options={threads.filter((thread) => upid === null || thread.upid === upid)}
        state={chosen.utid}
      />
      {area && source.isTimed && (
        <button
          aria-pressed
          title="The timeline's selection. Click to drop it."
          onClick={() => (selectedArea.value = null)}
        >
          {wordsForArea(area, trace)} ×
        </button>
      )}
    </>
  );
}

/** Two inputs are what the user most likely wants compared. Otherwise both sides start alike. */
export function startComparing(choices?: Choices): void {
  const filter = currentFilter();
  const [first, second] = filter.input === null ? (choices?.inputs ?? []) : [];
  batch(() => {
    chosen.baseline.value = first && second ? { ...filter, input: first.id } : filter;
    if (second) chosen.input.value = second.id;
  });
}

export function Comparison(props: {
  trace: Trace;
  baseline: Filter;
  choices?: Choices;
  isSame: boolean;
}) {
  const { trace, baseline, choices } = props;
  const labelOf = (id: number | null, options: { id: number; label: string }[] = []) =>
    options.find((option) => option.id === id)?.label;
  const words = [
    labelOf(baseline.input, choices?.inputs),
    labelOf(baseline.upid, choices?.processes),
    labelOf(baseline.utid, choices?.threads),
    baseline.area && wordsForArea(baseline.area, trace),
  ].filter(Boolean);
  const swap = () =>
    batch(() => {
      chosen.baseline.value = currentFilter();
      setFilter(baseline);
    });
  return (
    <div class="toolbar" aria-label="Comparison">
      <span class="muted">Baseline</span>
      <b>{words.join(" · ") || "Everything"}</b>
      <button onClick={swap}>Swap</button>
      <label title="Scales the baseline to the same total, for recordings of different lengths">
        <input
          type="checkbox"
          checked={chosen.comparesBy.value === "share"}
          onChange={(e) => (chosen.comparesBy.value = e.currentTarget.checked ? "share" : "weight")}
        />
        Compare shares
      </label>
      <span class="spacer" />
      {props.isSame ? (
        <span class="warning">Now change a filter, or select an area of the timeline.</span>
      ) : (
        <>
          <span class="muted">Width is both sides together</span>
          <span class="flame-key" style={{ background: changeFill(1, 3) }}>
            Less
          </span>
          <span class="flame-key" style={{ background: changeFill(3, 1) }}>
            More
          </span>
        </>
      )}
    </div>
  );
}
