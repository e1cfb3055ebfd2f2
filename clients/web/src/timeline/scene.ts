// What the timeline shows and where: the state that its painting, gestures and panels share. It
// outlasts the view, so that coming back to the timeline finds it as it was left.
import { batch, computed, signal } from "@preact/signals";

import type { Span } from "../app/state";
import type { Trace } from "../app/trace";
import type { Place } from "./events";
import * as rows from "./rows";
import { patternOf, pinnedKeys, searchText, toggle, toggledKeys, trackFilter } from "./state";
import { type Need, Tiles } from "./tiles";
import type { Catalog, Group } from "./tracks";
import { bringIntoSight, clamp, Scale, shownSpan } from "./viewport";

/** Rows this near the screen are fetched too, so that a scroll shows no gap. */
const FETCH_MARGIN = 60;

/** On the canvas, in CSS pixels. */
export interface Spot {
  x: number;
  y: number;
}

/** The selected event, and the flows that it is a part of. */
export interface Highlight {
  place: Place;
  arrows: { from: Place; to: Place }[];
}

export class Scene {
  readonly size = signal({ width: 0, height: 0 });
  readonly scrollTop = signal(0);
  readonly drawerHeight = signal(Math.round(clamp(innerHeight * 0.3, 140, 300)));
  readonly pointer = signal<Spot | null>(null);
  readonly highlight = signal<Highlight | null>(null);
  /** The area that is being dragged over. */
  readonly draft = signal<(Span & { tracks: string[] }) | null>(null);
  readonly tiles: Tiles;
  /** Until then, a selection can only have come with a link, and the tracks scroll to it. */
  hasBeenUsed = false;

  readonly isLaidOut = computed(() => this.size.value.width > 0 && this.size.value.height > 0);
  readonly scale = computed(() => new Scale(shownSpan(this.trace), this.size.value.width));
  readonly layout = computed(() =>
    rows.layOut(this.catalog, {
      filter: trackFilter.value,
      pins: pinnedKeys.value,
      toggled: toggledKeys.value,
    }),
  );
  readonly frame = computed((): rows.Frame => {
    const layout = this.layout.value;
    const { height } = this.size.value;
    const most = Math.max(layout.height + rows.RULER_HEIGHT - height, 0);
    return { layout, height, scrollTop: Math.round(Math.min(this.scrollTop.value, most)) };
  });
  readonly placed = computed(() => rows.rowsInSight(this.frame.value));
  private readonly wishes = computed(() => {
    const near = rows.rowsInSight(this.frame.value, FETCH_MARGIN).map(({ row }) => row);
    const byTrack = new Map(near.map((row) => [row.track, row.isOpen || row.isHeading]));
    return [...byTrack].flatMap(([track, isOpen]) => (track ? [{ track, isOpen }] : []));
  });
  readonly need = computed((): Need => ({
    wishes: this.isLaidOut.value ? this.wishes.value : [],
    scale: this.scale.value,
    search: searchText.value ? patternOf(searchText.value) : null,
  }));

  constructor(
    readonly trace: Trace,
    readonly catalog: Catalog,
  ) {
    this.tiles = new Tiles(trace);
  }

  /** The row that is seen at a height on the canvas. */
  rowAt(y: number): rows.Placed | undefined {
    if (y < rows.RULER_HEIGHT) return undefined;
    return this.placed.value.findLast((at) => y >= at.y && y < at.y + at.row.height);
  }

  /** The row of a track: the pinned one if there are two, or else the heading that hides it. */
  rowOf(key: string): rows.Row | undefined {
    const all = this.layout.value.rows;
    const group = this.catalog.places.get(key)?.group;
    return (
      all.find((row) => row.key === key && !row.isHeading) ??
      all.find((row) => row.isHeading && row.group === group && !row.isOpen)
    );
  }

  toggleGroup(group: Group): void {
    toggle(toggledKeys, rows.toggleOf(group, trackFilter.value));
    const heading = this.layout.value.rows.find((row) => row.isHeading && row.group === group);
    const top = (heading?.top ?? 0) - rows.fixedHeightOf(this.frame.value);
    this.scrollTop.value = Math.min(this.scrollTop.value, top);
  }

  setAllOpen(isOpen: boolean): void {
    const filter = trackFilter.value;
    const toggles = this.catalog.groups.map((group) => ({
      key: rows.toggleOf(group, filter),
      isOn: (group.startsOpen || filter.trim() !== "") !== isOpen,
    }));
    const ofGroups = new Set(toggles.map(({ key }) => key));
    toggledKeys.value = [
      ...toggledKeys.value.filter((key) => !ofGroups.has(key)),
      ...toggles.filter(({ isOn }) => isOn).map(({ key }) => key),
    ];
  }

  /** Opens whatever hides a lane of a track, and scrolls to it. */
  revealTrack(key: string, lane = 0): void {
    const group = this.catalog.places.get(key)?.group;
    if (!group) return;
    if (!this.rowOf(key)) trackFilter.value = "";
    if (this.rowOf(key)?.isHeading) toggle(toggledKeys, rows.toggleOf(group, trackFilter.value));
    if (this.rowOf(key)?.isHeading !== false) return this.revealTrack(key, lane);
    if (lane > 0 && !this.rowOf(key)?.isOpen) toggle(toggledKeys, key);
    const row = this.rowOf(key);
    const frame = this.frame.value;
    if (!row || rows.placeOf(row, frame).isFixed) return;
    const fixed = rows.fixedHeightOf(frame);
    const room = frame.height - rows.RULER_HEIGHT - fixed;
    const top = row.top + lane * rows.LANE_HEIGHT - fixed;
    const offset = top - frame.scrollTop;
    if (offset < rows.HEADING_HEIGHT || offset > room - 2 * rows.LANE_HEIGHT)
      this.scrollTop.value = Math.max(top - room / 3, 0);
  }

  reveal(place: Place): void {
    batch(() => {
      bringIntoSight(this.trace, place);
      this.revealTrack(place.track, place.lane);
    });
  }
}

const scenes = new WeakMap<Catalog, Scene>();

export function sceneOf(trace: Trace, catalog: Catalog): Scene {
  const scene = scenes.get(catalog) ?? new Scene(trace, catalog);
  scenes.set(catalog, scene);
  return scene;
}
