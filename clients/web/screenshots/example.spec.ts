// Takes the pictures in docs/images, of the example and of a profile of loading many copies of it.
// It needs perf and pngquant.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { BINARY, expect, fixture, REPOSITORY, sql, test } from "../tests/harness";

const EXAMPLE = "docs/example-trace.json";

test.beforeAll(() => process.chdir(REPOSITORY)); // So that the page shows a short path.

async function save(page, name: string) {
  await expect(page.locator("[aria-busy=true], .loading")).toHaveCount(0);
  await page.waitForLoadState("networkidle");
  const input = await page.screenshot();
  execFileSync("pngquant", ["--nofs", "--force", "--output", `docs/images/${name}.png`, "-"], {
    input,
  });
}

test("timeline", async ({ page, open }) => {
  const [slice] = await sql(EXAMPLE, "SELECT id, ts, name FROM slice ORDER BY dur DESC LIMIT 1");
  await page.setViewportSize({ width: 1200, height: 540 });
  await open(EXAMPLE, `slice=${slice.id}&window=${slice.ts - 7e8}~${slice.ts + 9e8}`);
  await expect(page.getByText(slice.name).first()).toBeVisible();
  await save(page, "timeline");
});

test("flame graph", async ({ page, open }) => {
  const example = JSON.parse(readFileSync(EXAMPLE, "utf8"));
  const events = Array.from({ length: 1500 }, (_, pid) =>
    (example.traceEvents ?? example).map((event) => ({ ...event, pid })),
  );
  const load = [BINARY, fixture("large.json", events.flat()), "--threads", "1", "-Q", "SELECT 1"];
  const record = ["record", "-e", "cpu-clock:u", "-F", "4000", "--call-graph", "dwarf,16384"];
  execFileSync("perf", [...record, "-o", "build/perf.data", "--", ...load]);

  await page.emulateMedia({ colorScheme: "dark" });
  await open("build/perf.data");
  await page.getByRole("grid", { name: "Functions" }).getByRole("row").nth(2).click();
  await expect(page.getByRole("grid", { name: "Callers" })).toBeVisible();
  await save(page, "flame-graph");
});
