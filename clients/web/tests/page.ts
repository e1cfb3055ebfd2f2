// What the tests of several views do with the page.
import { readFileSync } from "node:fs";

import type { Locator, Page } from "@playwright/test";

import { expect } from "./harness";

export const tab = (page: Page, name: string) =>
  page.getByRole("navigation").getByRole("button", { name, exact: true });

export const shownTab = (page: Page) => page.locator("nav [aria-current=page]");

export const grid = (page: Page, name: string) => page.getByRole("grid", { name });

/** The text of the cells that are drawn, row by row. */
export const cellsOf = (table: Locator) =>
  table
    .locator("[role=rowgroup] > [role=row], tr:has(td)")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));

export const expectCells = (table: Locator, pick = (rows: string[][]): unknown => rows) =>
  expect.poll(async () => pick(await cellsOf(table)));

/** Typing over a selection would have Chromium try to copy its style, and log a refusal. */
export async function typeSql(page: Page, sql: string): Promise<void> {
  await page.getByRole("textbox", { name: "SQL" }).press("Control+a");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(sql);
}

export async function runSql(page: Page, sql: string): Promise<void> {
  await typeSql(page, sql);
  await page.keyboard.press("Control+Enter");
}

export async function downloadBy(page: Page, button: string) {
  const started = page.waitForEvent("download");
  await page.getByRole("button", { name: button }).click();
  const path = await (await started).path();
  return { path, text: readFileSync(path, "utf8") };
}

/** One of the daemon's own figures. */
export async function metric(url: string, name: string): Promise<number> {
  const text = await (await fetch(`${url}metrics`)).text();
  return Number(new RegExp(`^${name} (\\S+)`, "m").exec(text)?.[1]);
}

/** The number in text such as "1.25 ms" or "3,000", in nanoseconds if it is a time. */
export function amountOf(text: string): number {
  const [, digits, unit] = /([-+]?[\d,.]+) ?(ns|µs|ms|s|M|G)?/.exec(text) ?? [];
  const scale = { µs: 1e3, ms: 1e6, s: 1e9, M: 1e6, G: 1e9 }[unit] ?? 1;
  return Number(digits.replaceAll(",", "")) * scale;
}

/** The page shows three digits. */
export const expectAbout = (text: string, value: number) =>
  expect(Math.abs(amountOf(text) / value - 1), `${text} for ${value}`).toBeLessThan(0.006);
