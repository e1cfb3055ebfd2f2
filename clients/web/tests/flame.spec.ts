import { labelsOf } from "../src/flame/names";
import { profile } from "./captures";
import { corpus, EXAMPLE, expect, sql, test } from "./harness";
import { cellsOf, downloadBy, expectAbout, expectCells, grid, shownTab, tab } from "./page";

const LEVEL_HEIGHT = 19;

const total = (page) => page.getByLabel("Total", { exact: true });

/** The point at `share` of the width, on a level of the graph. */
async function pointAt(page, depth: number, share: number): Promise<[number, number]> {
  await expect(page.locator(".flame")).toHaveAttribute("aria-busy", "false");
  const box = await page.getByRole("img", { name: "Flame graph" }).boundingBox();
  return [box.x + share * box.width, box.y + (depth + 0.5) * LEVEL_HEIGHT];
}

async function expectFrame(page, depth: number, share: number, name: string) {
  await page.mouse.move(...(await pointAt(page, depth, share)));
  await expect(page.getByRole("tooltip").getByRole("heading")).toHaveText(name);
}

test("frames are as wide as their weight, in both directions and zoomed", async ({
  page,
  open,
}) => {
  await open(profile());
  await expect(shownTab(page)).toHaveText("Flame graph");
  await expect(total(page)).toHaveText("100,000 cycles in 100 samples");
  await expectFrame(page, 2, 0.59, "parse");
  await expect(page.getByRole("tooltip")).toContainText(
    "Total60,00060.0%Self20,00020.0%60 samples",
  );
  await expectFrame(page, 2, 0.61, "render");
  await expectFrame(page, 2, 0.86, "fetch");

  await page.mouse.click(...(await pointAt(page, 2, 0.3)));
  await expect(page.getByText("Zoomed to").locator("..")).toContainText("60,000 (60.0%)");
  await expect(page).toHaveURL(/zoom=\d+,\d+&/);
  await page.reload();
  await expectFrame(page, 3, 0.66, "read");
  await page.mouse.move(...(await pointAt(page, 3, 0.68)));
  await expect(page.getByRole("tooltip")).toHaveCount(0);
  await page.keyboard.press("Escape");
  await expectFrame(page, 2, 0.9, "fetch");

  await page.getByRole("button", { name: "Bottom-up" }).click();
  await expectFrame(page, 1, 0.54, "read");
  await expectFrame(page, 2, 0.5, "fetch");
});

test("the table sorts, searches, and shows callers and callees", async ({ page, open }) => {
  await open(profile());
  const functions = grid(page, "Functions");
  const names = (rows) => rows.map((row) => row[2]);
  await expectCells(functions, (rows) => rows[0]).toEqual([
    "55,000 55.0%",
    "55,000 55.0%",
    "read",
    "app",
  ]);
  await functions.getByRole("button", { name: "Total" }).click();
  await expectCells(functions, names).toEqual([
    "main",
    "parse",
    "read",
    "operator()",
    "render",
    "fetch",
  ]);

  await functions.getByText("read").click();
  await expectCells(grid(page, "Callers")).toEqual([
    ["parse", "40,000 40.0%"],
    ["fetch", "15,000 15.0%"],
  ]);
  await grid(page, "Callers").getByText("fetch").click();
  await expectCells(grid(page, "Callees")).toEqual([["read", "15,000 15.0%"]]);

  const search = page.getByLabel("Search functions");
  await search.fill("OPERATOR(");
  await expect(page.getByLabel("Matched")).toContainText("25,000 (25.0%)");
  await expectCells(functions, names).toEqual(["operator()"]);
  await page.getByRole("button", { name: "Regular expression" }).click();
  await expect(search).toHaveAttribute("aria-invalid", "true");
  await search.fill("^(parse|read)$");
  await expect(page.getByLabel("Matched")).toContainText("75,000 (75.0%)");
});

test("filters choose the samples, and pprof has the same", async ({ page, open }) => {
  await open(profile(), "area=100030000000~100069500000");
  await expect(total(page)).toContainText("in 40 samples");
  await page.getByTitle("The timeline's selection").click();
  await page.getByLabel("Thread").selectOption({ label: "worker 11" });
  await expect(total(page)).toContainText("in 25 samples");
  await page.getByLabel("Process").selectOption({ label: "server 10" });
  await expect(total(page)).toContainText("in 85 samples");

  const { path } = await downloadBy(page, "Download pprof");
  const query =
    "SELECT name, self_weight AS self FROM call_tree_functions('profile_sample') LIMIT 3";
  expect(await sql(path, query)).toEqual([
    { name: "read", self: 40_000 },
    { name: "operator()", self: 25_000 },
    { name: "parse", self: 20_000 },
  ]);

  await page.getByLabel("Event").selectOption("faults");
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await expect(total(page)).toHaveText("5,000 faults in 5 samples");
});

