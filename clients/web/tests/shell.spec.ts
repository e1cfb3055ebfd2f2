import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { createServer } from "node:net";

import { MARKUP, profile, traceOfNames } from "./captures";
import { corpus, EXAMPLE, expect, fixture, sql, test } from "./harness";
import { cellsOf, expectAbout, expectCells, grid, metric, runSql, shownTab, tab } from "./page";

const TOKEN = "a-token-for-this-test+only";

const figure = (page, name) => page.getByLabel(name, { exact: true }).and(page.locator("dd"));

test("the page has a strict policy, and programs still get text", async ({ serve }) => {
  const { url } = await serve(EXAMPLE);
  for (const encoding of ["gzip", "identity"]) {
    const page = await fetch(url, {
      headers: { Accept: "text/html", "Accept-Encoding": encoding },
    });
    expect(page.headers.get("Content-Encoding") ?? "identity").toBe(encoding);
    expect(page.headers.get("Content-Security-Policy")).toMatch(
      /^default-src 'none'; script-src 'sha256-[^']+';/,
    );
    expect(await page.text()).toMatch(/^<!doctype html>/);
  }
  expect(await (await fetch(url)).text()).toContain("Open this address in a browser");
});

const OVERVIEWS = {
  "the example": [() => EXAMPLE, "thread_slice WHERE depth = 0"],
  "an Android trace": [
    () => corpus("perfetto/api32_startup_warm.perfetto-trace"),
    "sched WHERE utid != 0 AND dur > 0",
  ],
};
for (const [name, [pathOf, busy]] of Object.entries(OVERVIEWS))
  test(`the overview of ${name} agrees with SQL`, async ({ page, open }) => {
    const path = pathOf();
    await open(path, "view=overview");
    const [facts] = await sql(
      path,
      `INCLUDE PERFETTO MODULE slices.with_context;
       SELECT trace_dur() AS dur, (SELECT count(*) FROM slice) AS slices, thread.tid, total
       FROM (SELECT utid, sum(dur) AS total FROM ${busy} GROUP BY utid) JOIN thread USING (utid)
       ORDER BY total DESC LIMIT 1`,
    );
    await expect(figure(page, "Slices")).toHaveText(facts.slices.toLocaleString("en-US"));
    expectAbout(await figure(page, "Duration").innerText(), facts.dur);
    await expect(page.getByLabel("Inputs")).toContainText(path);
    const threads = page.getByLabel("Busiest threads");
    await expectCells(threads, (rows) => rows[0]?.[0].split(" ").at(-1)).toBe(`${facts.tid}`);
    expectAbout((await cellsOf(threads))[0][2], facts.total);
    await threads.getByRole("button").first().click();
    await expect(shownTab(page)).toHaveText("Timeline");
  });

test("import problems are told in words", async ({ page, open }) => {
  const path = fixture("odd.json", [
    { ph: "X", pid: 1, tid: 1, name: "a", ts: 1, dur: 5 },
    { ph: "E", pid: 1, tid: 2, ts: 9 },
  ]);
  await open(path, "view=overview");
  const problems = await sql(
    path,
    "SELECT description FROM stats WHERE value AND severity != 'info'",
  );
  expect(problems).toHaveLength(1);
  await expect(page.getByLabel("Import problems")).toContainText(problems[0].description);
});

