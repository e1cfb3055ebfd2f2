// The tracks: their names, and beside them the canvases. The browser scrolls a tall empty box, and
// these stay in place and show what would be there.
import { effect, untracked } from "@preact/signals";
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

import { formatDuration } from "../app/format";
import { Empty } from "../widgets/async";
import { useSize } from "../widgets/size";
import { usePainting } from "./canvas";
import { followHeldKeys, onPointerDown, onWheel, spotOf } from "./gestures";
import { Hover } from "./hover";
import { Labels } from "./labels";
import { paintOverlay, paintTracks } from "./paint";
import { Pen } from "./pen";
import { RULER_HEIGHT } from "./rows";
import type { Scene } from "./scene";
import { lengthOf } from "./viewport";

function Canvases({ scene, box }: { scene: Scene; box: RefObject<HTMLDivElement | null> }) {
  const tracks = useRef<HTMLCanvasElement>(null);
  const overlay = useRef<HTMLCanvasElement>(null);
  const size = useSize(box);
  useLayoutEffect(() => void (scene.size.value = size), [scene, size]);

  useEffect(() => {
    const leaving = new AbortController();
    followHeldKeys(scene, leaving.signal);
    const stopFetching = effect(() => {
      const need = scene.need.value;
      if (!scene.tiles.isFresh(need)) box.current?.setAttribute("aria-busy", "true");
      untracked(() => scene.tiles.want(need));
    });
    return () => {
      leaving.abort();
      stopFetching();
      scene.tiles.stop();
      scene.pointer.value = null;
    };
  }, [scene]);

  const penOn = (canvas: HTMLCanvasElement) =>
    new Pen(canvas, scene.size.value.width, scene.size.value.height);
  usePainting(
    tracks,
    (canvas) => {
      void scene.tiles.version.value;
      paintTracks(penOn(canvas), scene);
      const isFresh = scene.isLaidOut.value && scene.tiles.isFresh(scene.need.value);
      box.current?.setAttribute("aria-busy", String(!isFresh));
    },
    [scene],
  );
  usePainting(overlay, (canvas) => paintOverlay(penOn(canvas), scene), [scene]);

  return (
    <div
      ref={box}
      class="timeline-canvases"
      role="img"
      aria-label="Tracks"
      onPointerDown={(event) => onPointerDown(scene, event)}
      onPointerMove={(event) => (scene.pointer.value = spotOf(event, event.currentTarget))}
      onPointerLeave={() => (scene.pointer.value = null)}
      onWheel={(event) => onWheel(scene, event)}
    >
      <canvas ref={tracks} />
      <canvas ref={overlay} />
    </div>
  );
}

function Corner({ scene }: { scene: Scene }) {
  return (
    <div class="timeline-corner muted" style={{ height: `${RULER_HEIGHT}px` }}>
      {formatDuration(lengthOf(scene.scale.value.span))} in view
    </div>
  );
}

export function Stage({ scene }: { scene: Scene }) {
  const scroller = useRef<HTMLDivElement>(null);
  const canvases = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const layout = scene.layout.value;
  useLayoutEffect(
    () =>
      effect(() => {
        const [element, top] = [scroller.current, scene.scrollTop.value];
        if (element && Math.abs(element.scrollTop - top) >= 1) element.scrollTop = top;
      }),
    [scene, layout, height],
  );
  return (
    <div
      ref={scroller}
      class="timeline-stage"
      onScroll={(event) => (scene.scrollTop.value = event.currentTarget.scrollTop)}
    >
      <div style={{ height: `${Math.max(layout.height + RULER_HEIGHT, height)}px` }}>
        <div class="timeline-screen" style={{ height: `${height}px` }}>
          <div class="timeline-labels">
            <Labels scene={scene} />
            <Corner scene={scene} />
          </div>
          <Canvases scene={scene} box={canvases} />
          {layout.rows.length === 0 && <Empty title="No track has that name" />}{" "}
        </div>{" "}
      </div>
      <Hover scene={scene} over={canvases} />
    </div>
  );
}
