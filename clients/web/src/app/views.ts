import type { ComponentType } from "preact";

import { Flame, flameKeys } from "../flame";
import { Logs, logsKeys } from "../logs";
import { Overview } from "../overview";
import { Sql, sqlKeys } from "../sql";
import { Timeline, timelineKeys } from "../timeline";
import type { KeyHelp } from "./keys";
import type { ViewName } from "./state";
import type { Trace, ViewProps } from "./trace";

interface View {
  name: ViewName;
  label: string;
  Component: ComponentType<ViewProps>;
  keys: readonly KeyHelp[];
}

/** The views of a loaded trace, in the order of their tabs and their keys. */
export const VIEWS: View[] = [
  { name: "overview", label: "Overview", Component: Overview, keys: [] },
  { name: "timeline", label: "Timeline", Component: Timeline, keys: timelineKeys },
  { name: "flame", label: "Flame graph", Component: Flame, keys: flameKeys },
  { name: "sql", label: "SQL", Component: Sql, keys: sqlKeys },
  { name: "logs", label: "Logs", Component: Logs, keys: logsKeys },
];

export function firstViewOf({ has }: Trace): ViewName {
  if (has.slices) return "timeline";
  if (has.samples) return "flame";
  if (has.sched) return "timeline";
  if (has.logs) return "logs";
  return has.counters ? "timeline" : "overview";
}
