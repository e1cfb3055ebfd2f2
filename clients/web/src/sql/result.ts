// The result of the user's script. Rows are read only as far as they are wanted: the daemon pauses
// the query meanwhile, and if it has been dropped since, its last statement is run again.
import { signal } from "@preact/signals";

import { type Cell, textOf } from "../rpc/batch";
import { type Batch, QueryError, type Session } from "../rpc/session";
import { CutError } from "../rpc/transport";
import { errorOf } from "../widgets/async";

const FIRST_ROWS = 500;
const MOST_ROWS = 500_000; // Browsers cannot scroll through many more.
const MOST_CELLS = 3_000_000;

export type State = "running" | "paused" | "full" | "done" | "cancelled" | "failed";

export class Result {
  readonly state = signal<State>("running");
  readonly rowCount = signal(0);
  readonly rows: Cell[][] = [];
  /** Undefined until the first answer. */
  columns?: string[];
  error?: Error;
  /** Spent waiting for rows. */
  elapsedMs = 0;

  private lastStatement = "";
  private controller = new AbortController();
  private stream?: AsyncIterator<Batch, void>;
  /** How many rows this stream has given. */
  private position = 0;

  constructor(
    private readonly session: Session,
    readonly sql: string,
  ) {
    this.open(sql);
    void this.readUpTo(FIRST_ROWS);
  }

  /** Whether the rows can be had again without changing anything. */
  get isRepeatable(): boolean {
    return this.lastStatement !== "" && !/\breturning\b/i.test(this.lastStatement);
  }

  readMore(): void {
    if (this.state.value !== "paused") return;
    this.state.value = "running";
    void this.readUpTo(Math.ceil(1.5 * this.rows.length));
  }

  /** Stops the daemon's work and frees the session. A paused result can still be read on. */
  release(): void {
    this.controller.abort();
    this.stream = undefined;
    if (this.state.value === "running")
      this.state.value = this.rows.length >= FIRST_ROWS ? "paused" : "cancelled";
  }

  cancel(): void {
    const wasRunning = this.state.value === "running";
    this.release();
    if (wasRunning) this.state.value = "cancelled";
  }

  /** Every row, also those that have not been read. */
  async *everyRow(signal: AbortSignal): AsyncGenerator<Cell[][]> {
    if (this.state.value === "done") {
      yield this.rows;
      return;
    }
    this.release();
    for await (const { rows } of this.session.batches(this.repeated(), { signal })) yield rows;
  }

  private repeated(): string {
    if (!this.isRepeatable) throw new Error("The rest is lost: this statement is not run twice.");
    return this.lastStatement;
  }

  private open(sql: string) {
    this.position = 0;
    return (this.stream = this.session.batches(sql, { signal: this.controller.signal }));
  }

  private take({ columns, rows, reply }: Batch): void {
    this.columns ??= columns;
    this.lastStatement ||= textOf(reply.last_statement_sql);
    for (const row of rows) if (this.position++ >= this.rows.length) this.rows.push(row);
    this.rowCount.value = this.rows.length;
  }

  private async readUpTo(wanted: number): Promise<void> {
    const hasPaused = this.stream !== undefined && this.rows.length > 0;
    if (!this.stream) this.controller = new AbortController();
    const { signal } = this.controller;
    try {
      const stream = this.stream ?? this.open(this.repeated());
      const state = await this.read(stream, wanted, signal);
      if (state === "full") this.controller.abort();
      this.state.value = state;
    } catch (thrown) {
      if (signal.aborted) return;
      this.stream = undefined;
      const wasDropped =
        thrown instanceof CutError || (thrown instanceof QueryError && thrown.wasStopped);
      if (hasPaused && wasDropped) return this.readUpTo(wanted);
      this.error = errorOf(thrown);
      this.state.value = "failed";
    }
  }

  private async read(stream: AsyncIterator<Batch, void>, wanted: number, signal: AbortSignal) {
    let isLast = false;
    // After the last batch, the stream is read to its end, which keeps the connection.
    while (isLast || this.rows.length < wanted) {
      const startMs = performance.now();
      const { value } = await stream.next();
      this.elapsedMs += performance.now() - startMs;
      signal.throwIfAborted();
      if (!value) return "done";
      this.take(value);
      isLast = value.isLast;
      const most = Math.min(MOST_ROWS, MOST_CELLS / value.columns.length);
      if (!isLast && this.rows.length >= most) return "full";
    }
    return "paused";
  }
}
