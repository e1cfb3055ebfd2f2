// Captures that the tests make, so that every view is tested without the corpus.
import { fixture } from "./harness";

export const MARKUP = `<img src=x onerror="document.title='run'"><b>bold</b>`;

/** A Chrome JSON trace of one thread, with a slice of each name inside `outer`. */
export function traceOfNames(names: string[], file = "names.json"): string {
  const slice = (name: string, ts: number, dur: number) => ({
    ph: "X",
    pid: 1,
    tid: 1,
    name,
    ts,
    dur,
  });
  return fixture(file, [
    { ph: "M", pid: 1, tid: 1, name: "thread_name", args: { name: names[0] } },
    slice("outer", 0, 100 * names.length),
    ...names.map((name, i) => slice(name, 100 * i, 90)),
  ]);
}

const STACKS = [
  { who: "server 10/10", event: "cycles", count: 40, stack: "main;parse;read" },
  { who: "server 10/10", event: "cycles", count: 20, stack: "main;parse" },
  { who: "worker 10/11", event: "cycles", count: 25, stack: "main;render;operator()" },
  { who: "client 20/20", event: "cycles", count: 15, stack: "main;fetch;read" },
  { who: "client 20/20", event: "faults", count: 5, stack: "main;fetch" },
];

/** The text of `perf script`: a sample of period 1000 each millisecond, in the order of STACKS. */
export function profile(file = "profile.txt", extraReads = 0): string {
  let ms = 0;
  const samples = STACKS.flatMap(({ who, event, count, stack }, i) => {
    const frames = stack.split(";").reverse();
    const lines = frames.map((name) => `\t  ${0x1000 + name.length} ${name} (/usr/bin/app)\n`);
    return Array.from(
      { length: count + (i ? 0 : extraReads) },
      () => `${who} [000] ${(100 + ms++ / 1000).toFixed(6)}: 1000 ${event}:\n${lines.join("")}\n`,
    );
  });
  return fixture(file, samples.join(""));
}
