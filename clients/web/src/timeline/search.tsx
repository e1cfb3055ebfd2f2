// Finds slices by name, and steps through them in order of time.
import { useEffect, useRef, useState } from "preact/hooks";

import { formatCount } from "../app/format";
import { useKeys } from "../app/keys";
import { selectedSlice } from "../app/state";
import type { Trace } from "../app/trace";
import { big, num } from "../rpc/session";
import { useAsync } from "../widgets/async";
import { IconButton } from "./icons";
import { patternOf, searchText, showEvent } from "./state";
import { shownSpan } from "./viewport";

export const MATCHES = "slice WHERE name LIKE :pattern ESCAPE '\\'";
const TYPING_MS = 200;

/** The hit after the selected slice, or the window's start, or else the one before. It wraps. */
async function nextHit(trace: Trace, words: string, isBack: boolean): Promise<number | undefined> {
  const { session } = trace;
  const id = selectedSlice.value;
  const selected = await session.first(
    "SELECT ts FROM slice WHERE id = ?",
    { ts: big },
    { params: [id] },
  );
  const params = {
    pattern: patternOf(words),
    ts: selected?.ts ?? shownSpan(trace).start,
    id: id ?? -1,
  };
  const [beyond, order] = isBack ? ["<", "DESC"] : [">", "ASC"];
  const first = (condition: string) =>
    session.first(
      `SELECT id FROM ${MATCHES} AND ${condition} ORDER BY ts ${order}, id ${order} LIMIT 1`,
      { id: num },
      { params },
    );
  const hit = await first(`ts ${beyond}= :ts AND (ts ${beyond} :ts OR id ${beyond} :id)`);
  return (hit ?? (await first("1")))?.id;
}

/** Such as "3 of 20", if the selected slice is a hit. */
async function tally(trace: Trace, words: string, id: number | null, signal: AbortSignal) {
  const row = await trace.session.first(
    `SELECT count(*) AS count, max(id = :id) AS isHit, sum(ts < (SELECT ts FROM slice WHERE id = :id)
       OR ts = (SELECT ts FROM slice WHERE id = :id) AND id <= :id) AS place FROM ${MATCHES}`,
    { count: num, isHit: num, place: num },
    { params: { pattern: patternOf(words), id: id ?? -1 }, signal },
  );
  if (!row?.count) return "No matches";
  const count = formatCount(row.count);
  if (row.isHit) return `${formatCount(row.place)} of ${count}`;
  return row.count === 1 ? "1 match" : `${count} matches`;
}

export function Search({ trace }: { trace: Trace }) {
  const input = useRef<HTMLInputElement>(null);
  const steps = useRef(Promise.resolve());
  const words = searchText.value;
  const [typed, setTyped] = useState(words);
  useEffect(() => setTyped(words), [words]);
  useEffect(() => {
    const timer = setTimeout(() => (searchText.value = typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const id = selectedSlice.value;
  const status = useAsync(async (signal) => words && tally(trace, words, id, signal), [words, id]);
  /** Each step starts from the one before, however fast they are asked for. */
  const step = (isBack: boolean) => {
    const text = (searchText.value = input.current?.value ?? "");
    const take = async () => {
      const sliceId = text ? await nextHit(trace, text, isBack) : undefined;
      if (sliceId !== undefined) showEvent({ kind: "slice", id: sliceId });
    };
    steps.current = steps.current.then(take).catch(() => undefined); // The tally shows the error.
  };
  useKeys({ "/": () => input.current?.select(), n: () => step(false), N: () => step(true) });

  return (
    <div class="timeline-search">
      <input
        ref={input}
        type="search"
        placeholder="Search slices"
        aria-label="Search slices"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter") step(event.shiftKey);
          if (event.key !== "Escape") return;
          event.preventDefault();
          event.currentTarget.blur();
        }}
      />
      {words && (
        <>
          <IconButton icon="previous" label="Previous match" onClick={() => step(true)} />
          <IconButton icon="chevron" label="Next match" onClick={() => step(false)} />
          <output class={status.error ? "error" : "muted"}>
            {status.error?.message ?? status.value}
          </output>
        </>
      )}
    </div>
  );
}
