// What a user means by the operand of `disassemble`: a name, an address, a range, a section or a source line.
import { type AddressLike, type AddressRange, hex, parseHex, toAddress } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import type { SymbolRange } from "../../symbol/symbol_index.ts";
import { EXACT, type SymbolSearchOptions, TypedSymbol } from "../../symbol/symbol_names.ts";
import type { Location } from "../location.ts";

/**
 * Which code to list: a function's name or glob, an address in a function, `"name+0x1c"`, a range as
 * `"START..END"` or `{ start, end }`, a section such as `".plt"`, or a source line such as `"http.c:88"`.
 */
export type CodeSelection = AddressLike | { readonly start: AddressLike; readonly end: AddressLike };

/** What a DSO and an address space both offer. */
export interface Searchable {
  findSymbols(pattern: string | RegExp, options?: SymbolSearchOptions & { dso?: string }): SymbolRange[];
  findLine(path: string, line: number): readonly { readonly address: bigint; readonly end: bigint }[];
  symbolize(address: bigint, options: { symbolsOnly: true }): Location;
}

/** How much is shown at an address that is in no known function. */
const BYTES_WITHOUT_FUNCTION = 64n;
const COLD_PART = /\.cold(\.\d+)?$/;

const rangeOf = ({ address, end }: { address: bigint; end: bigint }) => ({ start: address, end });

/** The ranges that `what` stands for, in the order in which to show them. `path` is for messages. */
export function selectedRanges(target: Searchable, what: CodeSelection, path: string): AddressRange[] {
  if (typeof what === "object" && what !== null) return [checkedRange(what.start, what.end)];
  if (typeof what !== "string" || /^0x[0-9a-f]+$/i.test(what)) return functionAt(target, toAddress(what));
  const [, start, end] = /^(\w+)\.\.(\w+)$/.exec(what) ?? [];
  if (start) return [checkedRange(start, end)];
  const [, file, line] = /^(.*[^:]):([1-9]\d{0,8})$/s.exec(what) ?? [];
  if (file) {
    const ranges = target.findLine(file, Number(line)).map(rangeOf);
    if (ranges.length > 0) return ranges;
    throw new ObjscopeError("not-found", `no code for ${what} (objscope lookup says why)`, { path });
  }
  const name = what.replace(/\+0x[0-9a-f]+(\/0x[0-9a-f]+)?$/i, "");
  // `add` and `face` are names before they are numbers.
  const address = parseHex(name.replace(/^fn@/, ""));
  if (address !== undefined && target.findSymbols(name, EXACT).length === 0 && /\d/.test(name)) {
    return functionAt(target, toAddress(address));
  }
  return withColdParts(target, findFunctions(target, name, path)).map(rangeOf);
}

function checkedRange(from: AddressLike, to: AddressLike): AddressRange {
  const [start, end] = [toAddress(from), toAddress(to)];
  if (start < end) return { start, end };
  throw new ObjscopeError(
    "usage",
    `Cannot use ${hex(start)}..${hex(end)} as a range: it must end after it starts`,
  );
}

function functionAt(target: Searchable, address: bigint): AddressRange[] {
  const { symbol, bounds } = target.symbolize(address, { symbolsOnly: true });
  if (symbol) return withColdParts(target, [symbol]).map(rangeOf);
  return [bounds ? rangeOf(bounds) : { start: address, end: address + BYTES_WITHOUT_FUNCTION }];
}

/** The compiler moves a function's unlikely paths to a symbol of their own, `NAME.cold`. */
export function withColdParts(target: Searchable, functions: readonly SymbolRange[]): SymbolRange[] {
  const parts = functions.flatMap((own) => {
    if (COLD_PART.test(own.rawName)) return [own];
    const names = [own.rawName, ...own.aliases].flatMap((name) => [`${name}.cold`, `${name}.cold.1`]);
    const cold = names.flatMap((name) => /[*?[]/.test(name) ? [] : target.findSymbols(name, EXACT));
    return [own, ...coldPartsOf(target, own, cold)];
  });
  return [...new Map(parts.map((part) => [part.address, part])).values()];
}

/** Static functions may share a name. The linker lays out their cold parts in the same order as they are. */
function coldPartsOf(target: Searchable, own: SymbolRange, cold: SymbolRange[]): SymbolRange[] {
  if (cold.length === 0) return cold;
  const inOrder = (symbols: SymbolRange[]) => symbols.toSorted((a, b) => Number(a.address - b.address));
  const namesakes = inOrder(target.findSymbols(own.rawName, EXACT).filter(({ type }) => type === own.type));
  if (namesakes.length <= 1) return cold;
  const position = namesakes.findIndex(({ address }) => address === own.address);
  return namesakes.length === cold.length ? inOrder(cold).slice(position, position + 1) : [];
}

/**
 * The functions that a name stands for as people type it: `walk` finds `app::walk(Node*)` and `walk.isra.0`.
 * Throws, with the near matches, if it fits no function, or fits functions of several scopes.
 */
export function findFunctions(target: Searchable, name: string, path: string): SymbolRange[] {
  const exact = target.findSymbols(name, EXACT);
  const isFunction = ({ type, rawName }: SymbolRange) => type !== "object" && !COLD_PART.test(rawName);
  if (exact.length > 0) return exact.some(isFunction) ? exact.filter(isFunction) : exact;
  const [, dso, bare] = /^(?:([^!]+)(?<!operator)!)?(.*)$/s.exec(name)!;
  const functions = (pattern: RegExp) => target.findSymbols(pattern, { dso }).filter(isFunction);
  const typed = new TypedSymbol(bare);
  const found = typed.choose(functions(typed.candidates), (symbol) => symbol.name, path);
  if (found.length > 0) return found;
  const near = functions(typed.nearCandidates).map((symbol) => symbol.name);
  throw typed.notFound(`no function named ${name}`, near, path, "it may have been inlined or stripped");
}
