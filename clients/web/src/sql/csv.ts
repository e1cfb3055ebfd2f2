import type { Cell } from "../rpc/batch";

export const hexOf = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/** A real keeps its point, so that it is told from an integer. */
export function plainText(cell: Exclude<Cell, null>): string {
  if (cell instanceof Uint8Array) return `x'${hexOf(cell)}'`;
  const text = String(cell);
  return typeof cell === "number" && /^-?\d+$/.test(text) ? `${text}.0` : text;
}

/** A spreadsheet would run text that starts like a formula, unless an apostrophe comes first. */
function fieldOf(cell: Cell): string {
  if (typeof cell !== "string") return cell === null ? "" : plainText(cell);
  const guard = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(cell) ? "'" : "";
  return `"${guard}${cell.replaceAll('"', '""')}"`;
}

const linesOf = (rows: Cell[][]) => rows.map((row) => `${row.map(fieldOf).join()}\r\n`).join("");

/** As blobs, which the browser may keep on disk. The byte order mark tells Excel the encoding. */
export async function csvOf(
  columns: string[],
  batches: AsyncIterable<Cell[][]>,
  onRows: (count: number) => void,
): Promise<Blob[]> {
  const parts = [new Blob(["\uFEFF", linesOf([columns])])];
  let count = 0;
  for await (const rows of batches) {
    parts.push(new Blob([linesOf(rows)]));
    onRows((count += rows.length));
  }
  return parts;
}