test("captures are listed, and each opens on the view that suits it", async ({ page, serve }) => {
  traceOfNames(["a"], "root/runs/#1 50%.json");
  fixture(
    "root/dmesg.txt",
    "[    0.000000] Linux version 6.1\n[    1.500000] usb 1-1: new device\n",
  );
  fixture("root/noise.bin", new Uint8Array([0xff, 0xfe, 0, 0x99, 0xff, 0, 1, 2]));
  const { url } = await serve("--root", dirname(profile("root/profile.txt")));
  await page.goto(url);
  const names = (rows) => rows.map(([name]) => name);
  await expectCells(grid(page, "Captures"), names).toEqual([
    "dmesg.txt",
    "noise.bin",
    "profile.txt",
    "runs/",
    "runs/#1 50%.json",
  ]);
  await page.getByLabel("Filter by name").fill("PROF");
  await expectCells(grid(page, "Captures"), names).toEqual(["profile.txt"]);
  for (const [name, view] of [
    ["profile.txt", "Flame graph"],
    ["#1 50%", "Timeline"],
    ["dmesg", "Logs"],
  ]) {
    await page.getByRole("link", { name }).click();
    await expect(shownTab(page)).toHaveText(view);
    await tab(page, "Open").click();
  }
  await page.getByRole("link", { name: "noise.bin" }).click();
  await expect(page.getByRole("alert")).toContainText("noise.bin cannot be opened");
});

test("a file is uploaded in pieces, and another dropped in its place", async ({ page, serve }) => {
  const names = Array.from({ length: 40_000 }, (_, i) => `slice ${i}`);
  await page.goto((await serve()).url);
  const input = page.locator("input[type=file]");
  await input.setInputFiles(fixture("noise.bin", new Uint8Array([0xff, 0xfe, 0, 0x99, 0xff])));
  await expect(page.getByRole("alert")).toContainText("noise.bin: ");

  let release;
  const released = new Promise((resolve) => (release = resolve));
  let pieces = 0;
  await page.route("**/rpc", async (route) => {
    if (route.request().postDataBuffer().length > 1000 && ++pieces === 2) await released;
    await route.continue();
  });
  await input.setInputFiles(traceOfNames(names, "large.json"));
  await expect(page.getByRole("status")).toContainText(/Uploading large.json.*1000 KiB of 2/);
  release();
  await tab(page, "Overview").click();
  await page.unrouteAll({ behavior: "wait" });
  await expect(figure(page, "Slices")).toHaveText("40,001");
  await expect(page).toHaveTitle(/^large.json/);

  page.once("dialog", (dialog) => dialog.accept());
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "dropped.txt"));
      return transfer;
    },
    readFileSync(profile(), "utf8"),
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await expect(shownTab(page)).toHaveText("Flame graph");
  await expect(page.getByLabel("Total")).toContainText("100 samples");
});

test("a read-only daemon offers no upload", async ({ page, open }) => {
  await open(["--read-only", EXAMPLE], "view=open");
  await expect(page.getByText("This daemon is read-only")).toBeVisible();
  await expect(page.getByText("Choose a file")).toHaveCount(0);
});

test("a token is typed in, or comes in the URL and leaves it", async ({ page, serve, context }) => {
  const root = dirname(traceOfNames(["a"], "root/a.json"));
  const { url } = await serve("--token-file", fixture("token", TOKEN), "--root", root, EXAMPLE);
  expect((await page.goto(`${url}t/a.json/#view=overview`)).status()).toBe(401);
  await page.getByLabel("Token").fill("not the token");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toHaveText("That is not the daemon's token.");
  await page.getByLabel("Token").fill(TOKEN);
  await page.keyboard.press("Enter");
  await expect(figure(page, "Slices")).toHaveText("2");
  expect((await page.goto(url)).status()).toBe(200);

  await context.clearCookies();
  await page.goto(`${url}?token=${TOKEN}#view=overview`);
  await expect(page.getByLabel("Inputs")).toContainText(EXAMPLE);
  expect(page.url()).toBe(`${url}#view=overview`);
  expect(await page.evaluate(() => document.cookie)).toBe("");
});

test("names with markup stay text", async ({ page, open }) => {
  await open(traceOfNames([MARKUP]), "view=overview");
  const expectText = async (place) => {
    await expect(place).toContainText(MARKUP);
    await expect(page.locator("img, b:text-is('bold')")).toHaveCount(0);
  };
  await expectText(page.getByLabel("Busiest threads"));
  await tab(page, "Flame graph").click();
  await page.getByRole("img", { name: "Flame graph" }).hover({ position: { x: 50, y: 45 } });
  await expectText(page.getByRole("tooltip"));
  await expectText(grid(page, "Functions"));
  await tab(page, "SQL").click();
  await page.getByRole("button", { name: "Longest slices" }).click();
  await expectText(grid(page, "Result"));
  await expect(page).toHaveTitle("names.json · Tracespool");
});

