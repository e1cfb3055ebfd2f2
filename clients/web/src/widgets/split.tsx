import "./widgets.css";

import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";

import { onDrag } from "./drag";

/** Two panes, one above the other. `share` is the upper one's, which the user can drag. */
export function Split(props: {
  share: Signal<number>;
  children: [ComponentChildren, ComponentChildren];
}) {
  const { share, children } = props;
  const ref = useRef<HTMLDivElement>(null);
  const resize = onDrag((move) => {
    const box = ref.current?.getBoundingClientRect();
    if (box) share.value = Math.min(Math.max((move.clientY - box.top) / box.height, 0.08), 0.94);
  });
  return (
    <div ref={ref} class="split">
      <div style={{ flex: `${share.value} 0 0` }}>{children[0]}</div>
      <hr onPointerDown={resize} />
      <div style={{ flex: `${1 - share.value} 0 0` }}>{children[1]}</div>
    </div>
  );
}
