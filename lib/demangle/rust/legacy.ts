import { Reader } from "../reader.ts";

const HASH = /17h([0-9a-f]{16})E(?:\.[\w.$]*)?$/;
const ESCAPE = /\.\.|\$(?:u([2-7][0-9a-f])|[A-Z]+)\$/g;
const ESCAPES: Record<string, string> = {
  "..": "::",
  $SP$: "@",
  $BP$: "*",
  $RF$: "&",
  $LT$: "<",
  $GT$: ">",
  $LP$: "(",
  $RP$: ")",
  $C$: ",",
};

/** Rust's first scheme is a C++ nested name that ends in a hash. Undefined for any other `_ZN` name. */
export function demangleRustLegacy(name: string, keepsHash: boolean): string | undefined {
  const hash = name.includes("17h") ? HASH.exec(name) : null;
  // A C++ name could end like a Rust hash by chance. A real hash is random, so it has many different digits.
  if (!hash || new Set(hash[1]).size < 5) return undefined;
  const reader = new Reader(name, 3);
  const parts: string[] = [];
  while (reader.at < hash.index) {
    const length = reader.decimal();
    if (length === 0 || reader.at + length > hash.index) return undefined;
    parts.push(unescape(reader.slice(length)));
  }
  if (parts.length === 0) return undefined;
  if (keepsHash) parts.push(`h${hash[1]}`);
  return parts.join("::");
}

function unescape(part: string): string {
  // An identifier cannot start with $, so rustc puts an underscore first.
  return part.slice(part.startsWith("_$") ? 1 : 0).replace(
    ESCAPE,
    (escape, code?: string) => code ? String.fromCharCode(parseInt(code, 16)) : ESCAPES[escape] ?? escape,
  );
}
