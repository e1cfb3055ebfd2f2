// Work that a component waits for, and what is shown meanwhile.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

export interface Async<T> {
  /** The latest that there has been, so that a view does not blink while it is refreshed. */
  value?: T;
  error?: Error;
  isLoading: boolean;
}

export const errorOf = (thrown: unknown): Error =>
  thrown instanceof Error ? thrown : new Error(String(thrown));

/** Runs `work` when `inputs` change. Its signal aborts at the next change, or on leaving. */
export function useAsync<T>(
  work: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
): Async<T> {
  const [state, setState] = useState<Async<T>>({ isLoading: true });
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    setState((old) => (old.isLoading ? old : { value: old.value, isLoading: true }));
    work(signal).then(
      (value) => signal.aborted || setState({ value, isLoading: false }),
      (thrown: unknown) => signal.aborted || setState({ error: errorOf(thrown), isLoading: false }),
    );
    return () => controller.abort();
  }, inputs);
  return state;
}

/** `value`, once it has stayed the same for `ms`. */
export function useSettled<T>(value: T, ms: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

/** Fills the space of something that is not there. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="notice">
      <h2>{title}</h2>
      {children && <div class="muted">{children}</div>}
    </div>
  );
}

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div class="notice loading" role="status">
      <span class="spinner" />
      <span class="muted">{label}</span>
    </div>
  );
}

export function Failure({ error }: { error: Error }) {
  return (
    <div class="notice" role="alert">
      <pre class="error">{error.message}</pre>
    </div>
  );
}

/** The value's view, or else the error or a spinner. */
export function Await<T>(props: { on: Async<T>; children: (value: T) => ComponentChildren }) {
  const { value, error } = props.on;
  if (error) return <Failure error={error} />;
  return value === undefined ? <Loading /> : <>{props.children(value)}</>;
}
