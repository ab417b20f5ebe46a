import { ObjscopeError } from "../../bytes/error.ts";

/** One line of llvm-symbolizer's protocol: `[CODE|DATA|FRAME] [MODULE] ADDRESS`. */
export interface Request {
  readonly kind: string;
  /** A path, or `BUILDID:` and hex digits. */
  readonly module: string;
  /** Undefined when the line has a symbol's name instead, or nothing. */
  readonly address: bigint | undefined;
  readonly name: string;
}

/** As LLVM reads it: hex with 0x, binary with 0b, octal with a leading 0, else decimal. */
export function parseNumber(text: string): bigint | undefined {
  if (!/^(0x[\da-f]{1,32}|0b[01]{1,64}|0o?[0-7]{1,32}|0|[1-9]\d{0,19})$/i.test(text)) return undefined;
  const value = BigInt(text.replace(/^0(?=\d)/, "0o"));
  return value >> 64n === 0n ? value : undefined;
}

/** With `fixedModule`, from --obj or --build-id, the line names none. */
export function parseRequest(line: string, fixedModule: string | undefined): Request {
  const [start, kind = "CODE"] = /^(?:(CODE|DATA|FRAME)\s+)?/.exec(line)!;
  let rest = line.slice(start.length);
  let module = line === "" ? "" : fixedModule;
  if (module === undefined) {
    const [all, doubleQuoted, singleQuoted, bare] = /^(?:FILE:)?(?:"([^"]*)"|'([^']*)'|(\S*))\s*/.exec(rest)!;
    module = doubleQuoted ?? singleQuoted ?? bare;
    rest = rest.slice(all.length);
  }
  const [word] = rest.split(/\s/, 1);
  const address = parseNumber(word);
  return { kind, module, address, name: /^\d/.test(word) ? "" : word };
}

export function numberFlag(flag: string, text: string | undefined): bigint {
  const value = parseNumber(text ?? "");
  if (value === undefined) throw new ObjscopeError("usage", `${flag} takes a number, not "${text}"`);
  return value;
}
