import { chromium } from "playwright-core";
import { has } from "../support/needs.ts";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Starts the Chromium on PATH. `await using` ends it. */
export function launchBrowser() {
  const executablePath = Deno.env.get("PATH").split(":").map((folder) => `${folder}/chromium`).find(has);
  return chromium.launch({ executablePath, args: FLAGS, timeout: 0 });
}

export const SPEEDSCOPE =
  new URL("dist/release/index.html", import.meta.resolve("speedscope/package.json")).href;

export function percent(part, whole) {
  return `${(100 * part / whole).toFixed(2)}%`;
}
