// Writes the page into generated/: the RPC messages, then the C source of one HTML file that holds
// everything. Having no other files, the page works under any path.
import { createHash } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";
import { compileRaw, type ProtoSchema } from "pbf/compile";
import { resolve } from "pbf/resolve";

/** Builds of several variants may run at once, so none may see half of a file. */
function write(name: string, content: string): void {
  const part = `generated/${name}.${process.pid}`;
  writeFileSync(part, content);
  renameSync(part, `generated/${name}`);
}

function writeMessages(): void {
  const schema: ProtoSchema = resolve("../../protos/rpc.proto");
  // pbf would round the integers to doubles, so rpc/batch.ts gets them still packed.
  const batch = schema.messages?.find((message) => message.name === "CellsBatch");
  for (const field of batch?.fields ?? [])
    if (field.type === "int64") Object.assign(field, { type: "bytes", repeated: false });
  write("rpc.js", compileRaw(schema));
  write("rpc.d.ts", compileRaw(schema, { dts: true }));
}

function bundle(): { script: string; style: string } {
  const { outputFiles } = buildSync({
    entryPoints: ["src/main.tsx"],
    outdir: "generated",
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome111", "firefox113", "safari16.4"],
  });
  const textOf = (suffix: string) => outputFiles.find((f) => f.path.endsWith(suffix))?.text ?? "";
  return { script: textOf(".js"), style: textOf(".css") };
}

function policyFor(script: string, style: string): string {
  const hash = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  return [
    "default-src 'none'",
    `script-src ${hash(script)}`,
    `style-src ${hash(style)}`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
}

const ICON =
  "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'>" +
  "<path d='M1 2h14v3H1z' fill='#2f6fde'/><path d='M2 6.5h9v3H2z' fill='#18a08c'/>" +
  "<path d='M4 11h5v3H4z' fill='#ee9b2e'/></svg>";

function pageOf(script: string, style: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tracespool</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
<body><noscript>This page needs JavaScript.</noscript><div id="app"></div>
<script type="module">${script}</script>
`;
}

function asString(bytes: Buffer): string {
  const escaped = Array.from(bytes, (byte) => "\\" + byte.toString(8)).join("");
  return `{"${escaped}", ${bytes.length}}`;
}

mkdirSync("generated", { recursive: true });
writeMessages();
const { script, style } = bundle();
const page = Buffer.from(pageOf(script, style));
write(
  "page.c",
  `#include "server/http/page.h"
const tsp_page tsp_web_page = {
  .policy = "${policyFor(script, style)}",
  .plain = ${asString(page)},
  .gzip = ${asString(gzipSync(page))},
};
`,
);
