import { directoryName } from "../../lib/host/host.ts";
import { fixture, temporaryDirectory } from "../support/run.ts";

// The build ids that testdata/dso/build.sh gives.
export const APP_ID = "aa11223344556677889900112233445566778899";
export const STALE_ID = "bb11223344556677889900112233445566778899";
export const MODULE_ID = "cc112233445566778899001122334455";
export const KERNEL_ID = "dd11223344556677889900112233445566778899";

export const splitId = (id) => `${id.slice(0, 2)}/${id.slice(2)}`;

/** Where nm puts a symbol of the unstripped app. */
export function appAddress(name) {
  return BigInt(
    `0x${Deno.readTextFileSync(fixture("dso/app.nm")).match(new RegExp(`^(\\w+) .* ${name}$`, "m"))[1]}`,
  );
}

/** A temporary root. Each value is a file of testdata/dso, bytes, `{ text }` or `{ link }`. */
export function tree(files) {
  const root = temporaryDirectory();
  for (const [name, content] of Object.entries(files)) {
    const path = root.path + name;
    Deno.mkdirSync(directoryName(path), { recursive: true });
    if (typeof content === "string") Deno.copyFileSync(fixture(`dso/${content}`), path);
    else if (content instanceof Uint8Array) Deno.writeFileSync(path, content);
    else if ("text" in content) Deno.writeTextFileSync(path, content.text);
    else Deno.symlinkSync(content.link, path);
  }
  return root;
}

/** The search as `[path within the root, outcome]`, less the paths that are missing. */
export function verdicts(dso, root) {
  return dso.debugSearch().attempts.filter(({ outcome }) => outcome !== "missing")
    .map(({ path, outcome }) => [path.replace(root.path, ""), outcome]);
}
