import { batch } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { counted, formatShare } from "../app/format";
import { isDark } from "../app/theme";
import { useSize } from "../widgets/size";
import { Tooltip } from "../widgets/tooltip";
import { draw, LEVEL_HEIGHT } from "./draw";
import { frameAt, type Graph, pathOf } from "./layout";
import type { Func, Node } from "./queries";
import { chosen, formatChange, formatWeight, SLICES, type Source } from "./selection";

export const sourceLineOf = ({ source_file: file, line_number: line }: Func): string =>
  file && line ? `${file}:${line}` : file;

function Details({ node, graph, source }: { node: Node; graph: Graph; source: Source }) {
  const { root, scale } = graph;
  const line = (label: string, weight: number, before: number) => (
    <tr>
      <th>{label}</th>
      <td>{formatWeight(source, weight)}</td>
      <td class="muted">{formatShare(weight / root.total_weight)}</td>
      {scale !== undefined && (
        <>
          <td class="muted">was {formatWeight(source, scale * before)}</td>
          <td>{formatChange(source, weight - scale * before)}</td>
        </>
      )}
    </tr>
  );
  return (
    <div class="flame-details">
      <h3>{node.name}</h3>
      <div class="muted">{node.mapping_name}</div>
      <div class="muted">
        {sourceLineOf(node)}
        {node.inlined && " (inlined)"}
      </div>
      <table class="number">
        {line("Total", node.total_weight, node.baseline_total_weight)}
        {line("Self", node.self_weight, node.baseline_self_weight)}
      </table>
      {source.noun && <div class="muted">{counted(node.total_count, source.noun)}</div>}
    </div>
  );
}

/** The canvas stays the size of the pane, however deep the stacks are. */
export function FlameCanvas(props: { graph: Graph; source: Source; isSearching: boolean }) {
  const { graph, source, isSearching } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(scroller);
  const [top, setTop] = useState(0);
  const [pointer, setPointer] = useState<MouseEvent>();

  function frameUnder({ clientX, clientY }: MouseEvent) {
    const box = canvas.current?.getBoundingClientRect();
    if (!box) return undefined;
    const depth = Math.floor((clientY - box.top + top) / LEVEL_HEIGHT);
    return frameAt(graph, depth, (clientX - box.left) / width);
  }
  const hovered = pointer && frameUnder(pointer);
  const functionId = chosen.functionId.value;

  useLayoutEffect(() => {
    const look = { isOfSlices: source.key === SLICES, isSearching, functionId, hovered };
    if (canvas.current) draw(canvas.current, graph, look, { width, height, top });
  }, [graph, isSearching, functionId, hovered, width, height, top, isDark.value]);

  // A link to a deep zoom opens with the zoomed frame in sight.
  useLayoutEffect(() => {
    const y = graph.zoomDepth * LEVEL_HEIGHT;
    if (height && (y < top || y > top + height - LEVEL_HEIGHT))
      scroller.current?.scrollTo({ top: y - 2 * LEVEL_HEIGHT });
  }, [graph.zoomDepth, height > 0]);

  function onClick(event: MouseEvent) {
    const frame = frameUnder(event);
    if (!frame) return;
    batch(() => {
      chosen.functionId.value = frame.parent ? frame.node.function_id : null;
      if (!event.shiftKey) chosen.zoom.value = pathOf(frame);
    });
  }

  return (
    <div ref={scroller} class="flame-graph" onScroll={(e) => setTop(e.currentTarget.scrollTop)}>
      <div style={{ height: `${Math.max((graph.levels.length + 1) * LEVEL_HEIGHT, height)}px` }}>
        <canvas
          ref={canvas}
          role="img"
          aria-label="Flame graph"
          style={{ width: `${width}px`, height: `${height}px`, cursor: hovered ? "pointer" : "" }}
          onMouseMove={setPointer}
          onMouseLeave={() => setPointer(undefined)}
          onClick={onClick}
        />
      </div>
      {hovered && (
        <Tooltip x={pointer.clientX} y={pointer.clientY}>
          <Details node={hovered.node} graph={graph} source={source} />
        </Tooltip>
      )}
    </div>
  );
}
