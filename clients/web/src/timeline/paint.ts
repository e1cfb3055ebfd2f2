// Paints the scene: the tracks on one canvas, and what follows the pointer on another above it.
import { counted, formatDuration, formatTime } from "../app/format";
import { selectedArea } from "../app/state";
import { colorOf } from "../app/theme";
import type { Place } from "./events";
import { laneOf, PAINTERS, Strip } from "./looks";
import type { Pen } from "./pen";
import { fixedHeightOf, type Placed, placeOf, RULER_HEIGHT } from "./rows";
import { paintRuler, type Tick, ticksOf } from "./ruler";
import type { Scene } from "./scene";
import { formatRange } from "./values";
import { clamp } from "./viewport";

/** The track's tiles at their place, the best first. */
export function stripsOf(scene: Scene, { row, y }: Placed): Strip[] {
  const { track } = row;
  const scale = scene.scale.value;
  if (!track) return [];
  return scene.tiles.of(track, scale.span).map((tile) => new Strip(tile, track, row, y, scale));
}

function paintMarks(pen: Pen, scene: Scene, placed: Placed): void {
  const [best, spare] = stripsOf(scene, placed);
  if (!best) return;
  const paint = (strip: Strip, left: number, right: number) => {
    if (left >= right) return;
    pen.clipped(left, right, placed.y, placed.row.height, () =>
      PAINTERS[strip.track.source.look](pen, strip, scene.trace.end),
    );
  };
  const left = clamp(best.scale.x(best.tile.start), 0, pen.width);
  const right = clamp(best.scale.x(best.tile.end), 0, pen.width);
  paint(best, left, right);
  if (!spare) return;
  paint(spare, 0, left);
  paint(spare, right, pen.width);
}

function paintRow(pen: Pen, scene: Scene, placed: Placed, ticks: Tick[]): void {
  const { row, y } = placed;
  const isBand = row.isHeading && row.isOpen;
  pen.color = colorOf(isBand ? "panel" : "background");
  pen.box(0, pen.width, y, row.height);
  pen.color = colorOf("rule");
  if (!isBand) for (const { x } of ticks) pen.box(x, x, y, row.height);
  if (!row.isContinued) pen.box(0, pen.width, y + row.height - 1, 1);
  paintMarks(pen, scene, placed);

  if (row.isHeading && !row.isOpen && !row.track) {
    pen.color = colorOf("muted");
    pen.text(counted(row.group.tracks.length, "track"), 12, y + row.height / 2);
  }
  if (!row.track?.counter) return;
  const range = formatRange(row.track.counter);
  pen.faded(0.85, () => pen.tag(range, 2, y + 10, 0, colorOf("muted"), colorOf("background")));
}

export function paintTracks(pen: Pen, scene: Scene): void {
  const ticks = ticksOf(scene.scale.value, scene.trace.start);
  for (const placed of scene.placed.value) paintRow(pen, scene, placed, ticks);
  paintRuler(pen, ticks, RULER_HEIGHT);
}

/** Where an event is drawn, or would be if it were scrolled into sight. */
function boxOf(scene: Scene, place: Place) {
  const row = scene.rowOf(place.track);
  if (!row) return undefined;
  const scale = scene.scale.value;
  const { y, isFixed } = placeOf(row, scene.frame.value);
  const [top, height] = laneOf(row, place.lane);
  const near = (ts: bigint) => clamp(scale.x(ts), -1e4, scale.width + 1e4);
  return { left: near(place.start), right: near(place.end), top: y + top, height, isFixed };
}

function paintArrow(pen: Pen, scene: Scene, from: Place, to: Place): void {
  const [a, b] = [boxOf(scene, from), boxOf(scene, to)];
  if (!a || !b) return;
  const { context } = pen;
  const x = a.right <= b.left ? a.right : a.left;
  const [y, tipX, tipY] = [a.top + a.height / 2, b.left, b.top + b.height / 2];
  const bend = clamp(Math.abs(tipX - x) / 2, 24, 120);
  context.lineWidth = 1.5;
  context.beginPath();
  context.moveTo(x, y);
  context.bezierCurveTo(x + bend, y, tipX - bend, tipY, tipX - 6, tipY);
  context.stroke();
  context.beginPath();
  context.arc(x, y, 2.5, 0, 2 * Math.PI);
  context.moveTo(tipX, tipY);
  context.lineTo(tipX - 8, tipY - 4);
  context.lineTo(tipX - 8, tipY + 4);
  context.fill();
}

function paintHighlight(pen: Pen, scene: Scene): void {
  const highlight = scene.highlight.value;
  if (!highlight) return;
  const box = boxOf(scene, highlight.place);
  const edge = RULER_HEIGHT + (box?.isFixed ? 0 : fixedHeightOf(scene.frame.value));
  pen.color = colorOf("text");
  pen.clipped(0, pen.width, edge, pen.height, () => {
    if (!box) return;
    const room = Math.max(6 - (box.right - box.left), 0) / 2;
    pen.outline(box.left - room, box.right + room, box.top, box.height, 2);
  });
  pen.clipped(0, pen.width, RULER_HEIGHT, pen.height, () => {
    for (const { from, to } of highlight.arrows) paintArrow(pen, scene, from, to);
  });
}

function paintArea(pen: Pen, scene: Scene): void {
  const area = scene.draft.value ?? selectedArea.value;
  if (!area) return;
  const scale = scene.scale.value;
  const [left, right] = [scale.x(area.start), scale.x(area.end)];
  if (right < 0 || left > pen.width) return;
  const keys = new Set(area.tracks);
  const shade = (top: number, height: number, isChosen: boolean) => {
    pen.context.clearRect(0, pen.snap(top), pen.width, pen.snap(top + height) - pen.snap(top));
    if (isChosen) pen.box(left, right, top, height);
  };
  pen.color = colorOf("selection");
  for (const { row, y } of scene.placed.value)
    shade(y, row.height, keys.size === 0 || keys.has(row.key) || keys.has(row.group.key));
  shade(0, RULER_HEIGHT, true);
  pen.color = colorOf("accent");
  for (const x of [left, right]) pen.box(x, x, 0, pen.height);
  const middle = (Math.max(left, 0) + Math.min(right, pen.width)) / 2;
  const length = formatDuration(area.end - area.start);
  pen.tag(length, middle, RULER_HEIGHT / 2, 0.5, colorOf("on-accent"), colorOf("accent"));
}

export function paintOverlay(pen: Pen, scene: Scene): void {
  paintArea(pen, scene);
  const fixedHeight = fixedHeightOf(scene.frame.value);
  pen.color = colorOf("muted");
  if (fixedHeight) pen.box(0, pen.width, RULER_HEIGHT + fixedHeight - 1, 1);
  paintHighlight(pen, scene);

  const pointer = scene.pointer.value;
  if (!pointer || scene.draft.value) return;
  pen.color = colorOf("muted");
  pen.faded(0.5, () => pen.box(pointer.x, pointer.x, RULER_HEIGHT, pen.height));
  const time = formatTime(scene.scale.value.time(pointer.x) - scene.trace.start);
  pen.tag(time, pointer.x, RULER_HEIGHT / 2, 0.5, colorOf("background"), colorOf("text"));
}
