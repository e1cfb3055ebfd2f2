import "./flame.css";

import { batch, signal } from "@preact/signals";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import { counted, formatShare } from "../app/format";
import { type KeyHelp, useKeys } from "../app/keys";
import { view } from "../app/state";
import type { Trace, ViewProps } from "../app/trace";
import { causeOf } from "../rpc/session";
import { Await, Empty, useAsync, useSettled } from "../widgets/async";
import { download } from "../widgets/download";
import { Split } from "../widgets/split";
import { Comparison, currentFilter, Filters, setFilter, startComparing } from "./controls";
import { Functions } from "./functions";
import { FlameCanvas } from "./graph";
import { type Graph, layOut } from "./layout";
import { isUnnamed } from "./names";
import { readPprof, readTree, type Stacks } from "./queries";
import {
  chosen,
  formatChange,
  formatWeight,
  patternOf,
  readChoices,
  readSources,
  SLICES,
  type Source,
  sqlOf,
} from "./selection";

export const flameKeys: KeyHelp[] = [
  [["Click"], "Zoom to a frame, and select its function"],
  [["Shift + click"], "Only select its function"],
  [["Backspace"], "Zoom out by one level"],
  [["Esc"], "Zoom out fully"],
  [["/"], "Search"],
  [["B"], "Switch between top-down and bottom-up"],
];

const TYPING_MS = 200;
const NARROWEST_FRAME = 2; // In pixels.
const graphShare = signal(0.62);

function setDirection(direction: "top_down" | "bottom_up"): void {
  batch(() => {
    chosen.direction.value = direction;
    chosen.zoom.value = [];
  });
}

/** The tree for what is chosen, with the arguments that the other queries share. */
function useTree(trace: Trace, source: Source) {
  const filter = currentFilter();
  const against = chosen.baseline.value;
  const search = useSettled(patternOf(chosen.search.value, chosen.syntax.value), TYPING_MS);
  const pattern = useAsync(
    async (signal) => {
      await trace.session.query("SELECT '' REGEXP ?", {}, { signal, params: [search] });
      return search;
    },
    [search],
  );
  const stacks = useAsync(
    async (signal): Promise<Stacks> => ({
      trace,
      source,
      samples: await sqlOf(trace, source, filter, signal),
      baseline: against && (await sqlOf(trace, source, against, signal)),
      search: pattern.value ?? null,
    }),
    [source, filter.input, filter.upid, filter.utid, filter.area, against, pattern.value ?? null],
  );
  const direction = chosen.direction.value;
  const zoom = chosen.zoom.value;
  const tree = useAsync(
    async (signal) => {
      if (stacks.error) throw stacks.error;
      if (!stacks.value) return undefined;
      const minShare = NARROWEST_FRAME / Math.max(innerWidth, 1000);
      const nodes = await readTree(stacks.value, { direction, zoom, minShare }, signal);
      return { stacks: stacks.value, nodes, zoomDepth: zoom.length };
    },
    [stacks.value, stacks.error, direction, zoom],
  );
  const isBusy = pattern.isLoading || stacks.isLoading || tree.isLoading;
  return { tree, isBusy, searchFault: pattern.error && causeOf(pattern.error) };
}

function Search({ fault }: { fault?: string }) {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => input.current?.select() });
  const isRegex = chosen.syntax.value === "regex";
  return (
    <div class="flame-search">
      <input
        ref={input}
        type="search"
        aria-label="Search functions"
        aria-invalid={!!fault}
        placeholder={isRegex ? "Regular expression" : "Search"}
        value={chosen.search.value}
        onInput={(event) => (chosen.search.value = event.currentTarget.value)}
      />
      <button
        class="mono"
        aria-label="Regular expression"
        title="Regular expression"
        aria-pressed={isRegex}
        onClick={() => (chosen.syntax.value = isRegex ? "text" : "regex")}
      >
        .*
      </button>
    </div>
  );
}

function Download({ stacks }: { stacks: Stacks }) {
  const [asked, setAsked] = useState<{ stacks: Stacks }>();
  const { isLoading, error } = useAsync(
    async (signal) => {
      if (!asked) return;
      const name = `${asked.stacks.trace.name.split("/").at(-1)}.pb.gz`;
      download(name, [await readPprof(asked.stacks, signal)], "application/gzip");
    },
    [asked],
  );
  return (
    <>
      {error && <span class="error">{causeOf(error)}</span>}
      <button
        title="Download the selected stacks as a pprof profile"
        class="link"
        disabled={isLoading}
        onClick={() => setAsked({ stacks })}
      >
        Download pprof
      </button>
    </>
  );
}

/** Whether much of the weight is in code that has a file but no name. */
function lacksNames({ root, levels }: Graph): boolean {
  const unnamed = levels.flat().filter(({ node }) => node.mapping_name && isUnnamed(node.name));
  return unnamed.reduce((sum, { node }) => sum + node.self_weight, 0) > root.total_weight / 4;
}

