// The panel under a view, whose height can be dragged.
import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";

import { followDrag } from "./gestures";
import { IconButton } from "./icons";
import { select } from "./state";
import { clamp } from "./viewport";

/** `height` is in pixels. */
export function Drawer(props: {
  label: string;
  height: Signal<number>;
  bar: ComponentChildren;
  children: ComponentChildren;
}) {
  const { height } = props;
  const resize = (event: PointerEvent) =>
    followDrag(event, ({ y }) => (height.value = clamp(height.value - y, 70, innerHeight - 220)));
  return (
    <section
      class="timeline-drawer"
      aria-label={props.label}
      style={{ height: `${height.value}px` }}
    >
      <div class="timeline-grip" onPointerDown={resize} />
      <header>
        {props.bar}
        <IconButton icon="close" label="Close" onClick={() => select(null)} />
      </header>
      <div class="timeline-drawer-body">{props.children}</div>
    </section>
  );
}
