import { defineConfig } from "@playwright/test";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Deployment } from "./tests/support/fixtures";

const chromium = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => [join(folder, "chromium"), join(folder, "chromium-browser")])
  .find(existsSync);
if (!chromium) throw new Error("The portal's tests need chromium on PATH.");

// The slow tier: these open several tabs or every screen, or wait for a poll.
const extendedTests = /(drafts|repeats|screens|status)\.spec\.ts$/;

export default defineConfig<object, Deployment>({
  testDir: "tests",
  workers: 2, // each has a server and a model of its own
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  projects: [
    { name: "sqlite", testIgnore: extendedTests },
    { name: "extended", testMatch: extendedTests },
    { name: "postgres", testMatch: "journey.spec.ts", use: { isOnPostgres: true } },
    { name: "proxy", testMatch: "journey.spec.ts", use: { isBehindProxy: true, ignoreHTTPSErrors: true } },
  ],
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
});
