// The scripts that this browser has run, newest first.
import { signal } from "@preact/signals";

const KEY = "sql-history";
const MOST_ENTRIES = 50;
const LONGEST_ENTRY = 20_000; // So that all fit in the browser's storage.

const stored = () => localStorage.getItem(KEY)?.split("\0").filter(Boolean) ?? [];

export const history = signal(stored());

function store(entries: string[]): void {
  history.value = entries;
  localStorage.setItem(KEY, entries.join("\0"));
}

/** Other tabs may have added to it. */
export function remember(sql: string): void {
  if (sql.length <= LONGEST_ENTRY)
    store([sql, ...stored().filter((entry) => entry !== sql)].slice(0, MOST_ENTRIES));
}

export const clearHistory = (): void => store([]);
