import { compareBigints, hex } from "../../bytes/address.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { readBits, writeBits } from "../../ctype/scalar.ts";
import type { Elf } from "../../elf/elf.ts";
import { wordBytesOf } from "../../elf/internals.ts";
import { sectionAddresses } from "../../elf/placement.ts";
import { unmappedReason } from "../../value/cell.ts";
import type { Storage, ValueMemory, ValueScope } from "../../value/scope.ts";
import { makeValue } from "../../value/value.ts";
import { type Dso, internalsOf } from "../dso.ts";
import { spanWithAddress } from "../tables/file_layout.ts";
import {
  abbreviatedVariable,
  describedVariable,
  nearVariables,
  type StaticVariable,
  symbolVariable,
  variableNamesIn,
  whyNoVariable,
} from "./variables.ts";

/** Bytes that the loader or linker writes: a pointer, or something that the file alone does not tell. */
interface Patch {
  readonly address: bigint;
  readonly size: number;
  /** What is added to the place's own bytes, or replaces them if the addend is in the relocation. */
  readonly value: bigint | string;
  readonly isAdded: boolean;
}

const WORD_RELOCATION = /_(64|32|ABS64|ABS32|ADDR64|ADDR32|GLOB_DAT|64_ABS64)$/;

/** An object's first section is at address 0. A pointer to its start is given as this, so that it is not NULL. */
const START_ALIAS = 0x70000000n;

function withoutAlias({ elf }: Dso, address: bigint): bigint {
  return elf?.header.type === "REL" && address >= START_ALIAS ? address - START_ALIAS : address;
}

/** The patches of a file's data, as if it were loaded at its link addresses. */
function patchesOf(elf: Elf): Patch[] {
  const isObject = elf.header.type === "REL";
  const size = wordBytesOf(elf);
  const [sections, starts] = [elf.sections(), sectionAddresses(elf)];
  const symbols = isObject ? elf.symbols() : elf.dynamicSymbols();
  const byIndex = new Map(symbols.map((symbol) => [symbol.index, symbol]));
  const tables = sections.filter(({ type, flags, info }) =>
    /^RELA?$/.test(type) && (isObject ? /^(?!.*X).*A/.test(sections[info]?.flags ?? "") : flags.includes("A"))
  );
  return tables.flatMap((table) =>
    elf.relocations(table).flatMap(
      ({ address: offset, type, symbolIndex, symbol: name, addend }): Patch[] => {
        const address = isObject ? starts[table.info] + offset : offset;
        const patch = (
          value: bigint | string,
          bytes = size,
        ) => [{ address, size: bytes, value, isAdded: addend === null }];
        const symbol = byIndex.get(symbolIndex);
        if (type.endsWith("_NONE")) return [];
        if (type.endsWith("_RELATIVE")) return patch(addend ?? 0n);
        if (type.endsWith("_COPY")) {
          return patch(`not in the file: the loader copies ${name} from a library`, symbol?.size);
        }
        const home = symbol?.sectionIndex == null ? undefined : starts[symbol.sectionIndex];
        const isNarrow = size === 8 && /32S?$/.test(type);
        if (!WORD_RELOCATION.test(type) || isNarrow || home === undefined || symbol!.section === "UND") {
          return patch(
            `not in the file: it is filled in when loading${name ? `, from ${name}` : ""}`,
            isNarrow ? 4 : size,
          );
        }
        return patch(symbol!.address + (isObject ? home : 0n) + (addend ?? 0n));
      },
    )
  ).sort((a, b) => compareBigints(a.address, b.address));
}

/** A file's data as it is before any code has run. */
class InitialMemory implements ValueMemory {
  #patches?: Patch[];

  constructor(readonly dso: Dso) {}

  read(address: bigint, length: number): Uint8Array | string {
    const { dso } = this;
    if (!dso.elf) return "not in the file: a debug file has no data, and the binary was not found";
    address = withoutAlias(dso, address);
    const stored = unlessUnreachable(() => dso.readAddress(address, length));
    if (!stored) {
      return spanWithAddress(internalsOf(dso).spans, address)
        ? `not in the file: it ends before ${hex(address + BigInt(length))}`
        : unmappedReason(address);
    }
    const patches = this.#patches ??= patchesOf(dso.elf);
    const end = address + BigInt(length);
    const first = Math.max(0, countAtMost(patches.length, (index) => patches[index].address, address) - 1);
    for (let index = first; index < patches.length && patches[index].address < end; index++) {
      const patch = patches[index];
      const offset = Number(patch.address - address);
      if (offset + patch.size <= 0) continue;
      const word = this.#patched(patch);
      if (typeof word === "string") return word;
      stored.set(word.subarray(Math.max(0, -offset), length - offset), Math.max(0, offset));
    }
    return stored;
  }

  #patched({ address, size, value, isAdded }: Patch): Uint8Array | string {
    if (typeof value === "string") return value;
    const bytes = unlessUnreachable(() => this.dso.readAddress(address, size)) ?? new Uint8Array(size);
    const field = { bytes, byteOrder: this.dso.elf!.byteOrder, start: 0, width: 8 * size };
    const pointer = value + (isAdded ? readBits(field) : 0n);
    writeBits(field, pointer === 0n && this.dso.elf!.header.type === "REL" ? START_ALIAS : pointer);
    return bytes;
  }
}

/** A thread-local's initial value is in the template that each thread's block is copied from. */
function storageOf(dso: Dso, { type, place }: StaticVariable): Storage {
  if ("compute" in place) return place.compute(fileScopeOf(dso).memory, 0n);
  if (!("threadOffset" in place)) return place;
  const template = (dso.elf ?? dso.debugElf)?.segments().find(({ type }) => type === "TLS");
  if (!template) return { reason: "not in the file: a thread-local is placed only by linking" };
  if (place.threadOffset < template.fileSize) return { address: template.address + place.threadOffset };
  return { bytes: new Uint8Array(Math.min(type.size ?? 0, template.memorySize, LIMITS.valueBytes)) };
}

/** The symbol of one binary that holds a link address. */
export function symbolIn(dso: Dso, address: bigint): { name: string; offset: number } | undefined {
  const { symbol, offset } = dso.symbolize(address, { symbolsOnly: true });
  return symbol ? { name: symbol.name, offset: Number(offset ?? 0) } : undefined;
}

const scopes = new WeakMap<Dso, ValueScope>();

/** A binary on its own, as the scope of its initial values. */
export function fileScopeOf(dso: Dso): ValueScope {
  const scope: ValueScope = scopes.get(dso) ?? {
    path: dso.path,
    machine: dso.machine,
    memory: new InitialMemory(dso),
    get types() {
      return dso.types;
    },
    symbolAt: (address) => symbolIn(dso, withoutAlias(dso, address)),
    classNamed: (name) => unlessUnreachable(() => dso.findType(name)),
    functionTypeAt: (address) => internalsOf(dso).data.functionTypeAt(address),
    implementorAt: (vtable) => internalsOf(dso).data.implementorAt(vtable),
    findVariable(name) {
      const found = describedVariable(dso, name) ?? symbolVariable(dso, name) ??
        abbreviatedVariable(dso, name);
      return found && makeValue(found.type, storageOf(dso, found), scope);
    },
    variableNames: (test) => variableNamesIn(dso, test),
    whyNoVariable: (name) =>
      whyNoVariable(name, nearVariables(dso, name), internalsOf(dso).data.whyIncomplete()),
  };
  scopes.set(dso, scope);
  return scope;
}
