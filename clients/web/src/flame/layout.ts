// Where the nodes of a call tree go. Widths are shares of the node that is zoomed to.
import type { Node } from "./queries";

export interface Frame {
  node: Node;
  parent?: Frame;
  left: number;
  width: number;
  /** Where its last child ends. */
  childrenEnd: number;
}

export interface Graph {
  root: Node;
  /** The frames of each depth, from left to right. */
  levels: Frame[][];
  zoomDepth: number;
  /** What the baseline's weights are multiplied by. Undefined without a baseline. */
  scale?: number;
}

/** With a baseline, both sides give width, so that what has vanished is still seen. */
export function layOut(nodes: Node[], zoomDepth: number, scale?: number): Graph | undefined {
  const sizeOf = (node: Node) =>
    Math.max(node.total_weight, 0) + (scale ?? 0) * Math.max(node.baseline_total_weight, 0);
  const root = nodes[0];
  const zoomed = nodes[zoomDepth];
  if (!root || !zoomed || !sizeOf(zoomed)) return undefined;

  const levels: Frame[][] = [];
  for (const node of nodes) {
    const parent = levels[node.depth - 1]?.at(-1);
    const level = (levels[node.depth] ??= []);
    if (!parent || node.depth <= zoomDepth) {
      level.push({ node, parent, left: 0, width: 1, childrenEnd: 0 });
      continue;
    }
    const left = parent.childrenEnd;
    // With frees among a heap's samples, children can outweigh their parent.
    const width = Math.min(sizeOf(node) / sizeOf(zoomed), parent.left + parent.width - left);
    level.push({ node, parent, left, width, childrenEnd: left });
    parent.childrenEnd += width;
  }
  return { root, levels, zoomDepth, scale };
}

export const frameAt = (graph: Graph, depth: number, share: number): Frame | undefined =>
  graph.levels[depth]?.find(({ left, width }) => share >= left && share < left + width);

/** The function ids that zoom to a frame. */
export function pathOf(frame: Frame): number[] {
  const path = [];
  for (let at = frame; at.parent; at = at.parent) path.push(at.node.function_id);
  return path.reverse();
}
