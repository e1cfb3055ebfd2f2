// The tooltip for what is under the pointer.
import type { RefObject } from "preact";

import { useAsync, useSettled } from "../widgets/async";
import { Tooltip } from "../widgets/tooltip";
import { describe } from "./events";
import { eventNear } from "./gestures";
import { pointAt } from "./looks";
import { stripsOf } from "./paint";
import type { Scene, Spot } from "./scene";
import { formatValue } from "./values";

const SETTLE_MS = 60;
const FIELDS = ["Duration", "Jank", "Process", "Level", "Tag"];
const MOST_LETTERS = 300;

function readingAt(scene: Scene, { x, y }: Spot): string | undefined {
  const placed = scene.rowAt(y);
  const [strip] = placed ? stripsOf(scene, placed) : [];
  const point = strip && pointAt(strip, x);
  if (!point) return undefined;
  const [value, low, high] = [point.value, point.low, point.high].map((number) =>
    formatValue(number, strip.track.counter?.unit ?? ""),
  );
  const isInStep = x <= strip.x(point.x + strip.unitsPerStep);
  return low !== high && isInStep ? `${low} to ${high}` : value;
}

export function Hover({ scene, over }: { scene: Scene; over: RefObject<HTMLElement | null> }) {
  void scene.tiles.version.value;
  const spot = scene.draft.value ? null : scene.pointer.value;
  const event = spot && eventNear(scene, spot);
  const name = event && `${event.kind}:${event.id}`;
  const settled = useSettled(name, SETTLE_MS);
  const { value } = useAsync(
    async (signal) => event && describe({ ...scene, signal }, event),
    [settled],
  );
  const box = over.current?.getBoundingClientRect();
  const reading = spot && readingAt(scene, spot);
  const known = value?.event.id === event?.id && value?.event.kind === event?.kind && value;
  if (!spot || !box || !(reading || known)) return null;

  return (
    <Tooltip x={box.left + spot.x} y={box.top + spot.y}>
      <strong>{known ? known.title.slice(0, MOST_LETTERS) : reading}</strong>
      {known &&
        known.fields
          .filter(([label, text]) => text && FIELDS.includes(label))
          .map(([label, text]) => (
            <div>
              <span class="muted">{label}</span> {text}
            </div>
          ))}
    </Tooltip>
  );
}