test("two inputs, or two selections, are compared", async ({ page, open }) => {
  await open([profile("before.txt"), profile("after.txt", 100)]);
  await page.getByRole("button", { name: "Compare" }).click();
  await expect(page.getByLabel("Change")).toHaveText("+100,000 from 100,000");
  const change = (rows) => [rows[0]?.[1], rows[0]?.[4]];
  await expectCells(grid(page, "Functions"), change).toEqual(["+100,000", "read"]);
  await page.getByLabel("Compare shares").check();
  await expectCells(grid(page, "Functions"), change).toEqual(["+45,000", "read"]);
  await page.getByRole("button", { name: "Swap" }).click();
  await expect(page.getByLabel("Change")).toHaveText("-100,000 from 200,000");

  await open(profile());
  await page.getByLabel("Thread").selectOption({ label: "worker 11" });
  await page.getByRole("button", { name: "Compare" }).click();
  await page.getByLabel("Thread").selectOption({ label: "client 20" });
  await expect(page).toHaveURL(/thread=3&baseline=/);
  await page.reload();
  await expect(page.getByLabel("Comparison")).toContainText("worker 11");
  await expectFrame(page, 2, 0.9, "render"); // It has vanished, yet is there to be seen.
  await expect(page.getByRole("tooltip")).toContainText("was 25,000-25,000");
});

test("slices make a flame graph, clipped to the selected time", async ({ page, open }) => {
  const [start, end] = [1_000_000_000, 3_000_000_000];
  await open(EXAMPLE, `view=flame&area=${start}~${end}`);
  const [{ compile }] = await sql(
    EXAMPLE,
    `SELECT sum(max(0, min(ts + dur, ${end}) - max(ts, ${start}))) AS compile
     FROM slice WHERE name = 'compile'`,
  );
  await expectCells(grid(page, "Functions"), (rows) => rows[0]?.[2]).toBe("compile");
  expectAbout((await cellsOf(grid(page, "Functions")))[0][0], compile);
  const { path } = await downloadBy(page, "Download pprof");
  expect(
    await sql(path, "SELECT name, self_weight FROM call_tree_functions('profile_sample') LIMIT 1"),
  ).toEqual([{ name: "compile", self_weight: compile }]);
});

test("an area of the timeline chooses tracks as well as time", async ({ page, open }) => {
  await open(EXAMPLE);
  const { y, height } = await page.getByText("job 2").first().boundingBox();
  await page.mouse.move(600, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(900, y + height / 2 + 2, { steps: 2 });
  await page.mouse.up();
  await tab(page, "Flame graph").click();
  await expect(page).toHaveURL(/view=flame/);
  const [, start, end] = /area=(\d+)~(\d+)/.exec(page.url());
  const [{ count }] = await sql(
    EXAMPLE,
    `INCLUDE PERFETTO MODULE slices.with_context;
     SELECT count(*) AS count FROM thread_slice
     WHERE thread_name = 'job 2' AND ts < ${end} AND ts + dur > ${start}`,
  );
  await expect(total(page)).toContainText(`in ${count} slices`);
});

test("a narrow frame keeps the telling part of its name", () => {
  expect(labelsOf("a::B<c::D>::draw(void (*)(e::F), int) const [clone .llvm.1]").slice(1)).toEqual([
    "a::B::draw",
    "B::draw",
    "draw",
  ]);
  expect(labelsOf("net/http.(*conn).serve").slice(2)).toEqual(["conn.serve", "serve"]);
  expect(labelsOf("core::ptr::write::haabbb39ab969e5ac").at(-1)).toBe("write");
  expect(labelsOf("[libc.so.6]")).toEqual(["[libc.so.6]"]);
});

test("missing names are explained", async ({ page, open }) => {
  await open(corpus("perf-data/callgraph-3.8.perf.data"));
  await page.getByRole("button", { name: "Why are names missing?" }).click();
  await expectCells(page.getByLabel("Code without names"), (rows) => rows[0]).toEqual([
    "/opt/google/chrome/chrome",
    "8bf837e84a2a91d49e5cb32bc8a3d04df14c4e47",
    "950 frames",
  ]);
});

test("a real profile agrees with SQL, down to the source line", async ({ page, open }) => {
  const path = corpus("pprof/go_heap.pb.gz");
  await open(path, "event=alloc_objects&direction=bottom_up");
  const [top] = await sql(
    path,
    `SELECT * FROM call_tree('profile_sample WHERE event = ''alloc_objects''', 'bottom_up')
     WHERE depth = 1 LIMIT 1`,
  );
  await expectFrame(page, 1, 0.005, top.name);
  await expect(page.getByRole("tooltip")).toContainText(`${top.source_file}:${top.line_number}`);
  const functions = grid(page, "Functions");
  await expectCells(functions, (rows) => rows[0]?.[2]).toBe(top.name);
  expectAbout((await cellsOf(functions))[0][0], top.total_weight);
  await functions.evaluate((element) => element.scrollTo(0, 1e6));
  await expect(functions).not.toHaveAttribute("aria-rowcount", "301");
});
