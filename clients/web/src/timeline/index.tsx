import type { KeyHelp } from "../app/keys";
import type { ViewProps } from "../app/trace";
import { Empty } from "../widgets/async";

export const timelineKeys: KeyHelp[] = [];

export function Timeline({ trace }: ViewProps) {
  return <Empty title="Timeline">{String(trace.end - trace.start)} ns</Empty>;
}
