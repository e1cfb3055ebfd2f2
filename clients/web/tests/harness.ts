// Real daemons for the browser to visit, and a second way to their answers: the command line.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { promisify } from "node:util";

import { test as base, expect } from "@playwright/test";

export { expect };

export const REPOSITORY = resolve(import.meta.dirname, "../../..");
export const BINARY = resolve(REPOSITORY, process.env.TRACE_PROCESSOR ?? "build/trace_processor");
export const EXAMPLE = resolve(REPOSITORY, "docs/example-trace.json");
export const CORPUS = resolve(REPOSITORY, process.env.CORPUS ?? "../shared/corpus");

/** The path of a real capture. Without the corpus, the test that asks is skipped. */
export function corpus(name: string): string {
  base.skip(!existsSync(CORPUS), "there is no ../shared/corpus");
  return resolve(CORPUS, name);
}

/** Writes a file for this test alone, as JSON unless it is text or bytes, and gives its path. */
export function fixture(name: string, content: unknown): string {
  const path = base.info().outputPath(name);
  mkdirSync(dirname(path), { recursive: true });
  const isRaw = typeof content === "string" || content instanceof Uint8Array;
  writeFileSync(path, isRaw ? content : JSON.stringify(content));
  return path;
}

/** A query's rows, by the command line. Integers past 53 bits must be cast to text. */
export async function sql(traces: string | string[], query: string) {
  const args = [...[traces].flat(), "--format", "jsonl", "-Q", query];
  const { stdout } = await promisify(execFile)(BINARY, args, { maxBuffer: 1 << 28 });
  return stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
}

export class Daemon {
  /** Ends with a slash. */
  url = "";
  /** All that it has written to standard error. */
  log = "";
  private process?: ChildProcess;

  constructor(private readonly args: string[]) {}

  /** After a stop, it takes the same port again. */
  async start(args = this.args): Promise<this> {
    const port = this.url ? new URL(this.url).port : "0";
    const child = spawn(BINARY, ["--httpd", "--http-port", port, ...args], {
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.process = child;
    this.log = "";
    this.url = await new Promise((found, fail) => {
      child.on("error", fail).on("close", () => fail(new Error(this.log)));
      child.stderr.on("data", (text) => {
        const url = /Listening on (\S+)\n/.exec((this.log += text))?.[1];
        if (url) found(`${url}/`);
      });
    });
    return this;
  }

  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    if (this.process?.kill(signal)) await once(this.process, "close");
    this.process = undefined;
  }
}

interface Fixtures {
  /** Starts a daemon with these arguments, for the length of the test. */
  serve: (...args: string[]) => Promise<Daemon>;
  /** Serves the traces and visits the page, with a fragment such as "view=sql". */
  open: (traces: string | string[], fragment?: string) => Promise<Daemon>;
}

export const test = base.extend<Fixtures>({
  // Any test fails if the page throws, breaks its policy or asks another host.
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("console", (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!/^(blob:|data:|https?:\/\/(localhost|127\.0\.0\.1):)/.test(request.url()))
        faults.push(request.url());
    });
    await use(page);
    expect(faults).toEqual([]);
  },
  serve: async ({}, use) => {
    const daemons: Daemon[] = [];
    await use((...args) => {
      const daemon = new Daemon(args);
      daemons.push(daemon);
      return daemon.start();
    });
    await Promise.all(daemons.map((daemon) => daemon.stop()));
  },
  open: async ({ page, serve }, use) => {
    await use(async (traces, fragment = "") => {
      const daemon = await serve(...[traces].flat());
      await page.goto(`${daemon.url}#${fragment}`);
      return daemon;
    });
  },
});
