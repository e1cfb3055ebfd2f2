import "./sql.css";

import type { EditorView } from "@codemirror/view";
import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";

import { counted, formatDuration } from "../app/format";
import type { KeyHelp } from "../app/keys";
import { asText, urlSignal } from "../app/state";
import type { Trace, ViewProps } from "../app/trace";
import { causeOf, Session } from "../rpc/session";
import { Empty, Loading, useAsync } from "../widgets/async";
import { download } from "../widgets/download";
import { Split } from "../widgets/split";
import { readSchema } from "./completion";
import { csvOf } from "./csv";
import { Editor, markError, scriptOf } from "./editor";
import { examplesFor } from "./examples";
import { clearHistory, history, remember } from "./history";
import { Result } from "./result";
import { Rows } from "./rows";

export const sqlKeys: KeyHelp[] = [
  [["Ctrl + Enter"], "Run the selection, or everything"],
  [["Ctrl + Space"], "Complete a name"],
  [["Ctrl + /"], "Comment out"],
];

const CHANGES_SCHEMA = /\b(create|drop|alter|include)\b/i;

/** A link fills the editor, but never runs it. */
const draft = urlSignal("sql", asText, "");
const editorShare = signal(0.34);

// These outlive the view, so that the user can look at the timeline and come back.
const session = new Session();
const latest = signal<{ trace: Trace; result: Result; from: number } | undefined>(undefined);
addEventListener("pagehide", () => session.end());

function Elapsed() {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setSeconds((old) => old + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return <>Running{seconds > 0 && ` for ${seconds} s`}</>;
}

function Outcome({ result }: { result: Result }) {
  const state = result.state.value;
  const rows = counted(result.rowCount.value, "row");
  const time = formatDuration(result.elapsedMs * 1e6);
  if (state === "cancelled") return <>Cancelled</>;
  if (state === "failed") return <>Failed{result.rows.length > 0 && ` after ${rows}`}</>;
  if (state === "full") return <>The first {rows}. The CSV has them all.</>;
  if (state === "paused") return <>{rows} so far. Scroll for more.</>;
  if (state === "running") return <Elapsed />;
  return <>{result.columns?.length ? `${rows} in ${time}` : `Done in ${time}`}</>;
}

function CsvButton({ result }: { result: Result }) {
  const [asked, setAsked] = useState<object>();
  const [count, setCount] = useState(0);
  const { isLoading, error } = useAsync(
    async (signal) => {
      if (!asked) return;
      setCount(0);
      const parts = await csvOf(result.columns ?? [], result.everyRow(signal), setCount);
      download("result.csv", parts, "text/csv");
    },
    [asked],
  );
  if (asked && isLoading)
    return <button onClick={() => setAsked(undefined)}>Stop at {counted(count, "row")}</button>;
  return (
    <>
      {error && <span class="error">{causeOf(error)}</span>}
      <button onClick={() => setAsked({})}>Download CSV</button>
    </>
  );
}

function Fault({ error }: { error: Error }) {
  const cause = causeOf(error);
  return (
    <div class="sql-error" role="alert">
      <h3 class="error">{cause}</h3>
      <pre class="muted">{error.message.trimEnd().slice(0, -cause.length)}</pre>
    </div>
  );
}

function Answer({ result, trace }: ViewProps & { result: Result }) {
  const state = result.state.value;
  const hasRows = result.rowCount.value > 0;
  return (
    <div class="sql-answer">
      {result.error && <Fault error={result.error} />}
      {hasRows || (state === "done" && result.columns?.length) ? (
        <Rows key={result} result={result} trace={trace} />
      ) : (
        state === "running" && <Loading label="Running" />
      )}
    </div>
  );
}

function Library({
  trace,
  onChoose,
}: ViewProps & { onChoose: (sql: string, runs: boolean) => void }) {
  return (
    <aside class="sql-library">
      <section aria-label="Examples">
        <h3>Examples</h3>
        {examplesFor(trace).map(({ title, sql }) => (
          <button class="quiet clipped" title={sql} onClick={() => onChoose(sql, true)}>
            {title}
          </button>
        ))}
      </section>
      {history.value.length > 0 && (
        <section aria-label="History">
          <h3>
            History
            <button class="link" onClick={clearHistory}>
              Clear
            </button>
          </h3>
          {history.value.map((sql) => (
            <button class="quiet clipped mono" title={sql} onClick={() => onChoose(sql, false)}>
              {sql.slice(0, 200)}
            </button>
          ))}
        </section>
      )}
    </aside>
  );
}

export function Sql({ trace }: ViewProps) {
  const editor = useRef<EditorView>(null);
  const { result, from = 0 } = latest.value?.trace === trace ? latest.value : {};
  const state = result?.state.value;
  useEffect(() => () => latest.value?.result.release(), []);

  // The schema is read in the user's session, which a paused result would hold up.
  const changedBy = useRef<Result | undefined>(undefined);
  if (result && state !== "running" && CHANGES_SCHEMA.test(result.sql)) changedBy.current = result;
  const schema = useAsync(
    (signal) => {
      if (changedBy.current?.state.value === "paused") changedBy.current.release();
      return readSchema(session, signal);
    },
    [changedBy.current],
  );

  useEffect(() => {
    if (editor.current && result) markError(editor.current, result.sql, from, result.error);
  }, [result, result?.error]);

  function run({ sql, from }: { sql: string; from: number }) {
    if (!sql.trim()) return;
    latest.value?.result.cancel();
    latest.value = { trace, result: new Result(session, sql), from };
  }
  function runEditor() {
    if (!editor.current) return;
    const script = scriptOf(editor.current.state);
    run(script);
    if (script.sql.trim()) remember(script.sql.trim());
  }
  function onChoose(sql: string, runs: boolean) {
    draft.value = sql;
    editor.current?.focus();
    if (runs) run({ sql, from: 0 });
  }

  return (
    <div class="sql">
      <Library trace={trace} onChoose={onChoose} />
      <Split share={editorShare}>
        <Editor
          editor={editor}
          text={draft.value}
          schema={schema.value}
          onChange={(text) => (draft.value = text)}
          onRun={runEditor}
        />
        <>
          <div class="toolbar">
            <button class="primary" title="Ctrl + Enter" onClick={runEditor}>
              Run
            </button>
            <button disabled={state !== "running"} onClick={() => result?.cancel()}>
              Cancel
            </button>
            <span class="muted" role="status" aria-label="Outcome">
              {result && <Outcome key={result} result={result} />}
            </span>
            <span class="spacer" />
            {result && result.rowCount.value > 0 && state !== "failed" && (
              <CsvButton key={result} result={result} />
            )}
          </div>
          {result ? (
            <Answer result={result} trace={trace} />
          ) : (
            <Empty title="Ask the trace a question">
              Write SQL above and press <kbd>Ctrl + Enter</kbd>, or start from an example.
            </Empty>
          )}
        </>
      </Split>
    </div>
  );
}
