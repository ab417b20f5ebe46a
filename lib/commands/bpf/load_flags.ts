import type { BtfValue } from "../../btf/mod.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import type { BpfLoadOptions } from "../../open/bpf/live.ts";
import type { FlagValues } from "../cli/command.ts";

/** The flags of every command that loads an object into the kernel. */
export const LOAD_FLAGS = {
  set: {
    help: "Give a global its first value: a number, text, or JSON for an array or struct",
    value: "NAME=VALUE",
    repeats: true,
  },
  maxEntries: { help: "Give a map another max_entries", value: "MAP=N", repeats: true },
  keySize: { help: "Give a map another size of key", value: "MAP=BYTES", repeats: true },
  valueSize: { help: "Give a map another size of value", value: "MAP=BYTES", repeats: true },
  section: { help: "Load a program as if it were in this section", value: "PROGRAM=SECTION", repeats: true },
} as const;

export const TYPE_FLAG = {
  type: { help: "Decode events as this type of the object's BTF", value: "[MAP=]NAME", repeats: true },
} as const;

export function loadOptions(flags: FlagValues<typeof LOAD_FLAGS> & { type?: string[] }): BpfLoadOptions {
  const { set, maxEntries, keySize, valueSize, section, type = [] } = flags;
  return {
    globals: globalValues(set),
    maxEntries: assignments("--max-entries MAP=N", maxEntries, Number),
    keySizes: assignments("--key-size MAP=BYTES", keySize, Number),
    valueSizes: assignments("--value-size MAP=BYTES", valueSize, Number),
    sections: assignments("--section PROGRAM=SECTION", section, String),
    eventTypes: type.length === 1 && !type[0].includes("=")
      ? type[0]
      : assignments("--type MAP=NAME", type, String),
  };
}

export function globalValues(set: readonly string[]): BpfLoadOptions["globals"] {
  return assignments("--set NAME=VALUE", set, (text) => valueOfWord(text, "--set"));
}

/** A value as it is typed after `flag`: JSON for an array or a struct, and otherwise text. */
export function valueOfWord(text: string, flag: string): BtfValue {
  return /^[[{"]/.test(text) ? parseJson(text, flag) : text;
}

export function assignments<T>(
  usage: string,
  words: readonly string[],
  convert: (text: string) => T,
): Record<string, T> {
  return Object.fromEntries(words.map((word) => {
    const [, name, text] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (name === undefined) throw new ObjscopeError("usage", `expected ${usage}, not "${word}"`);
    return [name.trim(), convert(text)];
  }));
}

/** Numbers stay as they were written, so that those past 2^53 are not rounded. */
export function parseJson(text: string, origin: string) {
  const exact = (_key: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && !Number.isSafeInteger(value) ? context?.source : value;
  try {
    return JSON.parse(text.replace(/^\ufeff/, ""), exact);
  } catch (error) {
    const [what, why] = text.length < 80 ? [text.trim(), ""] : ["this", ` (${(error as Error).message})`];
    throw new ObjscopeError("usage", `${origin}: ${what} is not JSON, such as [1,2] or {"port":80}${why}`);
  }
}
