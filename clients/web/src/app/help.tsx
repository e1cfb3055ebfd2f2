import { useEffect, useRef } from "preact/hooks";

import type { KeyHelp } from "./keys";

export function Help(props: {
  sections: { label: string; keys: readonly KeyHelp[] }[];
  version?: string;
  onClose: () => void;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      class="help"
      aria-label="Keyboard and mouse"
      onClose={props.onClose}
      onClick={(event) => event.target === dialog.current && close()}
    >
      <header>
        <h2>Keyboard and mouse</h2>
        <span class="spacer" />
        <span class="muted">{props.version}</span>
        <button onClick={close}>Close</button>
      </header>
      <div class="help-sections">
        {props.sections
          .filter(({ keys }) => keys.length)
          .map(({ label, keys }) => (
            <section>
              <h3>{label}</h3>
              <dl>
                {keys.map(([presses, meaning]) => (
                  <>
                    <dt>
                      {presses.map((press) => (
                        <kbd>{press}</kbd>
                      ))}
                    </dt>
                    <dd>{meaning}</dd>
                  </>
                ))}
              </dl>
            </section>
          ))}
      </div>
    </dialog>
  );
}
