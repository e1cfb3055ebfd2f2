// The timeline view. scene.ts holds its state, tiles.ts fetches its marks and paint.ts draws them.
import "./timeline.css";

import { useComputed } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { type KeyHelp, useKeys } from "../app/keys";
import { selectedArea, type Target, timelineTarget, timeWindow } from "../app/state";
import type { Trace, ViewProps } from "../app/trace";
import { Await, Empty, useAsync } from "../widgets/async";
import { Details } from "./details";
import { IconButton } from "./icons";
import { loadHistogram, Minimap } from "./minimap";
import { type Scene, sceneOf } from "./scene";
import { MATCHES, Search } from "./search";
import { Stage } from "./stage";
import { patternOf, searchText, select, selectedEvent, showEvent, trackFilter } from "./state";
import { Totals } from "./totals";
import { loadCatalog } from "./tracks";
import { focus, later, zoom } from "./viewport";

export const timelineKeys: KeyHelp[] = [
  [["W", "S", "Ctrl + wheel"], "Zoom in and out, at the pointer"],
  [["A", "D", "Shift + wheel", "Shift + drag"], "Pan"],
  [["Drag"], "Select an area; on the ruler, of all tracks"],
  [["F"], "Zoom to the selection"],
  [["0"], "Show the whole trace"],
  [["/"], "Search slices"],
  [["Enter", "N"], "Next match; with Shift, the one before"],
  [["Esc"], "Clear the selection"],
];

/** The table whose rows best show when the trace is busy. */
function busiestTable({ has }: Trace): string {
  if (has.sched) return "sched";
  if (has.timedSamples) return "profile_sample WHERE ts IS NOT NULL";
  return has.logs ? "log" : has.slices ? "slice" : "counter";
}

function jump(scene: Scene, target: Target): void {
  if ("sliceId" in target) return showEvent({ kind: "slice", id: target.sliceId });
  if ("utid" in target) {
    const place = [...scene.catalog.places.values()].find(
      ({ track }) => track.utid === target.utid,
    );
    return scene.revealTrack(place?.track.key ?? "");
  }
  const span = { start: target.ts, end: target.ts + later(target.dur ?? 0n, 0n) };
  focus(scene.trace, span);
  select({ ...span, end: later(span.end, span.start + 1n), tracks: [] });
}

function Toolbar({ scene }: { scene: Scene }) {
  const { trace } = scene;
  const isWhole = useComputed(() => timeWindow.value === null).value;
  const error = scene.tiles.error.value;
  return (
    <div class="toolbar timeline-toolbar">
      <div class="timeline-filter">
        <input
          type="search"
          placeholder="Filter tracks"
          aria-label="Filter tracks"
          value={trackFilter.value}
          onInput={(event) => {
            trackFilter.value = event.currentTarget.value;
            scene.scrollTop.value = 0;
          }}
          onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
        />
        <IconButton icon="expand" label="Expand all" onClick={() => scene.setAllOpen(true)} />
        <IconButton icon="collapse" label="Collapse all" onClick={() => scene.setAllOpen(false)} />
      </div>
      {trace.has.slices && <Search trace={trace} />}
      <span class="spacer clipped error" role={error ? "alert" : undefined} title={error?.message}>
        {error?.message}
      </span>
      <span class="muted timeline-hint">
        <kbd>W</kbd> <kbd>S</kbd> or <kbd>Ctrl</kbd> + wheel to zoom, <kbd>A</kbd> <kbd>D</kbd> to
        pan
      </span>
      <IconButton icon="plus" label="Zoom in" onClick={() => zoom(trace, 0.5, 0.5)} />
      <IconButton
        icon="minus"
        label="Zoom out"
        isDisabled={isWhole}
        onClick={() => zoom(trace, 2, 0.5)}
      />
      <button disabled={isWhole} onClick={() => (timeWindow.value = null)}>
        Whole trace
      </button>
    </div>
  );
}

function Overview({ scene }: { scene: Scene }) {
  const { trace } = scene;
  const words = searchText.value;
  // The tracks come first.
  const isDue = useComputed(
    () =>
      scene.tiles.version.value > 0 || (scene.isLaidOut.value && !scene.need.value.wishes.length),
  ).value;
  const activity = useAsync(
    async (signal) =>
      isDue ? loadHistogram(trace, busiestTable(trace), "border", { signal }) : undefined,
    [trace, isDue],
  );
  const hits = useAsync(
    async (signal) =>
      words
        ? loadHistogram(trace, MATCHES, "warning", {
            params: { pattern: patternOf(words) },
            signal,
          })
        : undefined,
    [trace, words],
  );
  return <Minimap trace={trace} histograms={[activity.value, hits.value]} />;
}

function Loaded({ scene }: { scene: Scene }) {
  const event = selectedEvent.value;
  const area = selectedArea.value;
  const target = timelineTarget.value;
  useEffect(() => {
    if (!target) return;
    timelineTarget.value = null;
    jump(scene, target);
  }, [scene, target]);
  useKeys({
    Escape: () => select(null),
    0: () => (timeWindow.value = null),
    f: () => {
      const place = scene.highlight.value?.place;
      const span = place ?? selectedArea.value;
      if (span) focus(scene.trace, span);
      if (place) scene.revealTrack(place.track, place.lane);
    },
  });
  return (
    <>
      <Toolbar scene={scene} />
      <Overview scene={scene} />
      <Stage scene={scene} />
      {event ? (
        <Details scene={scene} event={event} />
      ) : (
        area && <Totals scene={scene} area={area} />
      )}
    </>
  );
}

export function Timeline({ trace }: ViewProps) {
  const catalog = useAsync((signal) => loadCatalog(trace, signal), [trace]);
  return (
    <Await on={catalog}>
      {(loaded) =>
        loaded.groups.length ? (
          <Loaded scene={sceneOf(trace, loaded)} />
        ) : (
          <Empty title="Nothing here has a time">
            {trace.has.samples
              ? "This profile has only totals. See its flame graph."
              : "The trace has no slices, counters, scheduling, samples or logs."}
          </Empty>
        )
      }
    </Await>
  );
}
