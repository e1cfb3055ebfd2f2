import { EXAMPLE, expect, sql, test } from "./harness";

test("the page reads the trace", async ({ page, open }) => {
  await open(EXAMPLE, "view=logs");
  const [{ dur }] = await sql(EXAMPLE, "SELECT trace_dur() AS dur");
  await expect(page.locator("main")).toContainText(`${dur} ns`);
  await page.getByRole("button", { name: "Timeline" }).click();
  await expect(page).toHaveURL(/#view=timeline$/);
});
