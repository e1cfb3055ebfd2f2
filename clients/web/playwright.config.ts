import { execFileSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

const chromium =
  process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 1,
  reporter: "list",
  // Long, for a busy machine. A test that passes does not wait for them.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1400, height: 850 },
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
});
