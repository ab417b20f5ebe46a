import { ObjscopeError } from "../../bytes/error.ts";
import type { Dso } from "../../dso/mod.ts";
import { ToolAnswers } from "../../render/front_end/answers.ts";
import type { Style } from "../../render/front_end/style.ts";

/** A binary that a client of addr2line or llvm-symbolizer asks about. */
export class ToolBinary {
  /** The answers to the latest call of `resolve`. */
  readonly answers: ToolAnswers;

  constructor(readonly dso: Dso, readonly style: Style) {
    // A file that cannot be read is refused now, before any input is awaited.
    if (dso.type === "not-found") throw new ObjscopeError("not-found", "no such binary", { path: dso.path });
    this.answers = new ToolAnswers(style);
  }

  /** With `oneOff` this must be the only call, since `answers` keeps names by their numbers in the lookup. */
  resolve(addresses: BigUint64Array, oneOff: boolean): void {
    this.answers.take(this.dso.symbolizeMany(addresses, { oneOff }));
  }

  /** The address that `name` or `name+offset` stands for. */
  addressOfName(text: string): bigint | undefined {
    const [, name, offset = "0"] = /^([^*?[]+?)(?:\+(0x[\da-f]{1,16}|\d{1,19}))?$/is.exec(text) ?? [];
    const symbol = name && /\w/.test(name) ? this.dso.findSymbol(name, { exact: true }) : undefined;
    return symbol && BigInt.asUintN(64, symbol.address + BigInt(offset));
  }
}
