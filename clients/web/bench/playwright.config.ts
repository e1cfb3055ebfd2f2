import { defineConfig } from "@playwright/test";

import tests from "../playwright.config";

export default defineConfig(tests, {
  testDir: ".",
  testMatch: "*.bench.ts",
  outputDir: "../test-results",
  timeout: 900_000,
  use: { viewport: { width: 1920, height: 1080 } },
});
