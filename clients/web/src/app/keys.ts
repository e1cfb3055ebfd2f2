import { useEffect, useRef } from "preact/hooks";

/** A line of the keyboard help: keys or gestures, any of which does the thing. */
export type KeyHelp = readonly [keys: readonly string[], meaning: string];

/** Whether a key belongs to a field or a dialog, and so is no shortcut. */
export function isTyping(event: KeyboardEvent): boolean {
  return event
    .composedPath()
    .some(
      (target) =>
        target instanceof HTMLElement &&
        (target.isContentEditable ||
          target.matches("input:not([type=checkbox]), textarea, select, dialog")),
    );
}

/** Shortcuts by `event.key`, for as long as the component is shown. */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const action = latest.current[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
      event.preventDefault();
      action(event);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
