import { defineConfig } from "@playwright/test";

import tests from "../playwright.config";

export default defineConfig(tests, {
  testDir: ".",
  outputDir: "../test-results",
  use: { viewport: { width: 1200, height: 720 } },
});
