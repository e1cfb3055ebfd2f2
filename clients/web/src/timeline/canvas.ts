import { effect } from "@preact/signals";
import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

/** Paints at the next frame, and again at the frame after any signal that it read has changed. */
export function usePainting(
  ref: RefObject<HTMLCanvasElement | null>,
  paint: (canvas: HTMLCanvasElement) => void,
  inputs: unknown[],
): void {
  useEffect(() => {
    let frame = 0;
    let stop: (() => void) | undefined;
    const paintOnce = () => {
      let isPainted = false;
      stop?.();
      stop = effect(() => {
        if (isPainted) frame = requestAnimationFrame(paintOnce);
        else if (ref.current) paint(ref.current);
        isPainted = true;
      });
    };
    paintOnce();
    return () => {
      cancelAnimationFrame(frame);
      stop?.();
    };
  }, inputs);
}
