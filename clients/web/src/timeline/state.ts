// The timeline's own part of the URL. The window, the area and the slice are shared: see app/state.
import { batch, computed, type Signal, signal } from "@preact/signals";

import {
  type Area,
  asInteger,
  asList,
  asText,
  type Codec,
  oneOf,
  selectedArea,
  selectedSlice,
  urlSignal,
  view,
} from "../app/state";

const EVENT_KINDS = ["slice", "sched", "state", "sample", "log", "counter"] as const;
export type EventKind = (typeof EVENT_KINDS)[number];

/** A row of the kind's table. */
export interface EventId {
  kind: EventKind;
  id: number;
}

const asEvent: Codec<EventId> = {
  parse(text) {
    const [kind = "", id = ""] = text.split(":");
    return { kind: oneOf(...EVENT_KINDS).parse(kind), id: asInteger.parse(id) };
  },
  print: ({ kind, id }) => `${kind}:${id}`,
};

export const trackFilter = urlSignal("tracks", asText, "");
export const searchText = urlSignal("find", asText, "");
export const pinnedKeys = urlSignal<readonly string[]>("pins", asList, []);
/** Groups and tracks that are not open or closed as they first were. */
export const toggledKeys = urlSignal<readonly string[]>("toggled", asList, []);
const otherEvent = urlSignal("event", asEvent);

export const selectedEvent = computed((): EventId | null =>
  selectedSlice.value === null ? otherEvent.value : { kind: "slice", id: selectedSlice.value },
);

/** One thing is selected at a time. */
export function select(what: EventId | Area | null): void {
  const event = what && "kind" in what ? what : null;
  batch(() => {
    selectedSlice.value = event?.kind === "slice" ? event.id : null;
    otherEvent.value = event?.kind === "slice" ? null : event;
    selectedArea.value = what && "tracks" in what ? what : null;
  });
}

/** Whether the selected event is still to be brought into sight, once its place is known. */
export const isToBeRevealed = signal(false);

export function showEvent(event: EventId): void {
  batch(() => {
    select(event);
    isToBeRevealed.value = true;
    view.value = "timeline";
  });
}

/** Adds an item to a list, or takes it out. */
export function toggle(list: Signal<readonly string[]>, item: string): void {
  const items = list.peek();
  list.value = items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}

/** For `LIKE ... ESCAPE '\'`: text that holds these words. */
export const patternOf = (words: string): string => `%${words.replace(/[\\%_]/g, "\\$&")}%`;
