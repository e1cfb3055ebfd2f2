// SQL, in a named session of the daemon. The queries of one session take turns.
import { Method, type QueryResult } from "../../generated/rpc";
import { bytesOf, type Cell, encodeParameters, type Parameters, rowsOf } from "./batch";
import { CutError, exchange } from "./transport";

/** The daemon refused or stopped a query. */
export class QueryError extends Error {
  /** Whether a limit or a cancel stopped it, and no fault of its text. */
  readonly wasStopped: boolean;

  constructor(reply: QueryResult) {
    super(reply.error);
    this.wasStopped = reply.stop_reason !== 0;
  }
}

/** An error's last line, which follows the traceback if there is one. */
export const causeOf = (error: Error): string => error.message.trimEnd().split("\n").at(-1) ?? "";

export interface QueryOptions {
  params?: Parameters;
  /** Aborting it stops the query on the daemon. */
  signal?: AbortSignal;
  /**
   * A script that makes what the query reads: includes, views, virtual tables. It runs once, and
   * again if the session has expired, so it must be safe to repeat.
   */
  setup?: string;
}

export interface Batch {
  columns: string[];
  rows: Cell[][];
  isLast: boolean;
  reply: QueryResult;
}

/** For each column that is wanted, what turns its cell into a value. */
export type Shape = Record<string, (cell: Cell) => unknown>;
export type RowOf<S extends Shape> = { [Name in keyof S]: ReturnType<S[Name]> };

// These read NULL as 0 or "". Wrap one in orNull() to keep it.
export const num = (cell: Cell): number => Number(cell);
export const text = (cell: Cell): string => String(cell ?? "");
export const flag = (cell: Cell): boolean => Number(cell) !== 0;
export const big = (cell: Cell): bigint =>
  typeof cell === "bigint" ? cell : BigInt(Math.round(Number(cell)));
export const asIs = (cell: Cell): Cell => cell;
export const orNull =
  <T>(read: (cell: Cell) => T) =>
  (cell: Cell): T | null =>
    cell === null ? null : read(cell);

/** As an SQL literal, for the places that take no parameter. */
export const quoted = (value: string): string => `'${value.replaceAll("'", "''")}'`;

const HAS_EXPIRED = /no such (table|function|module|macro)/;

function randomName(): string {
  const words = crypto.getRandomValues(new Uint32Array(4));
  return "web-" + Array.from(words, (word) => word.toString(36)).join("");
}

export class Session {
  readonly name = randomName();
  private readonly setups = new Map<string, Promise<void>>();

  /** The result of a script's last statement, batch by batch. There is always at least one. */
  async *batches(sql: string, { params = [], signal }: Omit<QueryOptions, "setup"> = {}) {
    const query_args = { sql: bytesOf(sql), parameters: encodeParameters(params) };
    let columns: string[] | undefined;
    let isLast = false;
    for await (const rpc of exchange({ request: Method.QUERY, query_args }, this.name, signal)) {
      const reply = rpc.query_result;
      if (!reply) continue;
      const names = (columns ??= reply.column_names);
      const rows = reply.batch.flatMap((batch) => rowsOf(batch, names.length));
      isLast = !reply.error && reply.batch.some((batch) => batch.is_last_batch);
      if (!reply.error || rows.length) yield { columns, rows, isLast, reply } satisfies Batch;
      if (reply.error) throw new QueryError(reply);
    }
    if (!isLast) throw new CutError("The answer ended early.");
  }

  /** Every row, as an object with the columns of `shape`. */
  async query<S extends Shape>(sql: string, shape: S, options: QueryOptions = {}) {
    const { setup } = options;
    if (!setup) return this.collect(sql, shape, options);
    await this.setUp(setup);
    return this.collect(sql, shape, options).catch((error: unknown) => {
      if (!(error instanceof QueryError && HAS_EXPIRED.test(error.message))) throw error;
      return this.collect(`${setup}\n;${sql}`, shape, options);
    });
  }

  /** The first row, if there is one. */
  async first<S extends Shape>(sql: string, shape: S, options?: QueryOptions) {
    return (await this.query(sql, shape, options)).at(0);
  }

  /** Frees the session on the daemon, even if the page is closing. */
  end(): void {
    this.setups.clear();
    const headers = { "X-Tracespool-Session": this.name };
    fetch("restore_initial_tables", { method: "POST", headers, keepalive: true }).catch(
      () => undefined, // It expires by itself.
    );
  }

  /** Not cancelled with the query that asked, since others may be waiting for it. */
  private setUp(script: string): Promise<void> {
    let done = this.setups.get(script);
    if (!done) {
      done = this.collect(script, {}, {}).then(() => undefined);
      done.catch(() => this.setups.delete(script));
      this.setups.set(script, done);
    }
    return done;
  }

  private async collect<S extends Shape>(sql: string, shape: S, options: QueryOptions) {
    const all: RowOf<S>[] = [];
    for await (const { columns, rows } of this.batches(sql, options)) {
      const readers = Object.entries(shape).map(([name, read]) => {
        const index = columns.indexOf(name);
        if (index < 0) throw new Error(`The result has no column "${name}".`);
        return { name, read, index };
      });
      for (const cells of rows) {
        const row: Record<string, unknown> = {};
        for (const { name, read, index } of readers) row[name] = read(cells[index] ?? null);
        all.push(row as RowOf<S>);
      }
    }
    return all;
  }
}
