// Completion from the session's own schema, with the reference's words beside each name.
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { schemaCompletionSource, SQLite } from "@codemirror/lang-sql";
import { syntaxTree } from "@codemirror/language";

import { type Session, text } from "../rpc/session";

export interface Schema {
  modules: Completion[];
  objects: Completion[];
  columns: Map<string, Completion[]>;
}

export async function readSchema(session: Session, signal: AbortSignal): Promise<Schema> {
  const modules = await session.query(
    "SELECT name AS label, description AS info FROM reference_modules",
    { label: text, info: text },
    { signal },
  );
  const objects = await session.query(
    `WITH known(name, kind, module, description) AS (
       SELECT name, kind, module, description FROM reference_objects
       UNION ALL SELECT name, type, NULL, NULL FROM pragma_table_list
       UNION ALL SELECT name, 'table function', NULL, NULL FROM pragma_module_list
       UNION ALL SELECT name, 'function', NULL, NULL FROM pragma_function_list)
     SELECT name, kind, module, max(description) AS description FROM known
     WHERE name GLOB '[A-Za-z]*' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'pragma_*'
     GROUP BY name`,
    { name: text, kind: text, module: text, description: text },
    { signal },
  );
  const shape = { object: text, label: text, detail: text, info: text };
  const documented = await session.query(
    `SELECT object, name AS label, lower(type) AS detail, description AS info
     FROM reference_columns WHERE role = 'column'`,
    shape,
    { signal },
  );
  // This fails if the user has dropped what one of their views reads.
  const own = await session
    .query(
      `SELECT t.name AS object, c.name AS label, lower(c.type) AS detail, NULL AS info
       FROM pragma_table_list t, pragma_table_info(t.name) c
       WHERE t.name NOT IN (SELECT name FROM reference_objects) AND t.name NOT GLOB '_*'`,
      shape,
      { signal },
    )
    .catch(() => []);

  const columns = new Map<string, Completion[]>();
  for (const { object, ...column } of [...documented, ...own])
    columns.set(object, [...(columns.get(object) ?? []), { ...column, boost: 2 }]);
  return {
    modules,
    columns,
    objects: objects.map(({ name, kind, module, description }) => ({
      label: name,
      detail: module ? `${kind} of ${module}` : kind.replace("virtual", "table"),
      info: description,
      boost: module ? -1 : kind === "function" ? 0 : 1,
    })),
  };
}

export function complete(schema: Schema, context: CompletionContext) {
  const { state, pos } = context;
  if (/String|Comment/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;

  const include = context.matchBefore(/\bmodule\s+[\w.]*/i);
  if (include)
    return { from: pos - include.text.replace(/.*\s/, "").length, options: schema.modules };

  // After a dot, the library works out which table a name or an alias stands for.
  if (context.matchBefore(/[A-Za-z_]\w*\.\w*/)) {
    const tables = Object.fromEntries(schema.columns);
    return schemaCompletionSource({ dialect: SQLite, schema: tables })(context);
  }

  const word = context.matchBefore(/\w+/);
  if (word ? /^\d/.test(word.text) : !context.explicit) return null;
  const wantsTable = context.matchBefore(/\b(from|join)\s+\w*/i);
  const named = wantsTable ? [] : (state.doc.toString().match(/\w+/g) ?? []);
  const columns = [...new Set(named)].flatMap((name) => schema.columns.get(name) ?? []);
  const distinct = new Map(columns.map((column) => [column.label, column]));
  const objects = schema.objects.filter(
    ({ detail }) => !wantsTable || /^(table|view)/.test(detail ?? ""),
  );
  return {
    from: word?.from ?? pos,
    options: [...distinct.values(), ...objects],
    validFor: /^\w*$/,
  } satisfies CompletionResult;
}
