// Measures the timeline on large traces, prints tables for docs/performance.md, and fails if a
// target is missed. TRACES lists the files, with colons between them. By default they are the
// `system` and `track_event` workloads, which `scripts/benchmark.py --parts peer` generates.
//
// A time runs from the user's action to the frame after the tracks in sight are painted with marks
// for their window. The page is open while the trace loads. Bytes are counted before compression.
import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

import type { Browser, Page } from "@playwright/test";

import { expect, test } from "../tests/harness";

const TARGETS = { firstMs: 1000, zoomMs: 100, kilobytes: 500, megabytes: 300 };
const ZOOMS_IN = 10;
const SCROLLS = 5;
const QUIET_MS = 300;

const TRACES =
  process.env.TRACES?.split(":") ??
  ["system", "track_event"].map((name) => join(tmpdir(), "trace-bench", `${name}-seed1-x1.trace`));

interface Probe {
  /** When the tracks were last painted afresh. */
  paintedAt: number;
  requests: number;
  bytes: number;
}
declare const probe: Probe;

/** Runs in the page, before its own script. */
function installProbe() {
  const seen: Probe = { paintedAt: 0, requests: 0, bytes: 0 };
  Object.assign(window, { probe: seen });
  new MutationObserver((changes) => {
    const isFresh = changes.some(
      ({ target, oldValue }) =>
        oldValue === "true" && (target as Element).matches(".timeline-canvases[aria-busy=false]"),
    );
    // It changes within a frame's callbacks, so a new task runs once that frame has been drawn.
    if (isFresh) setTimeout(() => (seen.paintedAt = performance.now()));
  }).observe(document, { subtree: true, attributeFilter: ["aria-busy"], attributeOldValue: true });
  new PerformanceObserver((list) => {
    for (const entry of list.getEntries() as PerformanceResourceTiming[]) {
      seen.requests++;
      seen.bytes += entry.decodedBodySize;
    }
  }).observe({ type: "resource" });
}

interface Cost {
  ms: number;
  requests: number;
  kilobytes: number;
}

/** Waits for the paint that follows `since`, and then for the requests that refine it. */
async function settle(page: Page, since: number): Promise<Cost> {
  await page.waitForFunction((time) => probe.paintedAt > time, since, {
    polling: 50,
    timeout: 60_000,
  });
  const { paintedAt } = await page.evaluate(() => probe);
  for (let before = -1; ; await page.waitForTimeout(QUIET_MS)) {
    const { requests, bytes } = await page.evaluate(() => probe);
    if (requests === before) {
      await page.evaluate(() => Object.assign(probe, { requests: 0, bytes: 0 }));
      return { ms: paintedAt - since, requests, kilobytes: bytes / 1000 };
    }
    before = requests;
  }
}

async function act(page: Page, action: () => void): Promise<Cost> {
  return settle(page, await page.evaluate(`(start => ((${action})(), start))(performance.now())`));
}

const zoomIn = () => document.querySelector<HTMLElement>("[aria-label='Zoom in']")?.click();
const zoomOut = () => document.querySelector<HTMLElement>("[aria-label='Zoom out']")?.click();
const expandAndScroll = () => {
  document.querySelector<HTMLElement>("[aria-label='Expand all']")?.click();
  requestAnimationFrame(() => document.querySelector(".timeline-stage")?.scrollBy(0, innerHeight));
};

async function repeat(page: Page, action: () => void, times: number): Promise<Cost[]> {
  const costs = [];
  while (costs.length < times) costs.push(await act(page, action));
  return costs;
}

const zoomInAndOut = async (page: Page) => [
  ...(await repeat(page, zoomIn, ZOOMS_IN)),
  ...(await repeat(page, zoomOut, ZOOMS_IN)),
];

/** The peak resident size of the largest renderer, and how much of it is the browser's own code. */
async function memoryOfTab(browser: Browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const sizes = processInfo
    .filter(({ type }) => type === "renderer")
    .map(({ id }) => {
      const status = readFileSync(`/proc/${id}/status`, "utf8");
      const megabytes = (field: RegExp) => (Number(field.exec(status)?.[1]) * 1024) / 1e6;
      return { peak: megabytes(/VmHWM:\s*(\d+)/), code: megabytes(/RssFile:\s*(\d+)/) };
    });
  return sizes.sort((a, b) => b.peak - a.peak)[0];
}

const most = (costs: Cost[], figure: keyof Cost) => Math.max(...costs.map((cost) => cost[figure]));
const medianMs = (costs: Cost[]) =>
  costs.map(({ ms }) => ms).sort((a, b) => a - b)[costs.length >> 1];

for (const trace of TRACES) {
  test(basename(trace), async ({ browser, page, serve }) => {
    await page.addInitScript(installProbe);
    const daemon = await serve(trace);
    const loaded = fetch(`${daemon.url}status`).then(() => Date.now()); // It waits for the load.
    await page.goto(`${daemon.url}#view=timeline`);
    const loadedAt = (await loaded) - (await page.evaluate(() => performance.timeOrigin));
    const first = [await settle(page, loadedAt)];
    const zooms = await zoomInAndOut(page);
    const scrolls = await repeat(page, expandAndScroll, SCROLLS);
    const openZooms = await zoomInAndOut(page);
    const { peak, code } = await memoryOfTab(browser);
    await page.goto("about:blank");
    await page.goto(`${daemon.url}#view=timeline`);
    const visit = [await settle(page, 0)];

    const lines = {
      "First timeline, from the load's end": first,
      "A new visit, with loading the page": visit,
      "Zoom by 2, as it opens": zooms,

      "Expand all, and scroll a screen": scrolls,
      "Zoom by 2, among threads": openZooms,
    };
    const rows = Object.entries(lines).map(([name, costs]) => [
      name,
      `${medianMs(costs).toFixed(0)} ms`,
      `${most(costs, "ms").toFixed(0)} ms`,
      most(costs, "requests"),
      `${most(costs, "kilobytes").toFixed(0)} KB`,
    ]);
    const header = ["Action", "Median", "Slowest", "Most requests", "Most data"];
    const table = [header, header.map((_, i) => (i ? "---:" : "---")), ...rows];
    console.log(`\n### Timeline: ${basename(trace)}\n`);
    console.log(table.map((row) => `| ${row.join(" | ")} |`).join("\n"));
    console.log(
      `\nThe tab's peak memory: ${(peak - code).toFixed(0)} MB, and`,
      `${code.toFixed(0)} MB of Chromium's files that all tabs share.\n`,
    );

    expect.soft(most(first, "ms"), "first timeline, ms").toBeLessThan(TARGETS.firstMs);
    for (const costs of [zooms, openZooms])
      expect.soft(medianMs(costs), "median zoom, ms").toBeLessThan(TARGETS.zoomMs);
    const kilobytes = most(Object.values(lines).flat(), "kilobytes");
    expect.soft(kilobytes, "data for a view, KB").toBeLessThan(TARGETS.kilobytes);
    expect.soft(peak - code, "the tab, MB").toBeLessThan(TARGETS.megabytes);
  });
}
