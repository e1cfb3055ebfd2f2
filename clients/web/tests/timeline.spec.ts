import type { Page, Request } from "@playwright/test";

import { corpus, expect, fixture, sql, test } from "./harness";
import { tab } from "./page";
import {
  canvasOf,
  colorNear,
  detailsOf,
  drag,
  fieldOf,
  fragmentOf,
  inUrl,
  labelOf,
  painted,
  pointOf,
  windowOf,
  withCommas,
} from "./tracks";

const MARKUP = `<img src=x onerror="alert(1)"> 100%_done`;
/** Far past the integers that a double holds. */
const EPOCH = 1_700_000_000_000_000_001n;
const at = (ns: number) => EPOCH + BigInt(ns);
const WHOLE = { start: at(0), end: at(1_000_000) };

/** Times are in nanoseconds after EPOCH. */
function traceOf(events: ({ ts: number; dur?: number } & Record<string, unknown>)[]): string {
  const lines = events.map(({ ts, dur = 0, ...rest }) => {
    const fields = JSON.stringify({ ph: "X", pid: 1, tid: 1, dur: dur / 1000, ...rest });
    return `{"ts":${String(at(ts)).replace(/...$/, ".$&")},${fields.slice(1)}`;
  });
  return fixture("trace.json", `[${lines.join(",\n")}]`);
}

const application = () =>
  traceOf([
    { ts: 0, dur: 1_000_000, name: "main" },
    { ts: 100_007, dur: 200_003, name: MARKUP, args: { size: 12, path: "<b>x</b>" } },
    { ts: 500_000, dur: 100_000, name: "post" },
    { ts: 550_000, ph: "s", id: 1, cat: "task", name: "hop" },
    { ts: 700_000, dur: 100_000, tid: 2, name: "run" },
    { ts: 700_000, ph: "f", bp: "e", id: 1, cat: "task", name: "hop", tid: 2 },
    { ts: 850_000, dur: 50_000, tid: 2, name: "Run again" },
    { ts: 200_000, dur: 100_000, pid: 2, tid: 3, name: "rerun" },
  ]);

async function trackOf(trace: string, name: string): Promise<string> {
  const [{ id }] = await sql(trace, `SELECT track_id AS id FROM slice WHERE name = '${name}'`);
  return `t${id}`;
}

/** For each row of the totals: its name, and the exact figure of a column. */
async function totalsOf(page: Page, title: string, column: number) {
  await page.getByRole("button", { name: title, exact: true }).click();
  const rows = page.getByRole("grid", { name: title }).locator("[role=rowgroup] [role=row]");
  await expect(rows.first()).toBeVisible();
  return rows.evaluateAll(
    (all, column) =>
      all.map(({ children }) => {
        const cell = children[column];
        const figure = cell.querySelector("[title]")?.getAttribute("title") ?? cell.textContent;
        return { name: children[0].textContent, total: Number(figure.replace(/\D/g, "")) };
      }),
    column,
  );
}

test("a slice has exact details, its name stays text, and flows lead on", async ({
  page,
  open,
}) => {
  const trace = application();
  await open(trace, fragmentOf(WHOLE));
  const main = await trackOf(trace, "main");
  const marked = await pointOf(page, WHOLE, at(200_000), main, 1);
  await page.mouse.move(...marked);
  await expect(page.getByRole("tooltip")).toContainText(MARKUP);
  await page.mouse.click(...marked);
  await expect(detailsOf(page).getByRole("heading", { level: 2 })).toHaveText(MARKUP);
  await expect(fieldOf(page, "Duration")).toHaveText("200 µs (200,003 ns)");
  await expect(fieldOf(page, "Start")).toHaveText("0.000 100 007 s");
  await expect(fieldOf(page, "In SQL")).toHaveText(`id 1, ts ${at(100_007)}`);
  await expect(fieldOf(page, "args.path")).toHaveText("<b>x</b>");
  await expect(page.locator("main :is(img, b)")).toHaveCount(0);

  await page.mouse.click(...(await pointOf(page, WHOLE, at(550_000), main, 1)));
  await expect(fieldOf(page, "To, 200 µs after")).toHaveText("run");
  const [x, y] = await pointOf(page, WHOLE, at(700_000), await trackOf(trace, "run"));
  const arrowhead = (canvas: HTMLCanvasElement, [x, y]: number[]) => {
    const box = canvas.getBoundingClientRect();
    return canvas.getContext("2d")!.getImageData(x - box.x, y - box.y, 1, 1).data[3];
  };
  const overlay = canvasOf(page).locator("canvas").last();
  await expect.poll(() => overlay.evaluate(arrowhead, [x - 6, y])).toBe(255);
  await fieldOf(page, /^To/).getByRole("button").click();
  await expect(fieldOf(page, "From, 200 µs before")).toHaveText("post");
});

