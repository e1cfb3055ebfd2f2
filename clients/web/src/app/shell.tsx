// The bar of tabs, and under it a view or the reason that there is none.
import "./shell.css";

import { useEffect, useErrorBoundary, useState } from "preact/hooks";

import type { LoadProgress } from "../../generated/rpc";
import { Open } from "../open";
import { upload, useFileDrop } from "../open/upload";
import { link } from "../rpc/transport";
import { errorOf, Failure, Loading } from "../widgets/async";
import { connect, place, stage, status } from "./connection";
import { formatBytes } from "./format";
import { Help } from "./help";
import { type KeyHelp, useKeys } from "./keys";
import { Login } from "./login";
import { view, type ViewName } from "./state";
import { isDark, toggleTheme } from "./theme";
import { firstViewOf, VIEWS } from "./views";

const SHELL_KEYS: KeyHelp[] = [
  [VIEWS.map((_, i) => String(i + 1)), "Go to a view"],
  [["?"], "Show this help"],
];

function Progress({ progress }: { progress?: LoadProgress }) {
  if (!progress) return <Loading label="Connecting" />;
  const { bytes_read: read, bytes_total: total, share_in_tables: inTables } = progress;
  return (
    <div class="notice" role="status">
      <h2>Loading {place.capture ?? "the trace"}</h2>
      <progress
        class="wide"
        value={total ? (Math.min(read / total, 1) + inTables) / 2 : undefined}
      />
      <span class="muted">
        {inTables
          ? "Filling the tables"
          : `Read ${formatBytes(read)}${total ? ` of ${formatBytes(total)}` : ""}`}
      </span>
    </div>
  );
}

function Content({ shown }: { shown?: ViewName }) {
  const [fault] = useErrorBoundary((thrown) => reportError(thrown)) as [unknown, unknown];
  const now = stage.value;
  if (fault) return <Failure error={errorOf(fault)} />;
  if (link.value === "locked") return <Login />;
  if (shown === "open") return <Open />;
  if (now.kind === "loading") return <Progress progress={now.progress} />;
  if (now.kind === "failed")
    return (
      <div class="notice" role="alert">
        <h2>{place.capture ?? "The trace"} cannot be opened</h2>
        <pre class="error">{now.error.message}</pre>
        <button onClick={() => void connect()}>Try again</button>
      </div>
    );
  const Component = VIEWS.find(({ name }) => name === shown)?.Component;
  if (now.kind === "empty" || !Component) return <Open />;
  return <Component key={now.trace.session.name} trace={now.trace} />;
}

function Logo() {
  return (
    <svg width="18" height="18" viewBox="0 0 16 16" aria-hidden="true">
      <rect x="1" y="2" width="14" height="3" rx="1" fill="#2f6fde" />
      <rect x="2" y="6.5" width="9" height="3" rx="1" fill="#18a08c" />
      <rect x="4" y="11" width="5" height="3" rx="1" fill="#ee9b2e" />
    </svg>
  );
}

function ThemeButton() {
  const label = isDark.value ? "Light theme" : "Dark theme";
  return (
    <button class="quiet icon" aria-label={label} title={label} onClick={toggleTheme}>
      <svg width="16" height="16" viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6.2" fill="none" stroke="currentColor" stroke-width="1.4" />
        <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
      </svg>
    </button>
  );
}

export function Shell() {
  const [showsHelp, setShowsHelp] = useState(false);
  const now = stage.value;
  const isLocked = link.value === "locked";
  const trace = now.kind === "ready" && !isLocked ? now.trace : undefined;
  const wanted = view.value ?? (trace && firstViewOf(trace));
  const shown = now.kind === "empty" || upload.value ? "open" : wanted;
  const name = trace?.name ?? place.capture;
  const isDropping = useFileDrop();

  useEffect(() => {
    document.title = name ? `${name.split("/").at(-1)} · Tracespool` : "Tracespool";
  }, [name]);
  useKeys({
    "?": () => setShowsHelp(true),
    ...Object.fromEntries(VIEWS.map(({ name }, i) => [i + 1, () => (view.value = name)])),
  });

  const tab = ({ name, label }: { name: ViewName; label: string }) => (
    <button aria-current={name === shown && "page"} onClick={() => (view.value = name)}>
      {label}
    </button>
  );
  return (
    <>
      <header class="shell-bar">
        <h1>
          <Logo /> Tracespool
        </h1>
        <nav>
          {!isLocked && tab({ name: "open", label: "Open" })}
          {trace && VIEWS.map(tab)}
        </nav>
        <span class="shell-name clipped muted" title={name}>
          <bdi>{name}</bdi>
        </span>
        <ThemeButton />
        <button
          class="quiet icon"
          aria-label="Keyboard help"
          title="Keyboard help (?)"
          onClick={() => setShowsHelp(true)}
        >
          ?
        </button>
      </header>
      {link.value === "down" && (
        <div class="shell-banner" role="status">
          <span class="spinner" /> The daemon does not answer. Reconnecting…
        </div>
      )}
      <main inert={link.value === "down"}>
        <Content key={shown} shown={shown} />
      </main>
      {isDropping && <div class="shell-drop">Drop the file to open it</div>}
      {showsHelp && (
        <Help
          sections={[{ label: "Everywhere", keys: SHELL_KEYS }, ...VIEWS]}
          version={/Tracespool [^)]*/.exec(status.value?.human_readable_version ?? "")?.[0]}
          onClose={() => setShowsHelp(false)}
        />
      )}
    </>
  );
}