function Summary(props: { stacks: Stacks; graph: Graph; searchFault?: string; isBusy: boolean }) {
  const { source, search } = props.stacks;
  const { root, scale, zoomDepth, levels } = props.graph;
  const zoomed = levels[zoomDepth]?.[0]?.node ?? root;
  const isUnweighted = source.noun === "sample" && root.total_weight === root.total_count;
  const weighed = (weight: number) =>
    `${formatWeight(source, weight)} (${formatShare(weight / root.total_weight)})`;
  return (
    <div class="flame-summary">
      <span aria-label="Total">
        <b>{formatWeight(source, root.total_weight)}</b>
        {source.unit === "count" && ` ${isUnweighted ? "samples" : source.key}`}
        {source.noun && !isUnweighted && (
          <span class="muted"> in {counted(root.total_count, source.noun)}</span>
        )}
      </span>
      {scale !== undefined && (
        <span aria-label="Change">
          <b>{formatChange(source, root.total_weight - root.baseline_total_weight)}</b>
          <span class="muted"> from {formatWeight(source, root.baseline_total_weight)}</span>
        </span>
      )}
      {zoomDepth > 0 && (
        <span>
          <span class="muted">Zoomed to</span> {weighed(zoomed.total_weight)}{" "}
          <button class="link" onClick={() => (chosen.zoom.value = [])}>
            Reset zoom
          </button>
        </span>
      )}
      {lacksNames(props.graph) && source.key !== SLICES && (
        <button class="link" onClick={() => (view.value = "overview")}>
          Why are names missing?
        </button>
      )}
      {props.isBusy && <span class="spinner loading" />}
      <span class="spacer" />
      <span class="error">{props.searchFault}</span>
      {search && (
        <span aria-label="Matched">
          <span class="muted">Matched</span> <b>{weighed(root.matched_weight)}</b>
        </span>
      )}
      <Download stacks={props.stacks} />
    </div>
  );
}

function Profile({ trace, sources }: ViewProps & { sources: [Source, ...Source[]] }) {
  const source = sources.find(({ key }) => key === chosen.source.value) ?? sources[0];
  const { tree, isBusy, searchFault } = useTree(trace, source);
  const choices = useAsync((signal) => readChoices(trace, source, signal), [source]).value;
  const baseline = chosen.baseline.value;
  const direction = chosen.direction.value;

  const graph = useMemo(() => {
    if (!tree.value) return undefined;
    const { nodes, zoomDepth, stacks } = tree.value;
    const { total_weight: now = 0, baseline_total_weight: before = 0 } = nodes[0] ?? {};
    const scale = chosen.comparesBy.value === "share" && now && before ? now / before : 1;
    return layOut(nodes, zoomDepth, stacks.baseline ? scale : undefined);
  }, [tree.value, chosen.comparesBy.value]);
  useEffect(() => {
    if (tree.value?.zoomDepth && !graph) chosen.zoom.value = []; // A filter left its frame out.
  }, [tree.value, graph]);

  useKeys({
    Escape: () => (chosen.zoom.value = []),
    Backspace: () => (chosen.zoom.value = chosen.zoom.value.slice(0, -1)),
    b: () => setDirection(direction === "top_down" ? "bottom_up" : "top_down"),
  });

  const stacks = tree.value?.stacks;
  return (
    <div class="flame" aria-busy={isBusy}>
      <div class="toolbar">
        <div class="segments">
          <button aria-pressed={direction === "top_down"} onClick={() => setDirection("top_down")}>
            Top-down
          </button>
          <button
            aria-pressed={direction === "bottom_up"}
            onClick={() => setDirection("bottom_up")}
          >
            Bottom-up
          </button>
        </div>
        <Filters trace={trace} sources={sources} source={source} choices={choices} />
        <button
          title="Keep this selection as a baseline, and show how another differs"
          aria-pressed={!!baseline}
          onClick={() => (baseline ? (chosen.baseline.value = null) : startComparing(choices))}
        >
          Compare
        </button>
        <span class="spacer" />
        <Search fault={searchFault} />
      </div>
      {baseline && (
        <Comparison
          trace={trace}
          baseline={baseline}
          choices={choices}
          isSame={stacks?.samples === stacks?.baseline}
        />
      )}
      <Await on={tree}>
        {(shown) =>
          graph && shown ? (
            <>
              <Summary
                stacks={shown.stacks}
                graph={graph}
                searchFault={searchFault}
                isBusy={isBusy}
              />
              <Split share={graphShare}>
                <FlameCanvas
                  graph={graph}
                  source={shown.stacks.source}
                  isSearching={!!shown.stacks.search}
                />
                <Functions stacks={shown.stacks} graph={graph} />
              </Split>
            </>
          ) : (
            <Empty title="Nothing in this selection has any weight">
              {Object.values(currentFilter()).some((part) => part !== null) && (
                <button
                  onClick={() => setFilter({ input: null, upid: null, utid: null, area: null })}
                >
                  Clear the filters
                </button>
              )}
            </Empty>
          )
        }
      </Await>
    </div>
  );
}

export function Flame({ trace }: ViewProps) {
  const sources = useAsync((signal) => readSources(trace, signal), [trace]);
  return (
    <Await on={sources}>
      {([first, ...others]) =>
        first ? (
          <Profile trace={trace} sources={[first, ...others]} />
        ) : (
          <Empty title="This trace has no stack samples or slices">
            To record some, try <code>perf record -g</code>.
          </Empty>
        )
      }
    </Await>
  );
}