test("keys, the wheel and drags move the window", async ({ page, open }) => {
  const trace = application();
  await open(trace, fragmentOf(WHOLE));
  const [x, y] = await pointOf(page, WHOLE, at(250_000), await trackOf(trace, "main"));
  /** How the window's start and length change, as shares of its length. */
  const changeBy = async (action: () => Promise<void>) => {
    const old = windowOf(page);
    await action();
    await expect.poll(() => windowOf(page)).not.toEqual(old);
    const now = windowOf(page);
    const share = (ns: bigint) => Number(ns) / Number(old.end - old.start);
    return { moved: share(now.start - old.start), scaled: share(now.end - now.start) };
  };
  const holding = (key: string, action: () => Promise<void>) => async () => {
    await page.keyboard.down(key);
    await action();
    await page.keyboard.up(key);
  };
  const tap = (code: string) => () =>
    page.evaluate((code) => {
      for (const type of ["keydown", "keyup"]) dispatchEvent(new KeyboardEvent(type, { code }));
    }, code);

  await page.mouse.move(x, y);
  for (const zoomIn of [holding("Control", () => page.mouse.wheel(0, -600)), tap("KeyW")]) {
    const { moved, scaled } = await changeBy(zoomIn);
    expect(scaled).toBeLessThan(0.9);
    expect(moved + scaled / 4, "the time under the pointer stays").toBeCloseTo(1 / 4, 2);
  }
  expect((await changeBy(tap("KeyD"))).moved).toBeGreaterThan(0);
  expect((await changeBy(tap("KeyA"))).moved).toBeLessThan(0);
  const { width } = (await canvasOf(page).boundingBox())!;
  const dragged = await changeBy(holding("Shift", () => drag(page, [x, y], [x - 100, y])));
  expect(dragged).toEqual({ moved: expect.closeTo(100 / width, 3), scaled: 1 });
  expect((await changeBy(tap("KeyS"))).scaled).toBeGreaterThan(1);
  await page.keyboard.press("0");
  await expect.poll(() => inUrl(page, "window")).toBeNull();
});

test("a link keeps the pins, the filter, closed groups and the selection", async ({
  page,
  open,
}) => {
  const trace = application();
  await open(trace, fragmentOf(WHOLE));
  const [main, run, rerun] = await Promise.all(
    ["main", "run", "rerun"].map((n) => trackOf(trace, n)),
  );
  await labelOf(page, rerun).hover();
  await labelOf(page, rerun).getByRole("button", { name: "Pin" }).click();
  await page.getByRole("button", { name: "Process 1" }).click();
  await expect(labelOf(page, main)).toBeHidden();
  await page.getByLabel("Filter tracks").fill("process 1 thread 2");
  await page.mouse.click(...(await pointOf(page, WHOLE, at(750_000), run)));
  await expect.poll(() => inUrl(page, "slice")).not.toBeNull();

  await page.reload();
  await expect(detailsOf(page).getByRole("heading", { level: 2 })).toHaveText("run");
  await expect(page.locator(".timeline-label.pinned")).toHaveAttribute("data-key", rerun);
  await expect(page.locator(".timeline-track")).toHaveText([/Thread\s*2/, /Thread\s*3/]);
  await page.getByLabel("Filter tracks").fill("");
  await expect(page.getByRole("button", { name: "Process 1", expanded: false })).toBeVisible();
});

test("search steps through its hits in order, and opens their groups", async ({ page, open }) => {
  const trace = application();
  await open(trace, "view=timeline");
  await page.getByRole("button", { name: "Collapse all" }).click();
  await page.keyboard.press("/");
  await page.keyboard.type("RUN");
  const hits = await sql(trace, "SELECT name FROM slice WHERE name LIKE '%run%' ORDER BY ts");
  const steps = { Enter: [0, 1, 2, 0], "Shift+Enter": [2, 1] };
  for (const [key, places] of Object.entries(steps)) {
    for (const place of places) {
      await page.keyboard.press(key);
      await expect(page.locator("output")).toHaveText(`${place + 1} of ${hits.length}`);
      await expect(detailsOf(page).getByRole("heading", { level: 2 })).toHaveText(hits[place].name);
    }
  }
  await expect(labelOf(page, await trackOf(trace, "run"))).toBeVisible();
  await page.getByLabel("Search slices").fill("%_");
  await expect(page.locator("output")).toHaveText("1 match");
});

