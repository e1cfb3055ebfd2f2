import { useState } from "preact/hooks";

import { connect, place } from "./connection";

const WRONG = "That is not the daemon's token.";

/** The daemon trades the token for a cookie, so the page keeps nothing. */
export function Login() {
  const [token, setToken] = useState("");
  const [fault, setFault] = useState(location.search.includes("token=") ? WRONG : "");

  async function submit(event: Event) {
    event.preventDefault();
    const url = `${place.root}?token=${encodeURIComponent(token.trim())}`;
    const response = await fetch(url).catch(() => undefined);
    if (response?.ok) await connect();
    else if (response?.status === 401) setFault(WRONG);
    else setFault((await response?.text()) ?? "The daemon does not answer.");
  }

  return (
    <form class="notice" onSubmit={(event) => void submit(event)}>
      <h2>This daemon needs its token</h2>
      <p class="muted">
        It is in the URL that the daemon printed when it started, or else in its{" "}
        <code>--token-file</code> or <code>TRACESPOOL_TOKEN</code>.
      </p>
      <div class="login">
        <input
          type="password"
          aria-label="Token"
          placeholder="Token"
          autofocus
          required
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <button class="primary">Sign in</button>
      </div>
      <p class="error" role="alert">
        {fault}
      </p>
    </form>
  );
}
