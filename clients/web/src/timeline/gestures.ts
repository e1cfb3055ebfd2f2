// What the pointer, the wheel and the keys do to the scene.
import { isTyping } from "../app/keys";
import { errorOf } from "../widgets/async";
import { eventAt } from "./events";
import { markAt } from "./looks";
import { stripsOf } from "./paint";
import { fixedHeightOf, placeOf, RULER_HEIGHT } from "./rows";
import type { Scene, Spot } from "./scene";
import { type EventId, select } from "./state";
import { clamp, pan, zoom } from "./viewport";

const DRAG_THRESHOLD = 4;
const PIXELS_PER_WHEEL_LINE = 30;
/** How fast a held key works: in doublings, and in windows, each second. */
const KEY_ZOOM_RATE = 4;
const KEY_PAN_RATE = 1.1;
/** A tap counts as a hold of this many seconds. */
const TAP_SECONDS = 0.06;

export function spotOf(event: MouseEvent, element: Element): Spot {
  const box = element.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/** The event that a mark near the spot stands for. */
export function eventNear(scene: Scene, { x, y }: Spot): EventId | null {
  const placed = scene.rowAt(y);
  const [strip] = placed ? stripsOf(scene, placed) : [];
  const kind = strip?.track.source.event;
  const mark = strip && kind && markAt(strip, x, y);
  return kind && mark ? { kind, id: mark.id } : null;
}

function click(scene: Scene, spot: Spot): void {
  const row = scene.rowAt(spot.y)?.row;
  if (row?.isHeading) return scene.toggleGroup(row.group);
  const near = eventNear(scene, spot);
  if (near || !row?.track) return select(near);
  eventAt(scene.trace, row.track, scene.scale.value.time(spot.x)).then(
    select,
    (thrown: unknown) => (scene.tiles.error.value = errorOf(thrown)),
  );
}

/** The keys of the rows from a height in the layout to one on the canvas. */
function keysBetween(scene: Scene, top: number, y: number): string[] {
  const frame = scene.frame.value;
  const other = heightInLayout(scene, y);
  const [from, to] = [Math.min(top, other), Math.max(top, other)];
  const edge = RULER_HEIGHT + fixedHeightOf(frame);
  const isFromPins = from < fixedHeightOf(frame);
  const keys = frame.layout.rows
    .filter((row) => row.top <= to && row.top + row.height > from)
    .filter((row) => !(row.isHeading && row.isOpen))
    .filter((row) => !isFromPins || row.isPinned || placeOf(row, frame).y + row.height > edge)
    .map((row) => row.key);
  return [...new Set(keys)];
}

function heightInLayout(scene: Scene, y: number): number {
  const frame = scene.frame.value;
  const top = Math.max(y - RULER_HEIGHT, 0);
  return top < fixedHeightOf(frame) ? top : top + frame.scrollTop;
}

/** Calls `move` while the pointer is dragged, and then `end`, which is told whether it was. */
export function followDrag(
  down: PointerEvent,
  move: (spot: Spot) => void,
  end: (wasDragged: boolean) => void = () => undefined,
): void {
  const element = down.currentTarget as HTMLElement;
  const listening = new AbortController();
  const options = { signal: listening.signal };
  let wasDragged = false;
  const onMove = (event: PointerEvent) => {
    const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
    wasDragged ||= distance >= DRAG_THRESHOLD;
    if (wasDragged) move(spotOf(event, element));
  };
  const onEnd = () => {
    listening.abort();
    end(wasDragged);
  };
  element.setPointerCapture(down.pointerId);
  element.addEventListener("pointermove", onMove, options);
  element.addEventListener("pointerup", onEnd, options);
  element.addEventListener("pointercancel", onEnd, options);
}

export function onPointerDown(scene: Scene, event: PointerEvent): void {
  if (event.button > 1) return;
  scene.hasBeenUsed = true;
  const from = spotOf(event, event.currentTarget as Element);
  const scale = scene.scale.value;
  if (event.shiftKey || event.button === 1 || event.pointerType === "touch") {
    event.preventDefault();
    const { scrollTop } = scene.frame.value;
    const move = ({ x, y }: Spot) => {
      pan(scene.trace, (from.x - x) / scale.width, scale.span);
      scene.scrollTop.value = Math.max(scrollTop + from.y - y, 0);
    };
    return followDrag(event, move, (wasDragged) => wasDragged || click(scene, from));
  }
  const anchor = scale.time(from.x);
  const top = heightInLayout(scene, from.y);
  const move = ({ x, y }: Spot) => {
    const now = scene.scale.value;
    const tracks = from.y < RULER_HEIGHT ? [] : keysBetween(scene, top, y);
    scene.draft.value = { ...now.between(now.x(anchor), x), tracks };
  };
  followDrag(event, move, (wasDragged) => {
    if (wasDragged) select(scene.draft.value);
    else click(scene, from);
    scene.draft.value = null;
  });
}

/** Zooms by a turn of the wheel, or by a pinch, which comes as many small turns. */
export function wheelFactor(event: WheelEvent): number {
  const pixels = event.deltaY * (event.deltaMode ? PIXELS_PER_WHEEL_LINE : 1);
  return 2 ** clamp(Math.sign(pixels) * Math.log2(1 + Math.abs(pixels) / 12) * 0.15, -1, 1);
}

/** A plain turn is left to scroll the tracks, unless it is over the ruler. */
export function onWheel(scene: Scene, event: WheelEvent): void {
  const { x, y } = spotOf(event, event.currentTarget as Element);
  const { width } = scene.scale.value;
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (isSideways || event.shiftKey) {
    const delta = isSideways ? event.deltaX : event.deltaY;
    pan(scene.trace, (delta * (event.deltaMode ? PIXELS_PER_WHEEL_LINE : 1)) / width);
  } else if (event.ctrlKey || event.metaKey || y < RULER_HEIGHT) {
    zoom(scene.trace, wheelFactor(event), x / width);
  } else {
    return;
  }
  event.preventDefault();
}

/** W, A, S and D, by their places on the keyboard, for as long as they are held. */
export function followHeldKeys(scene: Scene, signal: AbortSignal): void {
  const moves: Record<string, (seconds: number) => void> = {
    KeyW: (seconds) => zoom(scene.trace, 2 ** (-KEY_ZOOM_RATE * seconds), anchor()),
    KeyS: (seconds) => zoom(scene.trace, 2 ** (KEY_ZOOM_RATE * seconds), anchor()),
    KeyA: (seconds) => pan(scene.trace, -KEY_PAN_RATE * seconds),
    KeyD: (seconds) => pan(scene.trace, KEY_PAN_RATE * seconds),
  };
  const anchor = () => {
    const pointer = scene.pointer.value;
    return pointer ? clamp(pointer.x / scene.scale.value.width, 0, 1) : 0.5;
  };
  /** For each key, the time until which it has had its effect. */
  const held = new Map<string, number>();
  let frame = 0;
  const step = () => {
    const now = performance.now();
    for (const [code, done] of held) {
      if (now <= done) continue;
      moves[code]?.(Math.min((now - done) / 1000, 0.1));
      held.set(code, now);
    }
    frame = held.size && !signal.aborted ? requestAnimationFrame(step) : 0;
  };
  const onDown = (event: KeyboardEvent) => {
    const move = moves[event.code];
    if (!move || event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    if (held.has(event.code)) return;
    move(TAP_SECONDS);
    held.set(event.code, performance.now() + TAP_SECONDS * 1000);
    frame ||= requestAnimationFrame(step);
  };
  addEventListener("keydown", onDown, { signal });
  addEventListener("keyup", (event) => held.delete(event.code), { signal });
  addEventListener("blur", () => held.clear(), { signal });
}