test.describe("on a dense screen, in the dark", () => {
  test.use({ deviceScaleFactor: 2, colorScheme: "dark" });

  test("a short slice and a spike stay visible, in little data", async ({ page, open }) => {
    const crowd = Array.from({ length: 40_000 }, (_, i) => i * 25);
    const trace = traceOf([
      ...crowd.map((ts) => ({ ts, dur: 20, name: "busy" })),
      ...crowd.map((ts) => ({
        ts,
        ph: "C",
        name: "c",
        args: { v: ts === 700_000 ? 900 : ts % 2 },
      })),
      { ts: 300_000, dur: 1, tid: 2, name: "blip" },
    ]);
    await open(trace, fragmentOf(WHOLE));
    const blip = await trackOf(trace, "blip");
    const [{ id }] = await sql(trace, "SELECT id FROM counter_track");
    for (const [key, ts] of [
      [blip, 300_000],
      [`t${id}`, 700_000],
    ] as const) {
      expect(await colorNear(page, await pointOf(page, WHOLE, at(ts), key), 3)).not.toBeNull();
      expect(await colorNear(page, await pointOf(page, WHOLE, at(500_000), key), 150)).toBeNull();
    }
    const bytes = await page.evaluate(() =>
      (performance.getEntriesByType("resource") as PerformanceResourceTiming[]).reduce(
        (total, entry) => total + entry.decodedBodySize,
        0,
      ),
    );
    expect(bytes).toBeLessThan(100_000);
    const canvas = canvasOf(page).locator("canvas").first();
    expect(await canvas.evaluate((c: HTMLCanvasElement) => c.width / c.clientWidth)).toBe(2);

    await page.mouse.click(...(await pointOf(page, WHOLE, at(300_000), blip)));
    await expect(fieldOf(page, "Duration")).toHaveText("1 ns");
  });
});

test("leaving the timeline cancels its request", async ({ page, open }) => {
  await open(application(), fragmentOf(WHOLE));
  await painted(page);
  const held: Request[] = [];
  await page.route("**/rpc", (route) => {
    if (!route.request().postData()?.includes("_timeline_")) return route.continue();
    held.push(route.request()); // It is never answered.
  });
  await page.getByRole("button", { name: "Zoom in" }).click();
  await expect(canvasOf(page)).toHaveAttribute("aria-busy", "true");
  await expect.poll(() => held.some((request) => !request.failure())).toBe(true);
  await tab(page, "Overview").click();
  await expect.poll(() => held.every((request) => request.failure())).toBe(true);
});

