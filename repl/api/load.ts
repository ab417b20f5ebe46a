import { extractApi } from "./extract.ts";
import type { Api } from "./model.ts";

let api: Api | undefined;

/** The API's description: read from the sources when they are what runs, else from the build's copy. */
export function loadApi(): Api {
  const isBundled = import.meta.url.endsWith(".js");
  return api ??= isBundled
    ? JSON.parse(Deno.readTextFileSync(`${import.meta.dirname}/api.json`))
    : extractApi(`${import.meta.dirname}/../..`);
}
