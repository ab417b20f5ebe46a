import { onFile } from "./file.ts";

/** The WebAssembly modules that decode instructions, by the name of their copy in an executable. */
export const ENGINE_FILES = {
  "iced.wasm": "iced-x86/iced_x86_bg.wasm",
  "capstone.wasm": "@alexaltea/capstone-js/dist/capstone.wasm",
} as const;

/** An engine's bytes: from its npm package when the sources are what runs, else from the build's copy. */
export function readEngine(name: keyof typeof ENGINE_FILES): Uint8Array<ArrayBuffer> {
  const isBundled = import.meta.url.endsWith(".js");
  const path = isBundled
    ? `${import.meta.dirname}/${name}`
    : new URL(import.meta.resolve(ENGINE_FILES[name]));
  return onFile(String(path), () => Deno.readFileSync(path));
}
