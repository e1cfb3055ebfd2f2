import { profile, traceOfNames } from "./captures";
import { corpus, EXAMPLE, expect, sql, test } from "./harness";
import {
  cellsOf,
  downloadBy,
  expectCells,
  grid,
  metric,
  runSql,
  shownTab,
  tab,
  typeSql,
} from "./page";

const counting = (limit = -1) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${limit})`;

const outcome = (page) => page.getByLabel("Outcome");
const running = (url: string) => expect.poll(() => metric(url, "tracespool_running_requests"));

test("every kind of value is exact", async ({ page, open }) => {
  await open(EXAMPLE, "view=sql");
  const integers = [
    0n,
    127n,
    128n,
    -1n,
    2n ** 49n - 1n,
    2n ** 49n,
    2n ** 53n + 1n,
    2n ** 63n - 1n,
    -(2n ** 63n),
  ];
  await runSql(page, `SELECT ${integers.join()}, 2.0, 1e-9, NULL, x'00ff', '', 'é😀'`);
  await expectCells(grid(page, "Result")).toEqual([
    ["1", ...integers.map(String), "2.0", "1e-9", "NULL", "x'00ff'", "", "é😀"],
  ]);
  await runSql(
    page,
    "SELECT length(hex(zeroblob(400000))) AS size, hex(zeroblob(400000)), zeroblob(99)",
  );
  await expectCells(grid(page, "Result"), ([row]) => [row?.[1], row?.[3]]).toEqual([
    "800000",
    "99 bytes",
  ]);
});

const CAPTURES = {
  "the example": () => EXAMPLE,
  "a profile": () => profile(),
  "an Android trace": () => corpus("perfetto/test_trace.perfetto-trace"),
  "a log": () => corpus("logs/logcat.log"),
};
for (const [name, pathOf] of Object.entries(CAPTURES))
  test(`the examples for ${name} give the command line's rows`, async ({ page, open }) => {
    const path = pathOf();
    await open(path, "view=sql");
    const examples = page.getByLabel("Examples").getByRole("button");
    await expect(examples.nth(1)).toBeVisible();
    for (const example of await examples.all()) {
      await example.click();
      const [first] = await sql(path, await example.getAttribute("title"));
      const shown = (rows) => rows[0]?.slice(1).map((cell) => cell.replace(/\.0$/, ""));
      await expectCells(grid(page, "Result"), shown).toEqual(
        Object.values(first).map((value) => String(value ?? "NULL")),
      );
    }
  });

test("rows come as they are scrolled to, even after the daemon has dropped the query", async ({
  page,
  open,
}) => {
  const daemon = await open(["--client-timeout", "2", EXAMPLE], "view=sql");
  await runSql(page, `${counting()} SELECT i, hex(randomblob(5000)) FROM n`);
  await expect(outcome(page)).toContainText("rows so far");
  // The browser does not read on by itself, so the daemon sees a stalled reader.
  await running(daemon.url).toBe(0);
  expect(await metric(daemon.url, "tracespool_sent_bytes_total")).toBeLessThan(30e6);

  const result = grid(page, "Result");
  await expect(async () => {
    await result.evaluate((element) => element.scrollTo(0, 1e7));
    const [number, i] = (await cellsOf(result)).at(-1);
    expect(Number(i)).toBeGreaterThan(4000);
    expect(number.replace(",", "")).toBe(i);
  }).toPass({ intervals: [50] });
  expect((await cellsOf(result)).length).toBeLessThan(60);
});

test("a query stops on the daemon when it is cancelled or left", async ({ page, open }) => {
  const { url } = await open(EXAMPLE, "view=sql");
  await runSql(page, "CREATE TABLE kept AS SELECT 42 AS answer");
  await expect(outcome(page)).toContainText("Done");
  for (const stop of [page.getByRole("button", { name: "Cancel" }), tab(page, "Open")]) {
    await runSql(page, `${counting()} SELECT count(*) FROM n`);
    await expect(outcome(page)).toContainText("Running");
    await running(url).toBeGreaterThan(0);
    await stop.click();
    await running(url).toBe(0);
    await tab(page, "SQL").click();
    await expect(outcome(page)).toHaveText("Cancelled");
  }
  await runSql(page, "SELECT * FROM kept");
  await expectCells(grid(page, "Result")).toEqual([["1", "42"]]);
});

