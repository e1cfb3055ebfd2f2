// Stacks the groups and tracks that are to be shown, and finds those that are on the screen.
import { type Catalog, type Group, titleOf, type Track } from "./tracks";

export const RULER_HEIGHT = 24;
export const LANE_HEIGHT = 18;
/** Above the first lane, and below the last. */
export const PADDING = 2;

export const HEADING_HEIGHT = 26;
const HEIGHTS = { counter: 40, cpu: 24, samples: 24, states: 18, logs: 22, load: HEADING_HEIGHT };
/** A track with more lanes starts folded to one. */
const MANY_LANES = 64;

export interface Row {
  key: string;
  group: Group;
  /** What is drawn in it: for a heading, the summary of its closed group. */
  track?: Track;
  isHeading: boolean;
  /** Of a group, or of a track that has several lanes. */
  isOpen: boolean;
  isPinned: boolean;
  /** The next row is of the same thread. */
  isContinued: boolean;
  /** The row before is. */
  isSequel: boolean;
  top: number;
  height: number;
}

export interface Choices {
  filter: string;
  pins: readonly string[];
  toggled: readonly string[];
}

export interface Layout {
  /** The pinned ones come first. */
  rows: Row[];
  height: number;
  pinnedHeight: number;
}

export const startsOpen = (track: Track): boolean => track.lanes <= MANY_LANES;

function heightOf({ source: { look }, lanes }: Track, isOpen: boolean): number {
  if (look !== "slices" && look !== "frames") return HEIGHTS[look];
  return (isOpen ? lanes : 1) * LANE_HEIGHT + 2 * PADDING;
}

/** With a filter, the tracks that have all of its words, in their own name or their group's. */
function matching(group: Group, words: string[]): Track[] {
  if (words.length === 0) return group.tracks;
  return group.tracks.filter((track) => {
    const name = `${group.name} ${group.note} ${titleOf(track)}`.toLowerCase();
    return words.every((word) => name.includes(word));
  });
}

/** The name of a group's toggle. Groups start open under a filter, so they have another then. */
export const toggleOf = (group: Group, filter: string): string =>
  filter.trim() ? `${group.key}*` : group.key;

export function layOut(catalog: Catalog, choices: Choices): Layout {
  const toggled = new Set(choices.toggled);
  const words = choices.filter.toLowerCase().split(/\s+/).filter(Boolean);
  const rows: Row[] = [];
  let top = 0;
  const add = (row: Omit<Row, "top" | "isContinued" | "isSequel">) => {
    const last = rows.at(-1);
    if (last?.track?.utid !== undefined && last.isPinned === row.isPinned)
      last.isContinued = last.track.utid === row.track?.utid;
    rows.push({ ...row, top, isContinued: false, isSequel: last?.isContinued ?? false });
    top += row.height;
  };
  const addTrack = (track: Track, group: Group, isPinned: boolean) => {
    const isOpen = startsOpen(track) !== toggled.has(track.key);
    const height = heightOf(track, isOpen);
    add({ key: track.key, group, track, isHeading: false, isOpen, isPinned, height });
  };

  for (const key of new Set(choices.pins)) {
    const place = catalog.places.get(key);
    if (place) addTrack(place.track, place.group, true);
  }
  const pinnedHeight = top;
  for (const group of catalog.groups) {
    const tracks = matching(group, words);
    if (tracks.length === 0) continue;
    const isOpen =
      (group.startsOpen || words.length > 0) !== toggled.has(toggleOf(group, choices.filter));
    const track = isOpen ? undefined : group.summary;
    const height = HEADING_HEIGHT;
    add({ key: group.key, group, track, isHeading: true, isOpen, isPinned: false, height });
    if (isOpen) for (const track of tracks) addTrack(track, group, false);
  }
  return { rows, height: top, pinnedHeight };
}

/** A row at its place on the canvas. */
export interface Placed {
  row: Row;
  y: number;
  /** It does not scroll. */
  isFixed: boolean;
}

/** The part of the canvas that rows are seen through. */
export interface Frame {
  layout: Layout;
  scrollTop: number;
  height: number;
}

/** Pinned rows stay in place while they leave room for the others. */
export function fixedHeightOf({ layout, height }: Frame): number {
  return layout.pinnedHeight <= height * 0.6 ? layout.pinnedHeight : 0;
}

export function placeOf(row: Row, frame: Frame): Placed {
  const isFixed = row.top < fixedHeightOf(frame);
  return { row, isFixed, y: RULER_HEIGHT + row.top - (isFixed ? 0 : frame.scrollTop) };
}

/** Those on the screen or within `margin` of it, in the order of painting. */
export function rowsInSight(frame: Frame, margin = 0): Placed[] {
  const { rows } = frame.layout;
  const fixedHeight = fixedHeightOf(frame);
  const edge = frame.scrollTop + fixedHeight;
  const from = Math.max(edge - margin, fixedHeight);
  const to = frame.scrollTop + frame.height - RULER_HEIGHT + margin;
  const scrolled = rows.filter((row) => row.top + row.height > from && row.top < to);
  const placed = scrolled.map((row) => placeOf(row, frame));

  // The heading of the group at the edge stays there, until the next one pushes it out.
  const first = scrolled[0];
  const heading =
    first && !first.isPinned && rows.find((r) => r.isHeading && r.group === first.group);
  if (heading && heading.isOpen && heading.top < edge && margin === 0) {
    const next = placed.find(({ row }) => row.group !== heading.group)?.y ?? Infinity;
    const y = Math.min(RULER_HEIGHT + fixedHeight, next - heading.height);
    if (first === heading) placed.shift();
    placed.push({ row: heading, y, isFixed: true });
  }
  for (const row of rows) {
    if (row.top >= fixedHeight) break;
    placed.push(placeOf(row, frame));
  }
  return placed;
}
