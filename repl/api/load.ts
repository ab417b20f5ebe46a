import { extractApi } from "./extract.ts";
import type { Api } from "./model.ts";

let api: Api | undefined;

/** The API's description: read from the sources when they are what runs, else from the build's copy. */
export function loadApi(): Api {
  const read = (path: string) => JSON.parse(Deno.readTextFileSync(`${import.meta.dirname}/${path}`));
  const isBundled = import.meta.url.endsWith(".js");
  return api ??= Deno.build.standalone
    ? read("../../dist/api.json")
    : isBundled
    ? read("api.json")
    : extractApi(`${import.meta.dirname}/../..`);
}
