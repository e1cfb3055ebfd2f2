// The colours of marks. A tone is a small number that the daemon computes for each.
import { computed } from "@preact/signals";

import { isDark } from "../app/theme";

export const TONE_COUNT = 48;
/** The tone of what a search does not match, and of frames that have no verdict. */
export const DIMMED = TONE_COUNT;

/** By `jank_tag`. */
export const FRAME_TONES = [
  { tag: "No Jank", hue: 148, chroma: 0.12 },
  { tag: "Self Jank", hue: 25, chroma: 0.2 },
  { tag: "Other Jank", hue: 85, chroma: 0.15 },
  { tag: "Dropped Frame", hue: 265, chroma: 0.16 },
  { tag: "Buffer Stuffing", hue: 118, chroma: 0.13 },
  { tag: "SurfaceFlinger Stuffing", hue: 118, chroma: 0.13 },
];

/** By depth in the source of thread states. */
export const STATE_NAMES = ["Runnable", "Uninterruptible sleep", "Running"];

const GOLDEN_ANGLE = 137.508; // Keeps the hues of neighbouring tones far apart.

export const palette = computed(() => {
  const color = (light: number, dark: number, chroma: number, hue: number) =>
    `oklch(${isDark.value ? dark : light} ${chroma} ${hue % 360})`;
  const hues = Array.from({ length: TONE_COUNT }, (_, tone) => 250 + tone * GOLDEN_ANGLE);
  return {
    /** The theme's text can be read on these four. */
    fills: hues.map((hue, i) => color(0.74 + (i % 3) * 0.025, 0.55 - (i % 3) * 0.02, 0.1, hue)),
    dimmed: color(0.88, 0.36, 0.01, 260),
    frames: FRAME_TONES.map(({ hue, chroma }) => color(0.86 - chroma * 0.8, 0.52, chroma, hue)),
    states: [
      color(0.84, 0.5, 0.09, 240),
      color(0.78, 0.56, 0.14, 55),
      color(0.72, 0.54, 0.15, 150),
    ],
    /** For lines and thin bars. */
    inks: hues.map((hue) => color(0.6, 0.72, 0.12, hue)),
    logs: [color(0.68, 0.6, 0.04, 255), color(0.74, 0.78, 0.16, 75), color(0.57, 0.68, 0.21, 25)],
  };
});
