import type { TypeEncoding, TypeOrigin } from "./records.ts";
import { Type } from "./type.ts";

/** `void`, or a number type that no file describes. */
export class BuiltinType extends Type {
  readonly kind: "void" | "int" | "float";
  readonly #name: string;
  readonly #origin: TypeOrigin;
  readonly #number?: NumberFacts;

  constructor(origin: TypeOrigin, name = "", number?: NumberFacts) {
    super();
    this.kind = !number ? "void" : number.encoding === "float" ? "float" : "int";
    this.#name = name;
    this.#origin = origin;
    this.#number = number;
  }

  get name(): string {
    return this.#name;
  }

  get size(): number | null {
    return this.#number?.size ?? null;
  }

  get target(): null {
    return null;
  }

  get origin(): TypeOrigin {
    return this.#origin;
  }

  override get isSigned(): boolean {
    return this.#number?.isSigned ?? false;
  }

  override get encoding(): TypeEncoding | null {
    return this.#number?.encoding ?? null;
  }
}

interface NumberFacts {
  readonly size: number;
  readonly isSigned: boolean;
  readonly encoding: TypeEncoding;
}

const INTEGER_SIZES: Readonly<Record<string, number>> = { "char": 1, "short": 2, "int": 4, "long long": 8 };

/** One of C's own types or of <stdint.h>, by its name in the form that `canonicalName` gives. */
export function builtinType(name: string, origin: TypeOrigin): Type | undefined {
  const number = (size: number, isSigned: boolean, encoding: TypeEncoding = "integer") =>
    new BuiltinType(origin, name, { size, isSigned, encoding });
  if (name === "void") return new BuiltinType(origin);
  if (name === "float" || name === "double") return number(name === "float" ? 4 : 8, false, "float");
  if (name === "bool") return number(1, false, "bool");
  if (/^(s?size|u?intptr)_t$/.test(name)) return number(origin.pointerSize, /^(ss|i)/.test(name));
  const [, unsignedMark, bits] = /^(u?)int(8|16|32|64)_t$/.exec(name) ?? [];
  if (bits) return number(Number(bits) / 8, !unsignedMark);
  const [, sign, width] = /^(?:(unsigned|signed) )?(char|short|int|long|long long)$/.exec(name) ?? [];
  if (!width) return undefined;
  const size = INTEGER_SIZES[width] ?? origin.pointerSize;
  return number(size, sign !== "unsigned", width === "char" ? "character" : "integer");
}
