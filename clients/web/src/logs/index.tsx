import type { KeyHelp } from "../app/keys";
import type { ViewProps } from "../app/trace";
import { Empty } from "../widgets/async";

export const logsKeys: KeyHelp[] = [];

export function Logs({ trace }: ViewProps) {
  return <Empty title="Logs">{String(trace.end - trace.start)} ns</Empty>;
}
