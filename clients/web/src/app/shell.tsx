import "./shell.css";
import "./theme";

import { Logs } from "../logs";
import { Session } from "../rpc/session";
import { Timeline } from "../timeline";
import { Await, useAsync } from "../widgets/async";
import { view } from "./state";
import { describeTrace } from "./trace";

const VIEWS = [
  { name: "timeline", label: "Timeline", View: Timeline },
  { name: "logs", label: "Logs", View: Logs },
] as const;

const session = new Session();
addEventListener("pagehide", () => session.end());

export function Shell() {
  const trace = useAsync((signal) => describeTrace(session, signal), []);
  const shown = VIEWS.find(({ name }) => name === view.value) ?? VIEWS[0];
  return (
    <>
      <header class="shell-bar">
        <h1>Tracespool</h1>
        <nav>
          {VIEWS.map(({ name, label }) => (
            <button
              aria-current={name === shown.name && "page"}
              onClick={() => (view.value = name)}
            >
              {label}
            </button>
          ))}
        </nav>
      </header>
      <main>
        <Await on={trace}>{(loaded) => <shown.View trace={loaded} />}</Await>
      </main>
    </>
  );
}
