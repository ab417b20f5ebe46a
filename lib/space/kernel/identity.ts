import { unlessUnreachable } from "../../bytes/error.ts";
import { stringAt } from "../../bytes/text.ts";
import { type Dso, internalsOf } from "../../dso/dso.ts";
import { symbolTableOf } from "../../elf/symbols.ts";
import type { SymbolRange } from "../../symbol/symbol_index.ts";
import { imageRange } from "./tables.ts";

const SAMPLES = 64;

/** The release that a vmlinux gives in its banner. Its modules are filed under that. */
export function kernelRelease(kernel: Dso): string | undefined {
  const table = kernel.elf ? symbolTableOf(kernel.elf, "SYMTAB") : undefined;
  const banner = table && kernel.findSymbol("linux_banner", { exact: true });
  const bytes = banner && unlessUnreachable(() => kernel.readAddress(banner.address, banner.size));
  return bytes && /^Linux version (\S+)/.exec(stringAt(bytes, 0))?.[1];
}

function isNamedAt(dso: Dso, name: string, address: bigint): boolean {
  const symbol = internalsOf(dso).symbols.symbolAt(address);
  return symbol?.address === address && [symbol.rawName, ...symbol.aliases].includes(name);
}

/** The address of a symbol that is likely at `guess`, or at the start of .text: those are cheaper than a search. */
export function addressOfMark(dso: Dso, name: string, guess = 0n): bigint | undefined {
  const text = (dso.elf ?? dso.debugElf)?.section(".text")?.address ?? guess;
  return [text, guess].find((address) => isNamedAt(dso, name, address)) ??
    dso.findSymbol(name, { exact: true })?.address;
}

/** The KASLR slide. Undefined if sampled functions have moved by different amounts, as between two builds. */
export function slideBetween(vmlinux: Dso, kallsyms: Dso): bigint | undefined {
  const { symbols } = internalsOf(kallsyms);
  const start = imageRange(kallsyms)?.start ?? 0n;
  const marks = ["_stext", "_text", symbols.symbolAt(start)?.rawName ?? ""].values().flatMap((name) => {
    const running = addressOfMark(kallsyms, name, start);
    const linked = running === undefined ? undefined : addressOfMark(vmlinux, name);
    return linked === undefined ? [] : [running! - linked];
  });
  const slide = marks.next().value;
  if (slide === undefined) return undefined;
  const sample = new Set(
    Array.from({ length: SAMPLES }, (_, step) => symbols.symbol(Math.floor(step * symbols.count / SAMPLES))),
  );
  const hasMovedOtherwise = ({ address, rawName, type, module }: SymbolRange) => {
    if (type !== "function" || module) return false;
    const linked = BigInt.asUintN(64, address - slide);
    if (isNamedAt(vmlinux, rawName, linked)) return false;
    const namesakes = vmlinux.findSymbols(rawName, { exact: true });
    return namesakes.length > 0 && namesakes.every((each) => each.address !== linked);
  };
  return [...sample].some(hasMovedOtherwise) ? undefined : slide;
}
