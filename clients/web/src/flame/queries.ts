// The call tree, the functions and the export of a selection. The daemon does the merging.
import { hashOfName } from "../app/theme";
import type { Trace } from "../app/trace";
import { asIs, flag, num, orNull, type RowOf, text } from "../rpc/session";
import type { Sort } from "../widgets/grid";
import { SLICES, type Source } from "./selection";

/** What every query of the view shares. */
export interface Stacks {
  trace: Trace;
  source: Source;
  samples: string;
  baseline: string | null;
  search: string | null;
}

const FUNCTION = {
  function_id: num,
  name: text,
  mapping_name: text,
  source_file: text,
  line_number: orNull(num),
  self_weight: num,
  total_weight: num,
  baseline_self_weight: num,
  baseline_total_weight: num,
  is_match: flag,
};
const NODE = {
  ...FUNCTION,
  depth: num,
  inlined: flag,
  total_count: num,
  matched_weight: num,
  pruned_weight: num,
  hash: num,
};

export type Func = RowOf<typeof FUNCTION>;
export type Node = RowOf<typeof NODE>;

const paramsOf = ({ samples, baseline, search }: Stacks) => ({ samples, baseline, search });

/** `zoom` and what is under it, down to nodes with `minShare` of its weight. */
export function readTree(
  stacks: Stacks,
  shape: { direction: string; zoom: readonly number[]; minShare: number },
  signal: AbortSignal,
): Promise<Node[]> {
  return stacks.trace.session.query(
    `SELECT ${Object.keys(NODE).join()} FROM (
       SELECT *, ${hashOfName("name")} AS hash
       FROM call_tree(:samples, :direction, NULL, :baseline, :minShare, NULL, :zoom, :search))`,
    NODE,
    { signal, params: { ...paramsOf(stacks), ...shape, zoom: shape.zoom.join() || null } },
  );
}

/** `scale` is what the baseline's weights are multiplied by. */
export function readFunctions(
  stacks: Stacks,
  page: { sort: Sort; limit: number; scale: number },
  signal: AbortSignal,
): Promise<Func[]> {
  const orders: Record<string, string> = {
    self: "self_weight",
    total: "total_weight",
    selfChange: "abs(self_weight - :scale * baseline_self_weight)",
    totalChange: "abs(total_weight - :scale * baseline_total_weight)",
    name: "name COLLATE NOCASE",
    mapping: "mapping_name COLLATE NOCASE",
  };
  const { sort, limit, scale } = page;
  return stacks.trace.session.query(
    `SELECT ${Object.keys(FUNCTION).join()} FROM call_tree_functions(:samples, :baseline, :search)
     WHERE :search IS NULL OR is_match
     ORDER BY ${orders[sort.key]} ${sort.isDescending ? "DESC" : "ASC"}, total_weight DESC, name
     LIMIT :limit`,
    FUNCTION,
    { signal, params: { ...paramsOf(stacks), limit, scale } },
  );
}

/** The function itself, and then those next to it, the heaviest first. */
export function readNeighbours(
  stacks: Stacks,
  focus: number,
  direction: "callers" | "callees",
  signal: AbortSignal,
): Promise<Func[]> {
  return stacks.trace.session.query(
    `SELECT ${Object.keys(FUNCTION).join()}
     FROM call_tree(:samples, :direction, :focus, :baseline, NULL, 1) LIMIT 1000`,
    FUNCTION,
    { signal, params: { ...paramsOf(stacks), direction, focus } },
  );
}

export async function readPprof({ trace, source, samples }: Stacks, signal: AbortSignal) {
  const ofSlices = `
    WITH RECURSIVE node AS MATERIALIZED (
      SELECT id, parent_id, depth, name, self_weight FROM call_tree(:samples)
    ), path(id, stack, weight) AS (
      SELECT id, cat_stacks(name), self_weight FROM node WHERE depth = 1
      UNION ALL
      SELECT node.id, cat_stacks(stack, name), self_weight
      FROM path JOIN node ON node.parent_id = path.id
    )
    SELECT experimental_profile(stack, 'wall', :unit, weight) AS profile FROM path`;
  const ofSamples = `
    SELECT experimental_profile(
      iif(callsite_id IS NULL, cat_stacks('[unknown]'),
          stack_from_stack_profile_callsite(callsite_id)), :event, :unit, weight) AS profile
    FROM (SELECT callsite_id, sum(weight) AS weight FROM (${samples}) GROUP BY callsite_id)`;
  const row = await trace.session.first(
    source.key === SLICES ? ofSlices : ofSamples,
    { profile: asIs },
    { signal, params: { samples, event: source.key, unit: source.unit } },
  );
  if (!(row?.profile instanceof Uint8Array)) throw new Error("There is nothing to download.");
  const plain = new Blob([row.profile.slice()]).stream();
  return new Response(plain.pipeThrough(new CompressionStream("gzip"))).blob();
}
