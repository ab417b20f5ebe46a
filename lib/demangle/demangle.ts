import { LIMITS } from "../bytes/limits.ts";
import { decodeText, encodeText } from "../bytes/text.ts";
import { demangleItanium } from "./itanium/itanium.ts";
import { demangleDirectly } from "./itanium/direct.ts";
import type { Dialect } from "./itanium/parser.ts";
import { checkLength, REFUSED } from "./reader.ts";
import { demangleRustLegacy } from "./rust/legacy.ts";
import { demangleRustV0 } from "./rust/v0.ts";

/** How `demangle` spells a name. */
export interface DemangleOptions {
  /**
   * Give exactly the text of this GNU tool. c++filt spells out `std::string` and keeps Rust's hashes, and nm
   * does neither. Both leave the newest C++20 forms and very long names mangled. Without this option, names
   * have nm's spelling, and the forms that nm cannot read are demangled too.
   */
  readonly like?: "nm" | "c++filt";
  /** Only a C++ function's name, without its return type and parameters, as `c++filt -p` prints it. */
  readonly nameOnly?: boolean;
  /** Read a C++ type too, as `typeid(x).name()` gives it: `i` becomes `int`. */
  readonly types?: boolean;
}

const STATIC_INITIALIZER = /^_GLOBAL_[._$]([ID])_(.+)/;
const encoder = new TextEncoder();
const scratch = new Uint8Array(1024);
const NON_ASCII = /[^\0-\x7f]/;

/**
 * Demangles a C++ (Itanium ABI) or Rust (legacy or v0) symbol name. Other names are returned unchanged, as
 * are names that are damaged or exceed a limit. A suffix such as `@plt` or `@@GLIBCXX_3.4` is kept.
 *
 * @example
 * demangle("_ZNSt6vectorIiSaIiEE9push_backERKi")
 */
export function demangle(name: string, options: DemangleOptions = {}): string {
  const { like, nameOnly = false, types } = options;
  // PowerPC's code symbols have a dot before the name.
  const start = name[0] === "." ? 1 : 0;
  if ((name[start] !== "_" && !types) || name.length > LIMITS.demangledLength) return name;
  const at = name.indexOf("@");
  const end = at < 0 ? name.length : at;
  const dialect = { verbose: like === "c++filt", binutilsOnly: like !== undefined, nameOnly };
  try {
    const text = demangleBare(name.slice(start, end), dialect);
    return text === undefined ? name : name.slice(0, start) + checkLength(text) + name.slice(end);
  } catch (error) {
    if (error === REFUSED) return name;
    throw error;
  }
}

function demangleBare(name: string, dialect: Dialect): string | undefined {
  if (name[0] !== "_") return demangleCxx(name, dialect);
  switch (name[1]) {
    case "Z":
      return (name[2] === "N" ? demangleRustLegacy(name, dialect.verbose) : undefined) ??
        demangleCxx(name, dialect);
    case "R":
      return demangleRustV0(name, dialect.verbose);
    case "G": {
      const [, kind, key] = STATIC_INITIALIZER.exec(name) ?? [];
      if (!kind) return undefined;
      const target = key.startsWith("_Z") ? demangleCxx(key, dialect) : key;
      return `global ${kind === "I" ? "constructors" : "destructors"} keyed to ${target}`;
    }
  }
}

function demangleCxx(name: string, dialect: Dialect): string {
  if (!dialect.nameOnly && name.length < scratch.length && !name.includes("\0")) {
    scratch[encoder.encodeInto(name, scratch).written] = 0;
    const text = demangleDirectly(scratch, 0, dialect.verbose);
    if (text) return decodeText(text);
  }
  if (!NON_ASCII.test(name)) return demangleItanium(name, dialect);
  // The lengths in a mangled name count bytes, so the parser is given one character for each UTF-8 byte.
  const bytes = Array.from(encodeText(name), (byte) => String.fromCharCode(byte)).join("");
  return decodeText(Uint8Array.from(demangleItanium(bytes, dialect), (character) => character.charCodeAt(0)));
}
