import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const GAP = 14;

/** Beside a point of the window, and inside the window. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    box.style.left = "0";
    const { width, height } = box.getBoundingClientRect();
    const fitsBelow = y + GAP + height < innerHeight;
    box.style.left = `${Math.max(0, Math.min(x + GAP, innerWidth - width - GAP))}px`;
    box.style.top = `${Math.max(0, fitsBelow ? y + GAP : y - GAP - height)}px`;
  });
  return (
    <div ref={ref} class="tooltip" role="tooltip">
      {children}
    </div>
  );
}
