import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
  type CompletionContext,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { keywordCompletionSource, SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder, tooltips } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { causeOf } from "../rpc/session";
import { complete, type Schema } from "./completion";

// The library's SQLite takes columns such as `value`, `depth` and `state` for keywords.
const DIALECT = SQLDialect.define({
  keywords:
    "all and as asc between by case cast collate create cross current delete desc distinct drop " +
    "else end escape except exists explain filter following from full function glob group having " +
    "if in include index inner insert intersect into is join left like limit macro materialized " +
    "module natural not nulls offset on or order outer over partition perfetto preceding range " +
    "recursive regexp replace returns right row rows select set table then unbounded union " +
    "update using values view virtual when where window with",
  types: "blob bool bytes double int integer long real string text",
  operatorChars: "*+-%<>!=&|/~",
  identifierQuotes: '`"',
  specialVar: "@:?$",
});

const HIGHLIGHTS = HighlightStyle.define([
  { tag: [tags.keyword, tags.typeName], color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.null, tags.bool], color: "var(--warning)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

const THEME = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "13px/1.55 var(--mono)" },
  ".cm-content": { caretColor: "var(--text)", padding: "8px 0" },
  ".cm-gutters": { background: "var(--background)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "32px", paddingRight: "8px" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-tooltip": {
    background: "var(--background)",
    border: "1px solid var(--border)",
    boxShadow: "var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    font: "12px/1.5 var(--mono)",
    maxHeight: "16em",
    maxWidth: "440px",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    background: "var(--selection)",
    color: "inherit",
  },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal", marginLeft: "1em" },
  ".cm-completionMatchedText": { color: "var(--accent)", textDecoration: "none" },
  ".cm-lintRange-error": {
    background: "none",
    textDecoration: "var(--error) wavy underline 1.5px",
  },
});

/** The selection if there is one, else everything, with where it starts. */
export function scriptOf({ doc, selection: { main } }: EditorState) {
  return main.empty
    ? { sql: doc.toString(), from: 0 }
    : { sql: doc.sliceString(main.from, main.to), from: main.from };
}

/** Marks the word that a traceback points to, if `sql` is still what stands at `from`. */
export function markError(editor: EditorView, sql: string, from: number, error?: Error): void {
  const marks: Diagnostic[] = [];
  const [, line, column] = /File "stdin" line (\d+) col (\d+)/.exec(error?.message ?? "") ?? [];
  if (error && line && editor.state.sliceDoc(from, from + sql.length) === sql) {
    const lines = sql.split("\n").slice(0, Number(line));
    const before = [...(lines.pop() ?? "")].slice(0, Number(column) - 1).join("");
    const at = Math.min([...lines, before].join("\n").length, sql.trimEnd().length - 1);
    const word = /^([\p{L}\p{N}_.]+|.)/su.exec(sql.slice(at))?.[0] ?? "";
    marks.push({
      from: from + at,
      to: from + at + word.length,
      severity: "error",
      message: causeOf(error),
    });
  }
  editor.dispatch(setDiagnostics(editor.state, marks));
}

interface EditorProps {
  editor: RefObject<EditorView | null>;
  text: string;
  schema?: Schema;
  onChange: (text: string) => void;
  onRun: () => void;
}

/** In a shadow root, CodeMirror styles itself in a way that the page's policy allows. */
export function Editor(props: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const root = host.current?.attachShadow({ mode: "open" });
    const fromSchema = (context: CompletionContext) =>
      latest.current.schema ? complete(latest.current.schema, context) : null;
    const run = (view: EditorView) => {
      closeCompletion(view);
      latest.current.onRun();
      return true;
    };
    const editor = new EditorView({
      root,
      parent: root,
      doc: props.text,
      extensions: [
        DIALECT.language,
        THEME,
        syntaxHighlighting(HIGHLIGHTS),
        lineNumbers(),
        history(),
        bracketMatching(),
        closeBrackets(),
        tooltips({ position: "fixed" }),
        placeholder("SELECT …"),
        autocompletion({
          icons: false,
          override: [fromSchema, keywordCompletionSource(DIALECT, true)],
        }),
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Tab", run: acceptCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    props.editor.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = props.editor.current;
    if (editor && editor.state.doc.toString() !== props.text)
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: props.text } });
  }, [props.text]);

  return <div ref={host} class="sql-editor" />;
}
