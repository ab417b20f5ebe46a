import { onFile } from "./file.ts";

/** The WebAssembly modules that decode instructions, by the name of their copy in an executable. */
export const ENGINE_FILES = {
  "iced.wasm": "iced-x86/iced_x86_bg.wasm",
  "capstone.wasm": "@alexaltea/capstone-js/dist/capstone.wasm",
} as const;

/**
 * Reads an engine's WebAssembly: from its npm package when running from source, or else from the copy in the
 * build.
 */
export function readEngine(name: keyof typeof ENGINE_FILES): Uint8Array<ArrayBuffer> {
  const isBundled = import.meta.url.endsWith(".js");
  const path = isBundled
    ? `${import.meta.dirname}/${name}`
    : new URL(import.meta.resolve(ENGINE_FILES[name]));
  return onFile(String(path), () => Deno.readFileSync(path));
}
