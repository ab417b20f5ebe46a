// What a function's entries say of its arguments, its locals and the calls that it makes.
import { checkLimit } from "../../bytes/limits.ts";
import { DW_AT, DW_TAG } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import type { DieTree } from "../die/tree.ts";

export interface Local {
  readonly die: Die;
  readonly name: string;
  readonly isArgument: boolean;
  /** Which of the functions at the address has it, counted from the innermost inlined call. */
  readonly depth: number;
}

/** What is in scope at one address. */
export interface CodeScope {
  /** The function whose machine code this is. */
  readonly function: Die;
  /** Function by function from the innermost: its arguments, then its locals from the innermost block outwards. */
  readonly locals: readonly Local[];
}

const BLOCKS: readonly number[] = [DW_TAG.lexical_block, DW_TAG.try_block, DW_TAG.catch_block];
const CALL_SITES: readonly number[] = [DW_TAG.call_site, DW_TAG.GNU_call_site];

/** Undefined if no function's entry covers the link address. */
export function scopeAt(tree: DieTree, address: bigint): CodeScope | undefined {
  const functions = tree.functionsAt(address);
  const locals = functions.flatMap((each, depth) => {
    const found = variablesIn(each, address, 0).map((die) => (
      { die, name: die.name, isArgument: die.tag === DW_TAG.formal_parameter, depth }
    )).filter(({ name }) => name !== "");
    return found.sort((a, b) => Number(b.isArgument) - Number(a.isArgument));
  });
  return functions.length > 0 ? { function: functions.at(-1)!, locals } : undefined;
}

function checkNesting(die: Die, nesting: number): void {
  checkLimit("depth", nesting, "the nesting of blocks", { path: die.unit.base.info.path });
}

function ownVariables(children: readonly Die[]): Die[] {
  return children.flatMap((die) => die.tag === DW_TAG.GNU_formal_parameter_pack ? die.children() : [die])
    .filter((die) =>
      (die.tag === DW_TAG.variable || die.tag === DW_TAG.formal_parameter) && !die.has(DW_AT.declaration)
    );
}

function variablesIn(scope: Die, address: bigint, nesting: number): Die[] {
  checkNesting(scope, nesting);
  const children = scope.children();
  // A block that states no code is only a grouping.
  const isOpen = (block: Die) =>
    !(block.has(DW_AT.low_pc) || block.has(DW_AT.ranges)) ||
    block.ranges().some(({ start, end }) => start <= address && address < end);
  const inner = children.filter((die) => BLOCKS.includes(die.tag) && isOpen(die))
    .flatMap((block) => variablesIn(block, address, nesting + 1));
  const own = ownVariables(children);
  // A copy of an inlined function may leave out variables, and list the others in any order.
  const declared = ownVariables(scope.reference(DW_AT.abstract_origin)?.children() ?? []);
  const copies = new Map(
    [...inner, ...own].map((die) => [die.reference(DW_AT.abstract_origin)?.position, die]),
  );
  const inOrder = declared.map((die) => copies.get(die.position) ?? die);
  return [...new Set([...inner, ...inOrder, ...own])];
}

/** One call in a function's code, with the values that the compiler knows it to pass. */
export interface CallEntry {
  readonly die: Die;
  /** The link address after the call. For a tail call it may be missing. */
  readonly returnAddress: bigint | undefined;
  /** A link address inside the instruction. */
  readonly address: bigint | undefined;
  readonly isTailCall: boolean;
}

/** The calls of a function and of all that was inlined into it. */
export function callsIn(scope: Die, nesting = 0): CallEntry[] {
  checkNesting(scope, nesting);
  const { tree } = scope.unit;
  return scope.children().flatMap((die) => {
    if (BLOCKS.includes(die.tag) || die.tag === DW_TAG.inlined_subroutine) return callsIn(die, nesting + 1);
    if (!CALL_SITES.includes(die.tag)) return [];
    const after = die.address(DW_AT.call_return_pc) ?? die.address(DW_AT.low_pc);
    // The address after a call that never returns may be outside all code.
    const last = after === undefined ? undefined : tree.linkAddress(after - 1n);
    return [{
      die,
      returnAddress: last === undefined ? undefined : last + 1n,
      address: last ?? tree.linkAddress(die.address(DW_AT.call_pc)),
      isTailCall: die.flag(DW_AT.call_tail_call) || die.flag(DW_AT.GNU_tail_call),
    }];
  });
}

/** The link address at which a function is entered. Compilers list its cold part after that. */
export function entryOf(die: Die): bigint | undefined {
  return die.ranges()[0]?.start;
}
