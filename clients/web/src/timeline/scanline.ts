// Paints a lane as one row of pixels, stretched to its height. A canvas takes about a microsecond
// for each rectangle, and a screen of slices has tens of thousands.
import type { Pen } from "./pen";

const OPAQUE = 0xff000000;

function contextOf(width: number): OffscreenCanvasRenderingContext2D {
  const context = new OffscreenCanvas(width, 1).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("The browser gave no canvas.");
  return context;
}

const knownColors = new Map<string, number>();

/** A CSS colour as a pixel, with no alpha. */
function pixelOf(color: string): number {
  let pixel = knownColors.get(color);
  if (pixel === undefined) {
    const context = contextOf(1);
    context.fillStyle = color;
    context.fillRect(0, 0, 1, 1);
    pixel = (new Uint32Array(context.getImageData(0, 0, 1, 1).data.buffer)[0] ?? 0) & ~OPAQUE;
    knownColors.set(color, pixel);
  }
  return pixel;
}

export class Scanline {
  private readonly image: ImageData;
  private readonly pixels: Uint32Array;
  private readonly scratch: OffscreenCanvasRenderingContext2D;
  private readonly thinnest: number;
  private pixel = 0;
  private isEmpty = true;

  constructor(private readonly pen: Pen) {
    const width = Math.max(pen.context.canvas.width, 1);
    this.image = new ImageData(width, 1);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.scratch = contextOf(width);
    this.thinnest = Math.round(pen.hair * pen.ratio);
  }

  set color(color: string) {
    this.pixel = pixelOf(color);
  }

  /** In CSS pixels, and never thinner than a hair. It does not cover what is stronger. */
  add(left: number, right: number, strength = 1): void {
    const { pixels } = this;
    const from = Math.round(left * this.pen.ratio);
    const to = Math.max(Math.round(right * this.pen.ratio), from + this.thinnest);
    const alpha = Math.round(255 * Math.min(strength, 1));
    const pixel = this.pixel | (alpha << 24);
    for (let x = Math.max(from, 0), end = Math.min(to, pixels.length); x < end; x++)
      if ((pixels[x] ?? 0) >>> 24 <= alpha) pixels[x] = pixel;
    this.isEmpty = false;
  }

  /** Paints what has been added, and starts afresh. */
  flush(top: number, height: number): void {
    if (this.isEmpty) return;
    const { pen } = this;
    const y = pen.snap(top);
    this.scratch.putImageData(this.image, 0, 0);
    pen.context.imageSmoothingEnabled = false;
    const width = this.pixels.length / pen.ratio;
    pen.context.drawImage(this.scratch.canvas, 0, y, width, pen.snap(top + height) - y);
    this.pixels.fill(0);
    this.isEmpty = true;
  }
}