test("scheduling, states and the totals of an area agree with SQL", async ({ page, open }) => {
  const trace = corpus("perfetto/api32_startup_warm.perfetto-trace");
  const [run] = await sql(
    trace,
    `SELECT s.id, ts, dur, cpu, utid, t.name || ' ' || tid AS thread FROM sched s
     JOIN thread t USING (utid) WHERE t.name = 'RenderThread' ORDER BY dur DESC LIMIT 1`,
  );
  const [ts, dur] = [BigInt(run.ts), BigInt(run.dur)];
  const shown = { start: ts - 5n * dur, end: ts + 5n * dur };
  await open(trace, fragmentOf(shown));

  const totalsIn = (table: string, name: string, condition: string) => {
    const [start, end] = inUrl(page, "area")!.split(",")[0].split("~");
    return sql(
      trace,
      `SELECT ${name} AS name, sum(min(e, ${end}) - max(ts, ${start})) AS total
       FROM (SELECT *, iif(dur < 0, trace_end(), ts + dur) AS e FROM ${table})
       WHERE ${condition} AND e > ${start} AND ts < ${end} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 4`,
    );
  };
  const from = await pointOf(page, shown, ts - 3n * dur, "cpu2");
  await drag(page, from, await pointOf(page, shown, ts + 3n * dur, "cpu5"));
  await expect.poll(() => inUrl(page, "area")).toMatch(/,cpu2,cpu3,cpu4,cpu5$/);
  const running = ["sched JOIN thread USING (utid)", "cpu BETWEEN 2 AND 5 AND NOT is_idle"];
  expect((await totalsOf(page, "CPU by thread", 3)).slice(0, 4)).toEqual(
    await totalsIn(running[0], "name || ' ' || tid", running[1]),
  );
  expect(await totalsOf(page, "By CPU", 2)).toEqual(
    await totalsIn(running[0], "'CPU ' || cpu", running[1]),
  );
  const ruler = (await canvasOf(page).boundingBox())!.y + 10;
  await drag(page, [from[0], ruler], [from[0] + 300, ruler]);
  await expect.poll(() => inUrl(page, "area")).not.toContain("cpu");
  expect((await totalsOf(page, "Slices by name", 2)).slice(0, 4)).toEqual(
    await totalsIn("slice", "name", "1"),
  );
  for (const title of ["Slices by thread", "CPU by process", "Thread states", "Counters"])
    expect((await totalsOf(page, title, 3)).length).toBeGreaterThan(0);

  await page.mouse.click(...(await pointOf(page, shown, ts + dur / 2n, `cpu${run.cpu}`)));
  await expect(fieldOf(page, "In SQL")).toHaveText(`id ${run.id}, ts ${ts}`);
  await fieldOf(page, "Thread").getByRole("button", { name: run.thread }).click();
  await expect(detailsOf(page).getByRole("heading", { level: 2 })).toHaveText("Running");
  await expect(fieldOf(page, "Duration")).toContainText(`${withCommas(dur)} ns`);

  const [sleep] = await sql(
    trace,
    `SELECT id, ts, dur FROM thread_state WHERE utid = ${run.utid} AND state = 'S'
     AND ts BETWEEN ${shown.start} AND ${shown.end - dur} AND dur > ${dur / 2n} LIMIT 1`,
  );
  const asleep = BigInt(sleep.ts) + dur / 4n;
  await page.mouse.click(...(await pointOf(page, shown, asleep, `state${run.utid}`)));
  await expect(fieldOf(page, "In SQL")).toHaveText(`id ${sleep.id}, ts ${sleep.ts}`);
});

test("a janky frame is red, and says why", async ({ page, open }) => {
  const trace = corpus("perfetto/android_frame_timeline.perfetto-trace");
  const [frame] = await sql(
    trace,
    `SELECT f.ts, f.dur, jank_type, count(*) - 1 AS lane, min(lane.id) AS first
     FROM (SELECT * FROM actual_frame_timeline_slice WHERE jank_tag = 'Self Jank' LIMIT 1) f
     JOIN track own ON own.id = f.track_id
     JOIN track lane ON lane.track_group_id = own.track_group_id AND lane.id <= own.id`,
  );
  const [ts, dur] = [BigInt(frame.ts), BigInt(frame.dur)];
  const shown = { start: ts - 2n * dur, end: ts + 3n * dur };
  await open(trace, `${fragmentOf(shown)}&pins=t${frame.first}`);
  const [x, y] = await pointOf(page, shown, ts + dur / 2n, `t${frame.first}`, frame.lane);
  const { red, green } = (await colorNear(page, [x, y - 7]))!;
  expect(red).toBeGreaterThan(2 * green);
  await page.mouse.click(x, y);
  await expect(fieldOf(page, "Jank")).toHaveText(frame.jank_type);
});

test("a sample shows its stack, and a counter its value", async ({ page, open }) => {
  const trace = corpus("simpleperf/perf_display_bitmaps.data");
  const [sample] = await sql(
    trace,
    `SELECT s.id, s.ts, utid, depth, f.name, k.track_id, k.value FROM profile_sample s
     JOIN stack_profile_callsite c ON c.id = callsite_id JOIN stack_profile_frame f ON f.id = frame_id
     JOIN counter k ON k.ts = s.ts WHERE s.id > 100 AND f.name != '' ORDER BY depth DESC LIMIT 1`,
  );
  const ts = BigInt(sample.ts);
  const shown = { start: ts - 100_000n, end: ts + 100_000n };
  await open(trace, `${fragmentOf(shown)}&pins=t${sample.track_id}`);
  await page.mouse.click(...(await pointOf(page, shown, ts, `samples${sample.utid}`)));
  await expect(fieldOf(page, "In SQL")).toHaveText(`id ${sample.id}, ts ${ts}`);
  await expect(detailsOf(page).locator(".mono")).toHaveCount(sample.depth + 1);
  await expect(detailsOf(page).locator(".mono").first()).toContainText(sample.name);
  await page.mouse.click(...(await pointOf(page, shown, ts + 5000n, `t${sample.track_id}`)));
  await expect(fieldOf(page, "Value")).toHaveText(withCommas(sample.value));
});
