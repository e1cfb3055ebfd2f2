import type { Page } from "@playwright/test";

import { corpus, expect, fixture, sql, test } from "./harness";
import {
  colorNear,
  detailsOf,
  drag,
  fieldOf,
  inUrl,
  pointOf,
  windowOf,
  withCommas,
} from "./tracks";

const messagesOf = (page: Page) => page.locator("[role=gridcell].logs-message");

test("filters and the timeline's window choose the entries that SQL does", async ({
  page,
  open,
}) => {
  const logs = ["dmesg.iso.log", "cloud-init.log", "waagent.log"].map((n) => corpus(`logs/${n}`));
  await open(logs, "view=logs");
  const expectEntries = async (condition: string) => {
    const rows = await sql(logs, `SELECT msg FROM log WHERE ${condition} ORDER BY ts, id`);
    expect(rows.length).toBeGreaterThan(1);
    await expect(page.locator("output")).toHaveText(
      new RegExp(`^${withCommas(rows.length)} entries`),
    );
    for (const i of [0, 1])
      await expect(messagesOf(page).nth(i)).toContainText(rows[i].msg.slice(0, 40));
  };
  await expectEntries("1");
  await page.getByLabel("Source").selectOption("waagent");
  await expectEntries("source = 'waagent'");
  await page.getByLabel("Level").selectOption("info");
  let condition = "source = 'waagent' AND level NOT IN ('verbose', 'debug')";
  await expectEntries(condition);
  await page.getByLabel("Filter by text").fill("AGENT");
  condition += " AND instr(lower(msg || ' ' || ifnull(tag, '')), 'agent')";
  await expectEntries(condition);

  const { x, y, width } = (await page.getByRole("img", { name: "The whole trace" }).boundingBox())!;
  await drag(page, [x + width * 0.2, y + 20], [x + width * 0.6, y + 20]);
  await expect.poll(() => Number(windowOf(page).end - windowOf(page).start)).toBeGreaterThan(3e10);
  const { start, end } = windowOf(page);
  await expectEntries(`${condition} AND ts BETWEEN ${start} AND ${end}`);
  await page.getByLabel("Filter by text").fill("no such words");
  await expect(page.getByRole("heading", { name: "No entry passes the filters" })).toBeVisible();
});

test("a long log is drawn a screen at a time, in step with the timeline", async ({
  page,
  open,
}) => {
  const COUNT = 300_000;
  const ERROR = 123_456;
  const lines = Array.from({ length: COUNT }, (_, i) => {
    const time = new Date(i).toISOString().slice(11, 23);
    return `01-02 ${time}   10   11 ${i === ERROR ? "E" : "I"} Tag: <i>line</i> ${i}\n`;
  });
  const log = fixture("logcat.txt", lines.join(""));
  await open(log, "view=logs");
  await expect(messagesOf(page).first()).toHaveText("<i>line</i> 0");
  await page.locator(".logs-list").evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(messagesOf(page).last()).toHaveText(`<i>line</i> ${COUNT - 1}`);
  expect(await messagesOf(page).count()).toBeLessThan(60);
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowDown");
  await expect(page.getByRole("row", { selected: true })).toContainText(/line<\/i> 1$/);
  await page.getByRole("button", { name: "Show in timeline" }).click();
  await expect(fieldOf(page, "Message")).toHaveText("<i>line</i> 1");

  // The one error shows among all the others, and leads back to its line.
  const [bounds] = await sql(log, "SELECT '' || trace_start() AS start, trace_dur() AS dur");
  const [start, room] = [BigInt(bounds.start), BigInt(bounds.dur) / 200n];
  const whole = { start: start - room, end: start + BigInt(bounds.dur) + room };
  const [x, y] = await pointOf(page, whole, start + BigInt(ERROR * 1e6), "log-logcat");
  const { red, blue } = (await colorNear(page, [x, y - 6], 2))!;
  expect(red).toBeGreaterThan(2 * blue);
  await page.mouse.click(x, y - 6);
  await expect(fieldOf(page, "Level")).toHaveText("error");
  await detailsOf(page).getByRole("button", { name: "Show in logs" }).click();
  await expect(page.getByRole("row", { selected: true })).toContainText(`line</i> ${ERROR}`);
  expect(inUrl(page, "event")).toBe(`log:${ERROR}`);
});
