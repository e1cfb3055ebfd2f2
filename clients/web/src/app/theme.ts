// The colours are the CSS variables of theme.css. A canvas reads them through colorOf().
import { computed, effect, signal } from "@preact/signals";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = signal(systemIsDark.matches ? "dark" : "light");
systemIsDark.addEventListener("change", () => {
  systemTheme.value = systemIsDark.matches ? "dark" : "light";
});
const chosenTheme = signal(localStorage.getItem("theme"));

export const isDark = computed(() => (chosenTheme.value ?? systemTheme.value) === "dark");

export function toggleTheme(): void {
  chosenTheme.value = isDark.value ? "light" : "dark";
  localStorage.setItem("theme", chosenTheme.value);
}

const variables = computed(() => {
  document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
  return { style: getComputedStyle(document.documentElement), known: new Map<string, string>() };
});
effect(() => void variables.value);

/** A variable's value, such as `colorOf("text")`. An effect that reads it follows the theme. */
export function colorOf(name: string): string {
  const { style, known } = variables.value;
  let color = known.get(name);
  if (color === undefined) known.set(name, (color = style.getPropertyValue(`--${name}`).trim()));
  return color;
}

/** SQL for the number that colours a name in every view. Digits at its end make no difference. */
export const hashOfName = (column: string): string =>
  `(hash(rtrim(ifnull(${column}, ''), '0123456789')) >> 8 & 65535)`;

/** FNV-1a, mixed so that names that differ at the end differ in every bit. */
export function hashOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 8;
}