test("the page outlasts a restart of the daemon", async ({ page, open }) => {
  const daemon = await open(profile(), "view=flame&match=parse");
  await expect(page.getByLabel("Matched")).toContainText("60.0%");
  await daemon.stop("SIGTERM");
  await page.getByRole("button", { name: "Bottom-up" }).click();
  await expect(page.getByText("Reconnecting")).toBeVisible();
  await daemon.start();
  await expect(page.getByText("Reconnecting")).toBeHidden();
  await expect(page.getByLabel("Matched")).toContainText("60.0%");
  await expect(page).toHaveURL(/direction=bottom_up&match=parse/);

  // With another trace, while the user is in the terminal.
  await daemon.stop();
  await daemon.start([EXAMPLE]);
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(page).toHaveTitle(/^example-trace.json/);
  await expect(shownTab(page)).toHaveText("Timeline");
  await expect(page).not.toHaveURL(/match/);
});

test("an expired session is made again, and leaving frees it", async ({ page, open }) => {
  const { url } = await open(["--session-timeout", "0.2", EXAMPLE], "view=overview");
  await expect(page.getByLabel("Busiest threads")).toBeVisible();
  await tab(page, "Open").click();
  await expect.poll(() => metric(url, "tracespool_named_sessions")).toBe(0);
  await tab(page, "Overview").click();
  await expect(page.getByLabel("Busiest threads")).toBeVisible();

  const lasting = await open(EXAMPLE, "view=sql");
  await runSql(page, "CREATE TABLE mine AS SELECT 1");
  await expect(page.getByLabel("Outcome")).toContainText("Done");
  await page.waitForLoadState("networkidle");
  await page.goto("about:blank");
  await expect.poll(() => metric(lasting.url, "tracespool_named_sessions")).toBe(0);
});

test("keys, history, help, the theme and a damaged link", async ({ page, open }) => {
  await open(EXAMPLE, "view=overview&window=9~x&area=,%25&slice=1e99&baseline=%E0&zoom=a");
  await expect(shownTab(page)).toHaveText("Overview");
  await page.keyboard.press("3");
  await expect(page.getByLabel("Total")).toContainText("slices");
  await page.goBack();
  await expect(shownTab(page)).toHaveText("Overview");
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Run the selection");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);

  const body = page.locator("body");
  await expect(body).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.reload();
  await expect(body).toHaveCSS("background-color", "rgb(21, 24, 29)");
});

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

test("it works behind nginx, under a prefix", async ({ page, serve }) => {
  const root = dirname(profile("root/runs/profile.txt"));
  const daemon = await serve("--token-file", fixture("token", TOKEN), "--root", dirname(root));
  const port = await freePort();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const config = fixture(
    "nginx.conf",
    `daemon off; master_process off; pid nginx.pid; events {}
     http {
       access_log off; ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
       server {
         listen 127.0.0.1:${port};
         location /tools/traces/ {
           proxy_pass ${daemon.url}; proxy_http_version 1.1; proxy_set_header Host $http_host;
         }
       }
     }`,
  );
  const nginx = spawn("nginx", ["-e", "stderr", "-p", dirname(config), "-c", config], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: "ignore",
  });
  try {
    const url = `http://127.0.0.1:${port}/tools/traces/`;
    await expect(() => fetch(url)).toPass();
    await page.goto(`${url}?token=${TOKEN}`);
    await page.getByRole("link", { name: "profile.txt" }).click();
    await expect(page.getByLabel("Total")).toContainText("100 samples");
    expect(page.url()).toBe(`${url}t/runs/profile.txt/`);
    await daemon.stop();
    await tab(page, "Open").click();
    await expect(page.getByText("Reconnecting")).toBeVisible();
  } finally {
    nginx.kill();
  }
});
