import { colorOf, isDark } from "../app/theme";
import { palette, TONE_COUNT } from "../timeline/palette";
import type { Frame, Graph } from "./layout";
import { isUnnamed, labelsOf } from "./names";
import type { Node } from "./queries";

export const LEVEL_HEIGHT = 19;
const PADDING = 4;
const PRUNED = "Many small frames";

export interface Look {
  isOfSlices: boolean;
  isSearching: boolean;
  functionId: number | null;
  hovered?: Frame;
}

/** Warm colours turn to mud when they are dark, so tints are light in both themes. */
const tint = (chroma: number, hue: number, shade = 0): string =>
  `oklch(${(isDark.value ? 0.75 : 0.84) + shade} ${chroma} ${hue})`;

/** Red for growth and blue for shrinking, the stronger the more of the frame it is. */
export function changeFill(now: number, before: number): string {
  const change = (now - before) / Math.max(Math.abs(now), Math.abs(before), 1);
  const strength = Math.sqrt(Math.min(Math.abs(change), 1));
  return tint(0.14 * strength, change > 0 ? 25 : 250, 0.08 - 0.16 * strength);
}

const KERNEL = /^\[kernel|^\/?kernel$|vmlinux|\.ko(\.\w+)?$/;

function colorsOf(node: Node, graph: Graph, look: Look): { fill: string; ink: string } {
  const plain = (fill = colorOf("hover")) => ({ fill, ink: colorOf("text") });
  const tinted = (fill: string) => ({ fill, ink: colorOf("on-tint") });
  if (look.isSearching) return node.is_match ? tinted(tint(0.11, 315, -0.02)) : plain();
  if (graph.scale !== undefined)
    return tinted(changeFill(node.total_weight, graph.scale * node.baseline_total_weight));
  if (node.depth === 0) return plain();
  const { hash } = node;
  if (look.isOfSlices) return plain(palette.value.fills[hash % TONE_COUNT]);
  const shade = ((hash >> 8) % 5) * 0.015 - 0.02;
  if (KERNEL.test(node.mapping_name)) return tinted(tint(0.07, 205 + (hash % 45), shade));
  return tinted(tint(isUnnamed(node.name) ? 0.03 : 0.11, 35 + (hash % 50), shade));
}

function fitted(context: CanvasRenderingContext2D, names: string[], room: number): string {
  const mostCharacters = Math.ceil(room / 3);
  const whole = names.find(
    (n) => n.length <= mostCharacters && context.measureText(n).width <= room,
  );
  if (whole !== undefined) return whole;
  let label = names.at(-1)?.slice(0, mostCharacters) ?? "";
  let width;
  while (label && (width = context.measureText(`${label}…`).width) > room)
    label = label.slice(0, Math.min(label.length - 1, Math.ceil((label.length * room) / width)));
  return label.length > 1 ? `${label}…` : "";
}

/** The children that are too narrow to draw, as one block, lest they look like self time. */
function drawPruned(context: CanvasRenderingContext2D, frame: Frame, width: number, top: number) {
  const { node, left, childrenEnd } = frame;
  const share = (frame.width * node.pruned_weight) / node.total_weight;
  const size = Math.min(share, left + frame.width - childrenEnd) * width - 1;
  if (!(size >= 1)) return;
  const x = Math.round(childrenEnd * width);
  const y = (node.depth + 1) * LEVEL_HEIGHT - top;
  context.fillStyle = colorOf("rule");
  context.fillRect(x, y, size, LEVEL_HEIGHT - 1);
  context.fillStyle = colorOf("muted");
  if (context.measureText(PRUNED).width < size - 2 * PADDING)
    context.fillText(PRUNED, x + PADDING, y + LEVEL_HEIGHT / 2);
}

/** Draws the levels that are in sight when the graph is scrolled down by `top`. */
export function draw(
  canvas: HTMLCanvasElement,
  graph: Graph,
  look: Look,
  { width, height, top }: { width: number; height: number; top: number },
): void {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  if (!context) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${colorOf("font")}`;
  context.textBaseline = "middle";
  context.strokeStyle = colorOf("text");

  const first = Math.max(Math.floor(top / LEVEL_HEIGHT) - 1, 0);
  for (const level of graph.levels.slice(first, first + Math.ceil(height / LEVEL_HEIGHT) + 2)) {
    for (const frame of level) {
      const { node } = frame;
      const x = Math.round(frame.left * width);
      const y = node.depth * LEVEL_HEIGHT - top;
      const size = Math.round((frame.left + frame.width) * width) - x - 1;
      if (size < 0) continue;
      context.globalAlpha = node.depth < graph.zoomDepth ? 0.55 : 1;
      if (node.depth >= graph.zoomDepth) drawPruned(context, frame, width, top);
      const { fill, ink } = colorsOf(node, graph, look);
      context.fillStyle = fill;
      context.fillRect(x, y, Math.max(size, 1), LEVEL_HEIGHT - 1);
      if (look.isSearching && !node.is_match && node.matched_weight > 0) {
        context.fillStyle = tint(0.13, 315, -0.1); // How much of it leads to a match.
        const share = Math.min(node.matched_weight / node.total_weight, 1);
        context.fillRect(x, y + LEVEL_HEIGHT - 3, Math.max(size * share, 1), 2);
      }
      if (frame === look.hovered || (node.depth && node.function_id === look.functionId))
        context.strokeRect(x + 0.5, y + 0.5, Math.max(size - 1, 0), LEVEL_HEIGHT - 2);
      if (size < 6 * PADDING) continue;
      context.fillStyle = ink;
      const names = look.isOfSlices ? [node.name] : labelsOf(node.name);
      context.fillText(
        fitted(context, names, size - 2 * PADDING),
        x + PADDING,
        y + LEVEL_HEIGHT / 2,
      );
    }
  }
}
