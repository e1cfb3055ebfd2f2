// A canvas that is drawn on in CSS pixels, with edges that fall on the screen's own.
import { colorOf } from "../app/theme";
import { Scanline } from "./scanline";

export class Pen {
  readonly context: CanvasRenderingContext2D;
  readonly ratio = devicePixelRatio;
  /** The thinnest line that is still as strong as a CSS pixel, or nearly. */
  readonly hair = Math.max(Math.floor(this.ratio), 1) / this.ratio;

  private line?: Scanline;

  /** Sizes the canvas, and clears it. */
  constructor(
    canvas: HTMLCanvasElement,
    readonly width: number,
    readonly height: number,
  ) {
    const [across, down] = [Math.ceil(width * this.ratio), Math.ceil(height * this.ratio)];
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
      canvas.style.width = `${across / this.ratio}px`;
      canvas.style.height = `${down / this.ratio}px`;
    }
    const context = canvas.getContext("2d");
    if (!context) throw new Error("The browser gave no canvas.");
    this.context = context;
    context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    context.clearRect(0, 0, across, down);
    context.font = `11px ${colorOf("font")}`;
    context.textBaseline = "middle";
  }

  get scanline(): Scanline {
    return (this.line ??= new Scanline(this));
  }

  snap(value: number): number {
    return Math.round(value * this.ratio) / this.ratio;
  }

  set color(color: string) {
    this.context.fillStyle = this.context.strokeStyle = color;
  }

  /** Never thinner than a hair. It may reach far beyond the sides. */
  box(left: number, right: number, top: number, height: number): void {
    if (right < 0 || left > this.width) return;
    const x = this.snap(Math.max(left, -1));
    const y = this.snap(top);
    const width = Math.max(this.snap(Math.min(right, this.width + 1)) - x, this.hair);
    this.context.fillRect(x, y, width, Math.max(this.snap(top + height) - y, this.hair));
  }

  outline(left: number, right: number, top: number, height: number, weight: number): void {
    this.box(left - weight, right + weight, top - weight, weight);
    this.box(left - weight, right + weight, top + height, weight);
    this.box(left - weight, left, top, height);
    this.box(right, right + weight, top, height);
  }

  /** Cut, with an ellipsis, to fit `room`. */
  text(text: string, x: number, middle: number, room = Infinity): void {
    let shown = text;
    for (let letters = text.length, width; (width = this.widthOf(shown)) > room;) {
      letters = Math.min(Math.floor((letters * room) / width), letters - 1);
      if (letters < 2) return;
      shown = `${text.slice(0, letters)}…`;
    }
    this.context.fillText(shown, this.snap(x), this.snap(middle + 0.5));
  }

  widthOf(text: string): number {
    return this.context.measureText(text).width;
  }

  /** Text on a plate of its own. `align` is 0 to start at `x`, 0.5 to centre and 1 to end there. */
  tag(text: string, x: number, middle: number, align: number, ink: string, plate: string): void {
    const width = this.widthOf(text) + 8;
    const left = Math.max(0, Math.min(x - width * align, this.width - width));
    this.color = plate;
    this.context.beginPath();
    this.context.roundRect(this.snap(left), this.snap(middle - 8), this.snap(width), 16, 3);
    this.context.fill();
    this.color = ink;
    this.text(text, left + 4, middle);
  }

  clipped(left: number, right: number, top: number, height: number, draw: () => void): void {
    this.context.save();
    this.context.beginPath();
    this.context.rect(this.snap(left), this.snap(top), this.snap(right - left), this.snap(height));
    this.context.clip();
    draw();
    this.context.restore();
  }

  faded(alpha: number, draw: () => void): void {
    this.context.globalAlpha = alpha;
    draw();
    this.context.globalAlpha = 1;
  }
}
