// Takes the pictures in docs/images, of the example. `pngquant` makes them small.
import { execFileSync } from "node:child_process";

import { expect, REPOSITORY, sql, test } from "../tests/harness";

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
  const [{ id, name }] = await sql(EXAMPLE, "SELECT id, name FROM slice ORDER BY dur DESC LIMIT 1");
  await open(EXAMPLE, `slice=${id}`);
  await expect(page.getByText(name).first()).toBeVisible();
  await save(page, "timeline");
});

test("flame graph", async ({ page, open }) => {
  await page.setViewportSize({ width: 1200, height: 480 });
  await page.emulateMedia({ colorScheme: "dark" });
  await open(EXAMPLE, "view=flame");
  await page.getByRole("grid", { name: "Functions" }).getByText("compile").click();
  await expect(page.getByRole("grid", { name: "Callers" })).toBeVisible();
  const divider = await page.getByRole("separator").boundingBox();
  await page.mouse.move(600, divider.y + 3);
  await page.mouse.down();
  await page.mouse.move(600, 250);
  await page.mouse.up();
  await page.getByRole("img", { name: "Flame graph" }).hover({ position: { x: 80, y: 28 } });
  await save(page, "flame-graph");
});
