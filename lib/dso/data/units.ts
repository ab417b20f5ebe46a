import { type AddressRange, compareBigints } from "../../bytes/address.ts";
import { ObjscopeError, tolerate } from "../../bytes/error.ts";
import { TypedName } from "../../symbol/typed_name.ts";
import { qualifiedName } from "../../dwarf/data/names.ts";
import { DW_AT, DW_TAG, languageName } from "../../dwarf/die/codes.ts";
import type { Die } from "../../dwarf/die/die.ts";
import type { DieTree } from "../../dwarf/die/tree.ts";

/** What one source file contributed to a binary. */
export interface CompileUnit {
  /** The source file, as it was given to the compiler. */
  readonly name: string;
  /** The compiler's working directory. */
  readonly directory: string | null;
  /** Such as `C`, `C++`, `Rust` or `assembly`. */
  readonly language: string | null;
  /** The compiler, often with its flags. */
  readonly producer: string | null;
  /** The version of DWARF. */
  readonly version: number;
  /** Its code, in link addresses. Code that the linker dropped is left out. */
  readonly ranges: readonly AddressRange[];
  /** The bytes of that code. */
  readonly size: number;
}

/** One inlined copy of a function. */
export interface InlinedCall {
  /** The inlined function, with its namespaces and template arguments. */
  readonly name: string;
  /** The lowest link address of the copy. */
  readonly address: bigint;
  /** The bytes of all its ranges, which include whatever was inlined into it. */
  readonly size: number;
  readonly ranges: readonly AddressRange[];
  /** The function whose source has the call. It may be inlined itself. */
  readonly caller: string;
  /** The function that the code ended up in. */
  readonly function: string;
  /** The place of the call. */
  readonly file: string | null;
  readonly line: number | null;
}

function sizeOf(ranges: readonly AddressRange[]): number {
  return ranges.reduce((sum, { start, end }) => sum + Number(end - start), 0);
}

export function compileUnitsOf(tree: DieTree): CompileUnit[] {
  const { strings } = tree.dwarf.context;
  return tree.compileUnits().flatMap((body) =>
    tolerate(tree.warnings, () => {
      const skeleton = body.list.skeleton ?? body;
      const ranges = tree.borrow(skeleton).root.ranges();
      const { root } = tree.borrow(body);
      return [{
        name: root.name || strings.text(skeleton.splitName()),
        directory: strings.text(skeleton.directory()) || null,
        language: languageName(body.language),
        producer: root.string(DW_AT.producer) ?? null,
        version: body.header.version,
        ranges,
        size: sizeOf(ranges),
      }];
    }) ?? []
  ).toArray();
}

export function inlinedCallsOf(tree: DieTree, name: string): InlinedCall[] {
  if (typeof name !== "string") throw new ObjscopeError("usage", "Cannot search for that: expected a name");
  const typed = new TypedName(name.replace(/(?<!operator)\(.*\)( const)?$/s, ""));
  const isMangled = /^_[ZR]/.test(name);
  const isWanted = (origin: Die) =>
    isMangled ? origin.linkageName === name : origin.name === typed.text ||
      (origin.name.startsWith(typed.key) && typed.abbreviates(qualifiedName(origin)));
  const calls: InlinedCall[] = [];
  for (const unit of tree.compileUnits()) {
    tolerate(tree.warnings, () => {
      const verdicts = new Map<number, boolean>();
      for (const die of tree.borrow(unit).withTag(DW_TAG.inlined_subroutine)) {
        const { origin } = die;
        if (!origin) continue;
        const isOwn = origin.unit === die.unit;
        const verdict = (isOwn ? verdicts.get(origin.position) : undefined) ?? isWanted(origin);
        if (isOwn) verdicts.set(origin.position, verdict);
        if (verdict) calls.push(...callOf(die));
      }
    });
  }
  return calls.sort((a, b) => compareBigints(a.address, b.address));
}

/** Empty for a call that has no code. */
function callOf(die: Die): InlinedCall[] {
  const ranges = die.ranges().sort((a, b) => compareBigints(a.start, b.start));
  const callers: Die[] = [];
  for (let scope = die.parent; scope && callers.at(-1)?.tag !== DW_TAG.subprogram; scope = scope.parent) {
    if (scope.tag === DW_TAG.inlined_subroutine || scope.tag === DW_TAG.subprogram) callers.push(scope);
  }
  // In a function that the linker dropped, offsets from its start could pass for addresses.
  if (ranges.length === 0 || !callers.at(-1)?.ranges().length) return [];
  return [{
    name: qualifiedName(die),
    address: ranges[0].start,
    size: sizeOf(ranges),
    ranges,
    caller: qualifiedName(callers[0]),
    function: qualifiedName(callers.at(-1)!),
    file: die.unit.tree.fileOf(die, DW_AT.call_file) ?? null,
    line: die.number(DW_AT.call_line) ?? null,
  }];
}
