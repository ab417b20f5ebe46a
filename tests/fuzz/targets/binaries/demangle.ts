import { demangle } from "../../../../lib/demangle/mod.ts";
import { fixture } from "../../../support/run.ts";

const ALPHABET = "_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

export function seeds() {
  const names = Deno.readTextFileSync(fixture("demangle/names.tsv")).match(/^\S+/gm);
  return names.map((name) => ({
    bytes: new TextEncoder().encode(name),
    regions: [{ offset: 2, size: name.length - 2 }],
  }));
}

export function walk(bytes) {
  // Most changed bytes would end the parse at once, so they are also tried as letters of the grammar.
  const letter = (byte) =>
    ALPHABET.includes(String.fromCharCode(byte)) ? String.fromCharCode(byte) : ALPHABET[byte % 63];
  for (const name of [new TextDecoder().decode(bytes), Array.from(bytes, letter).join("")]) {
    demangle(name);
    demangle(name, { like: "c++filt" });
    demangle(name.slice(2), { types: true, nameOnly: true });
  }
}