test("an error is marked where it is, also in a selection", async ({ page, open }) => {
  await open(EXAMPLE, "view=sql");
  await runSql(page, "SELECT oops;\nSELECT '😀é', nmae FROM slice");
  const mark = page.locator(".cm-lintRange-error");
  await expect(mark).toHaveText("oops");
  await page.keyboard.press("Shift+Home");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("alert")).toContainText("no such column: nmae");
  await expect(mark).toHaveText("nmae");
  await runSql(page, "SELECT 1");
  await expect(mark).toHaveCount(0);
});

test("names are completed from the schema, the user's own too", async ({ page, open }) => {
  await open(EXAMPLE, "view=sql");
  await runSql(page, "CREATE PERFETTO TABLE zebras AS SELECT 1 AS stripes");
  await expect(outcome(page)).toContainText("Done");
  const completions = {
    "SELECT * FROM zeb": "zebras",
    "SELECT * FROM zebras WHERE strip": "stripes",
    "SELECT * FROM slice s WHERE s.track_": "track_id",
    "INCLUDE PERFETTO MODULE slices.with": "slices.with_context",
  };
  for (const [typed, name] of Object.entries(completions))
    await expect(async () => {
      await typeSql(page, typed);
      await page.keyboard.press("Control+Space");
      await expect(page.locator(".cm-completionLabel").first()).toHaveText(name, { timeout: 2000 });
    }).toPass();
});

test("CSV has every row, and its text stays text in a spreadsheet", async ({ page, open }) => {
  await open(traceOfNames(["=1+1", "+a", "-a", "@a", " =a", 'a,"b"\nc']), "view=sql");
  await runSql(
    page,
    `SELECT name AS "=name", -9007199254740993 AS n, NULL AS none FROM slice WHERE depth`,
  );
  const names = [`'=1+1`, "'+a", "'-a", "'@a", "' =a", 'a,""b""\nc'];
  expect((await downloadBy(page, "Download CSV")).text).toBe(
    `\uFEFF"'=name","n","none"\r\n${names.map((name) => `"${name}",-9007199254740993,\r\n`).join("")}`,
  );
  await runSql(page, `${counting(100_000)} SELECT i FROM n`);
  await expect(outcome(page)).toContainText("rows so far");
  const lines = (await downloadBy(page, "Download CSV")).text.trim().split("\r\n");
  expect([lines.length, lines.at(-1)]).toEqual([100_001, "100000"]);
});

test("a row leads to the timeline, and the result and history remain", async ({ page, open }) => {
  const query = "SELECT id, ts FROM slice ORDER BY dur DESC LIMIT 1";
  const [{ id, ts }] = await sql(EXAMPLE, query);
  await open(EXAMPLE, `view=sql&sql=${encodeURIComponent(query)}`);
  await expect(page.getByText("Ask the trace a question")).toBeVisible(); // A link runs nothing.
  await page.getByRole("button", { name: "Run" }).click();
  for (const [key, value] of Object.entries({ slice: id, area: ts })) {
    await grid(page, "Result")
      .getByRole("button", { name: `${value}`, exact: true })
      .click();
    await expect(shownTab(page)).toHaveText("Timeline");
    await expect(page).toHaveURL(new RegExp(`${key}=${value}\\b`));
    await page.goBack();
  }
  await runSql(page, "SELECT 2");
  await page.reload();
  await page.getByLabel("History").getByRole("button", { name: query }).click();
  await expect(page.getByRole("textbox", { name: "SQL" })).toHaveText(query);
});
