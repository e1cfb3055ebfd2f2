// Cells, from the wire and to it.
import { PbfWriter } from "pbf";

import { type CellsBatch, CellsBatchCellType as CellType } from "../../generated/rpc";

/** An integer is always a bigint, and a real a number. */
export type Cell = null | bigint | number | string | Uint8Array;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();

export const textOf = (bytes?: Uint8Array): string => decoder.decode(bytes);
export const bytesOf = (text: string): Uint8Array => encoder.encode(text);

/** A double holds the first 49 bits exactly, which is all that most integers have. */
function integerReader(bytes: Uint8Array = new Uint8Array()): () => bigint {
  let at = 0;
  return () => {
    let low = 0;
    for (let scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = bytes[at++] ?? 0;
      low += (byte & 127) * scale;
      if (byte < 128) return BigInt(low);
    }
    let high = 0;
    for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
      byte = bytes[at++] ?? 0;
      high |= (byte & 127) << shift;
    }
    return BigInt.asIntN(64, (BigInt(high) << 49n) | BigInt(low));
  };
}

export function rowsOf(batch: CellsBatch, columnCount: number): Cell[][] {
  const nextInteger = integerReader(batch.varint_cells);
  const strings = textOf(batch.string_cells).split("\0");
  let string = 0;
  let real = 0;
  let blob = 0;
  const rows: Cell[][] = [];
  let row: Cell[] = [];
  for (const type of batch.cells) {
    if (type === CellType.VARINT) row.push(nextInteger());
    else if (type === CellType.STRING) row.push(strings[string++] ?? null);
    else if (type === CellType.FLOAT64) row.push(batch.float64_cells[real++] ?? null);
    else if (type === CellType.BLOB) row.push(batch.blob_cells[blob++] ?? null);
    else row.push(null);
    if (row.length === columnCount) {
      rows.push(row);
      row = [];
    }
  }
  return rows;
}

/** Also writes bigints, exactly. */
export class ExactWriter extends PbfWriter {
  override writeVarint(value: number | bigint): void {
    if (typeof value === "number") return super.writeVarint(value);
    this.realloc(10);
    let rest = BigInt.asUintN(64, value);
    for (; rest >= 128n; rest >>= 7n) this.buf[this.pos++] = Number(rest & 127n) | 128;
    this.buf[this.pos++] = Number(rest);
  }
}

type Scalar = Cell | boolean;

/** For `:name`, or in order for `?`. A number that is whole is bound as an integer. */
export type Parameters = Readonly<Record<string, Scalar>> | readonly Scalar[];

function valueOf(value: Scalar) {
  if (value === null) return {};
  if (typeof value === "string") return { text: bytesOf(value) };
  if (value instanceof Uint8Array) return { blob: value };
  if (typeof value === "number" && !Number.isSafeInteger(value)) return { real: value };
  return { integer: BigInt(value) as unknown as number }; // For ExactWriter.
}

export function encodeParameters(parameters: Parameters) {
  const hasNames = !Array.isArray(parameters);
  return Object.entries<Scalar>(parameters).map(([name, value]) => ({
    name: hasNames ? name : "",
    ...valueOf(value),
  }));
}
