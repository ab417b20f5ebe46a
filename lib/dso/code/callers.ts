import type { AddressLike } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { type Instruction, isDirectTransfer } from "../../disasm/instruction.ts";
import type { SymbolRange } from "../../symbol/symbol_index.ts";
import { type Dso, internalsOf } from "../dso.ts";
import type { Frame } from "../location.ts";
import { codeOf } from "./binary_code.ts";
import { dsoListing } from "./listing.ts";
import { selectedRanges } from "./selection.ts";

/** An instruction that calls a function. Its `symbol` is the caller, and its `targetName` says how it gets there. */
export interface CallSite extends Instruction {
  /** The caller jumps to the function, which then returns to the caller's caller. */
  readonly isTailCall: boolean;
  /** The source line of the call and the functions inlined there, innermost first. Empty without DWARF. */
  readonly frames: readonly Frame[];
}

/** A local call on ppc64 skips the instructions that set up the TOC pointer. */
const PPC64_LOCAL_ENTRY = 8n;

/** What a listing adds to the name of a stub or a GOT slot, and what GNU ld and lld add on PowerPC. */
const STUB_AFFIXES = /@.*|^__plt_|^[0-9a-f]{8}\.(got2\.)?plt_(call|call32|pic32)\./g;

export function callersOf(dso: Dso, what: AddressLike): CallSite[] {
  if (what === undefined || typeof what === "object") {
    throw new ObjscopeError(
      "usage",
      "Cannot find the callers of that: expected a function's name or address",
    );
  }
  codeOf(dso).checkFile();
  const { entries, names } = calleeOf(dso, what);
  const { symbols } = internalsOf(dso);
  const sites: Instruction[] = [];
  for (const batch of dsoListing(dso, undefined, {})) {
    for (const instruction of batch) {
      const { kind, target, targetName, address, offset, symbol } = instruction;
      if (kind !== "call" && kind !== "jump" && kind !== "branch") continue;
      // MIPS calls through a register, and in an object file a relocation says where to.
      const isKnown = isDirectTransfer(instruction) || instruction.relocations?.[0].type === "R_MIPS_JALR";
      const reaches = (isKnown && entries.has(target!)) ||
        (targetName !== null && names.has(targetName.replace(STUB_AFFIXES, "")));
      if (!reaches) continue;
      // A jump back to the function's own start is a loop, and a stub only passes a call on.
      const isLoop = offset !== null && entries.has(address - BigInt(offset));
      const isStub = symbol?.endsWith("@plt") || symbols.symbolAt(address)?.type === "plt";
      if (kind === "call" || !(isLoop || isStub)) {
        sites.push({ ...instruction, bytes: instruction.bytes.slice() });
      }
    }
  }
  return dso.symbolizeMany(sites.map(({ address }) => address)).map(({ frames }, index) => (
    { ...sites[index], isTailCall: sites[index].kind !== "call", frames }
  ));
}

/** Where the function starts, and the names by which a stub, a GOT slot or a relocation may refer to it. */
function calleeOf(dso: Dso, what: AddressLike): { entries: Set<bigint>; names: Set<string> } {
  const { symbols, code } = internalsOf(dso);
  const imports = typeof what === "string" ? importsNamed(dso, what.replace(/@(plt|got)$/, "")) : [];
  if (imports.length > 0) return { entries: new Set(), names: new Set(imports) };
  const starts = selectedRanges(dso, what, dso.path).map(({ start }) => start)
    .filter((start, index) => index === 0 || !/\.cold(\.\d+)?$/.test(symbols.symbolAt(start)?.rawName ?? ""));
  const spellings = (symbol: SymbolRange | undefined) =>
    symbol && symbol.binding !== "local" ? [symbol.name, ...symbol.aliases] : [];
  const isPpc64 = code?.machine === "EM_PPC64";
  return {
    entries: new Set(starts.flatMap((start) => isPpc64 ? [start, start + PPC64_LOCAL_ENTRY] : [start])),
    names: new Set(starts.flatMap((start) => spellings(symbols.symbolAt(start)))),
  };
}

/** The imports that have this name, mangled or not, as a listing shows them. */
export function importsNamed(dso: Dso, typed: string): string[] {
  const elf = internalsOf(dso).code;
  if (!elf) return [];
  const { names } = codeOf(dso);
  return (elf.header.type === "REL" ? elf.symbols() : elf.dynamicSymbols()).flatMap(({ name, section }) => {
    const readable = section === "UND" ? names.readable(name) : undefined;
    return readable && (name === typed || readable === typed || readable.startsWith(`${typed}(`))
      ? readable
      : [];
  });
}
