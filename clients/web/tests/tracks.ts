// Finds places on the timeline's canvas, as a user would by eye.
import type { Page } from "@playwright/test";

import { expect } from "./harness";

export interface Window {
  start: bigint;
  end: bigint;
}

export const fragmentOf = ({ start, end }: Window) => `view=timeline&window=${start}~${end}`;

export function inUrl(page: Page, key: string): string | null {
  return new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
}

export function windowOf(page: Page): Window {
  const [start, end] = (inUrl(page, "window") ?? "0~0").split("~").map(BigInt);
  return { start, end };
}

export const canvasOf = (page: Page) => page.getByRole("img", { name: "Tracks" });

/** Two frames, so that what was just asked for has been noticed, and then fresh marks. */
export async function painted(page: Page): Promise<void> {
  await page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
  await expect(canvasOf(page)).toHaveAttribute("aria-busy", "false");
}

export const labelOf = (page: Page, key: string) =>
  page.locator(`.timeline-label[data-key="${key}"]`).first();

/** The point of the page at a time, in a lane of a track. */
export async function pointOf(page: Page, shown: Window, ts: bigint, key: string, lane = 0) {
  await expect(labelOf(page, key)).toBeVisible();
  await painted(page);
  const canvas = (await canvasOf(page).boundingBox())!;
  const label = (await labelOf(page, key).boundingBox())!;
  const share = Number(ts - shown.start) / Number(shown.end - shown.start);
  return [canvas.x + share * canvas.width, label.y + 10 + 18 * lane] as const;
}

/** The most saturated colour within some pixels either side of a point, or null if all is grey. */
export function colorNear(page: Page, [x, y]: readonly [number, number], reach = 0) {
  return canvasOf(page)
    .locator("canvas")
    .first()
    .evaluate(
      (canvas: HTMLCanvasElement, [x, y, reach]) => {
        const box = canvas.getBoundingClientRect();
        const [left, top, width] = [x - reach - box.x, y - box.y, 2 * reach + 1].map(
          (length) => length * devicePixelRatio,
        );
        const { data } = canvas.getContext("2d")!.getImageData(left, top, width, 1);
        const chroma = (rgb: number[]) => Math.max(...rgb) - Math.min(...rgb);
        const [best] = Array.from({ length: data.length / 4 }, (_, i) => [
          ...data.slice(4 * i, 4 * i + 3),
        ]).sort((a, b) => chroma(b) - chroma(a));
        return chroma(best) > 25 ? { red: best[0], green: best[1], blue: best[2] } : null;
      },
      [x, y, reach],
    );
}

export async function drag(page: Page, from: readonly [number, number], to: typeof from) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to);
  await page.mouse.up();
}

export const detailsOf = (page: Page) => page.getByRole("region", { name: "Details" });

export const fieldOf = (page: Page, label: string | RegExp) =>
  detailsOf(page)
    .locator("dl > div", { has: page.locator("dt").getByText(label, { exact: true }) })
    .locator("dd");

export const withCommas = (count: number | bigint) => count.toLocaleString("en-US");
