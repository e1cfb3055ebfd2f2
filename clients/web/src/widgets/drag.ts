/** A handler for `pointerdown` that reports each move until the pointer is let go. */
export function onDrag(onMove: (move: PointerEvent) => void) {
  return (down: PointerEvent & { currentTarget: HTMLElement }) => {
    const handle = down.currentTarget;
    down.preventDefault();
    handle.setPointerCapture(down.pointerId);
    handle.onpointermove = onMove;
    handle.onlostpointercapture = () => (handle.onpointermove = null);
  };
}
