// What the tracks of a selected area stand for, in terms of the tables.
import type { Area } from "../app/state";
import type { Trace } from "../app/trace";
import { loadCatalog } from "./tracks";

export interface Scope {
  utids: number[];
  cpus: number[];
  sliceTracks: number[];
  counterTracks: number[];
}

/** Null for all of the trace. A closed group stands for all of its tracks. */
export async function scopeOfArea(
  trace: Trace,
  area: Area,
  signal?: AbortSignal,
): Promise<Scope | null> {
  if (area.tracks.length === 0) return null;
  const keys = new Set(area.tracks);
  const { groups } = await loadCatalog(trace, signal);
  const tracks = groups.flatMap((group) =>
    group.tracks.filter((track) => keys.has(group.key) || keys.has(track.key)),
  );
  const partsOf = (event: string) =>
    tracks.flatMap(({ source, parts }) => (source.event === event ? parts.map((p) => p.key) : []));
  return {
    utids: [...new Set(tracks.flatMap((track) => track.utid ?? []))],
    cpus: partsOf("sched"),
    sliceTracks: partsOf("slice"),
    counterTracks: partsOf("counter"),
  };
}
