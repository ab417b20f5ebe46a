import { tolerate } from "../../bytes/error.ts";
import { builtinType } from "../../ctype/builtin.ts";
import { ambiguity, canonicalName, listed, TypedName } from "../../symbol/typed_name.ts";
import { withoutAliases } from "../../ctype/parts.ts";
import type { Type } from "../../ctype/type.ts";
import { qualifiedName } from "../../dwarf/data/names.ts";
import { constantBytesOf, fixedPlaceOf } from "../../dwarf/data/variables.ts";
import { DW_AT, DW_TAG } from "../../dwarf/die/codes.ts";
import type { Die } from "../../dwarf/die/die.ts";
import type { DieUnit } from "../../dwarf/die/unit.ts";
import { demangle } from "../../demangle/mod.ts";
import type { ElfSymbol } from "../../elf/symbols.ts";
import type { Storage, ValueMemory } from "../../value/scope.ts";
import { type Dso, internalsOf } from "../dso.ts";
import { computedStorage } from "./computed.ts";
import { spanWithAddress } from "../tables/file_layout.ts";

/** A global or static variable of one binary. */
export interface StaticVariable {
  readonly type: Type;
  /** An `address` here is a link address. */
  readonly place: Storage | { readonly threadOffset: bigint } | {
    /** `bias` is what the binary was moved by. */
    compute(memory: ValueMemory, bias: bigint): Storage;
  };
  /** The symbol's name, if the variable is visible to other binaries. */
  readonly exportedAs?: string;
}

/** `'main.c'::count` or `main.c::count`, as gdb has it, for a static that several files have. */
const IN_FILE = /^(?:'([^']+)'|([\w/+-]+\.(?:c|cc|cpp|cxx|h|hpp|rs)))::(.*)$/s;

/** Rust's `thread_local!` keeps its value in a hidden static, inside a function under the name that it declares. */
const RUST_THREAD_LOCAL_KEYS = ["__RUST_STD_INTERNAL_VAL", "VAL", "__KEY"];
const RUST_THREAD_LOCAL = /^(.*?)::(?:__getit|\{constant#\d+\}::\{closure#\d+\})::\w+$/;

function splitFile(text: string): { file?: string; typed: TypedName } {
  const [, quoted, bare, name = text] = IN_FILE.exec(text) ?? [];
  const typed = new TypedName(name.replace(/(?<=\w)\([^()]*\)( const)?(?=::)/g, ""));
  return { file: quoted ?? bare, typed };
}

function isExternal(die: Die): boolean {
  return die.holderOf(DW_AT.external) !== undefined;
}

/** The source file's unit. With link-time optimization, a variable's place is in another unit, which refers to this. */
function homeOf(die: Die): DieUnit {
  const { unit } = die.reference(DW_AT.abstract_origin) ?? die;
  return unit.root.tag === DW_TAG.compile_unit ? unit : die.unit;
}

function isInFunction({ parent }: Die): boolean {
  return parent?.tag === DW_TAG.subprogram || parent?.tag === DW_TAG.lexical_block;
}

function unitNameOf(die: Die): string {
  return homeOf(die).root.name;
}

function placeOf(dso: Dso, die: Die): StaticVariable["place"] {
  const { data, debugInfo, spans } = internalsOf(dso);
  const fixed = fixedPlaceOf(die);
  if (fixed?.isThreadLocal) return threadPlaceOf(dso, die, fixed.address);
  const size = data.dwarfTypes!.typeOf(die).size ?? 0;
  if (!fixed && die.block(DW_AT.location)?.length) {
    return { compute: (memory, bias) => computedStorage(die, size, memory, bias - debugInfo!.bias) };
  }
  const bytes = constantBytesOf(die, size);
  if (!fixed) return bytes ? { bytes } : { reason: "optimized out" };
  const address = BigInt.asUintN(64, fixed.address - debugInfo!.bias);
  // A linker leaves 0 or -1 as the address of a variable that it dropped. The kernel's per-CPU data is at 0.
  const isDropped = fixed.address === 0n
    ? !dso.findSymbol(die.linkageName ?? die.name, { exact: true })
    : !spanWithAddress(spans, address);
  return isDropped && spans.length > 0 ? { reason: "optimized out" } : { address };
}

function threadPlaceOf({ elf, debugElf }: Dso, die: Die, stated: bigint): StaticVariable["place"] {
  const segment = (elf ?? debugElf)?.segments().find(({ type }) => type === "TLS");
  const symbols = () => debugElf?.symbols().filter(({ type }) => type === "TLS") ?? [];
  // Compilers add to the symbol of a function's static, as in `name.0` and `function.name`.
  const mayBeOwn = ({ name }: ElfSymbol) => name.includes(die.linkageName ?? die.name);
  const at = (offset: bigint) =>
    symbols().filter(({ address, section }) => address === offset && section !== "UND");
  // With split DWARF, gcc 12 asks the linker for the address instead of the offset. GNU ld then gives an address
  // in the TLS segment, while gold and lld give the offset all the same. In a large block, both readings may fit.
  const fromStart = stated - (segment?.address ?? 0n);
  const isAddress = segment && die.unit.base.list.skeleton && fromStart >= 0n &&
    fromStart < segment.memorySize &&
    (stated >= segment.memorySize || (at(fromStart).some(mayBeOwn) && !at(stated).some(mayBeOwn)));
  if (isAddress) return { threadOffset: fromStart };
  // A linker leaves 0 or -1 as the offset of a variable that it dropped.
  const first = segment && stated === 0n ? at(0n) : [];
  const isDropped = segment
    ? stated > segment.memorySize || (first.length > 0 && !first.some(mayBeOwn))
    : false;
  return isDropped ? { reason: "optimized out" } : { threadOffset: stated };
}

/** The variable that an entry describes. */
export function variableOfEntry(
  dso: Dso,
  die: Die,
  place: StaticVariable["place"] = placeOf(dso, die),
): StaticVariable {
  return {
    type: withSymbolLength(dso, internalsOf(dso).data.dwarfTypes!.typeOf(die), place),
    place,
    exportedAs: isExternal(die) ? die.linkageName ?? die.name : undefined,
  };
}

/**
 * The variable that the DWARF has under a name. An external one is meant before any static. With `needsFunction`,
 * a function's static is found only under its function's name.
 */
export function describedVariable(dso: Dso, text: string, needsFunction = false): StaticVariable | undefined {
  const types = internalsOf(dso).data.dwarfTypes;
  if (!types) return undefined;
  const { file, typed } = splitFile(text);
  const found: { die: Die; name: string; place: StaticVariable["place"] }[] = [];
  for (const die of types.names.withKey(typed.key, true)) {
    const isFinal = tolerate(types.tree.warnings, () => {
      // Rust's `no_mangle` and C++'s `extern "C"` put a name outside its namespace.
      const isUnmangled = isExternal(die) && (die.linkageName ?? die.name) === typed.text;
      const name = isUnmangled ? typed.text : qualifiedName(die);
      if (!typed.abbreviates(name) || (file && !`/${unitNameOf(die)}`.endsWith(`/${file}`))) return false;
      if (needsFunction && !text.includes("::") && isInFunction(die)) return false;
      const place = placeOf(dso, die);
      found.push({ die, name, place });
      return typed.is(name) && !("reason" in place) && (file !== undefined || isExternal(die));
    });
    if (isFinal) break;
  }
  for (const key of found.length === 0 ? RUST_THREAD_LOCAL_KEYS : []) {
    for (const die of types.names.withKey(key, true)) {
      tolerate(types.tree.warnings, () => {
        const name = RUST_THREAD_LOCAL.exec(qualifiedName(die))?.[1];
        if (name && typed.abbreviates(name)) found.push({ die, name, place: placeOf(dso, die) });
      });
    }
  }
  const named = typed.choose(found, ({ name }) => name, dso.path)?.name;
  const alike = found.filter(({ name }) => name === named);
  const present = alike.filter(({ place }) => !("reason" in place));
  const chosen = present.find(({ die }) => isExternal(die)) ?? present[0] ?? alike[0];
  if (!chosen) return undefined;
  const addresses = new Set(
    present.flatMap(({ place }) => Object.values(place).filter((each) => typeof each === "bigint")),
  );
  if (!isExternal(chosen.die) && addresses.size > 1 && !file) {
    throw ambiguity(text, present.map(({ die }) => `'${unitNameOf(die)}'::${named}`), dso.path);
  }
  return variableOfEntry(dso, chosen.die, chosen.place);
}

/**
 * The global or static that a plain name means in a function's source: the one of its own file, in the innermost
 * namespace or class around it. For a variable that another binary defines, the result is its whole name.
 */
export function variableSeenFrom(dso: Dso, code: Die, name: string): StaticVariable | string | undefined {
  const { names } = internalsOf(dso).data.dwarfTypes!;
  const home = homeOf(code);
  const place = canonicalName(qualifiedName(code));
  const wholeName = (die: Die) => canonicalName(qualifiedName(die));
  const isVisible = (die: Die) => place.startsWith(wholeName(die).slice(0, -name.length));
  const [nearest] = home.withTag(DW_TAG.variable).filter((die) => die.name === name && isVisible(die))
    .toArray().sort((a, b) =>
      wholeName(b).length - wholeName(a).length ||
      Number(b.has(DW_AT.location)) - Number(a.has(DW_AT.location))
    );
  if (!nearest) return undefined;
  const isSame = (die: Die) =>
    wholeName(die) === wholeName(nearest) &&
    (isExternal(nearest) ? isExternal(die) : homeOf(die).base === home.base);
  const definition = nearest.has(DW_AT.location) || nearest.has(DW_AT.const_value)
    ? nearest
    : names.withKey(name, true).find((die) => die.has(DW_AT.location) && isSame(die));
  return definition || !isExternal(nearest)
    ? variableOfEntry(dso, definition ?? nearest)
    : wholeName(nearest);
}

/** A weak or assembled array may be described without its length, which its symbol tells. */
function withSymbolLength(dso: Dso, type: Type, place: StaticVariable["place"]): Type {
  const { length, target } = withoutAliases(type);
  if (length !== 0 || !target?.size || !("address" in place)) return type;
  const symbol = internalsOf(dso).symbols.symbolAt(place.address);
  return symbol?.address === place.address && !symbol.isSizeInferred
    ? target.array(Math.floor(symbol.size / target.size))
    : type;
}

/**
 * The type that an entry without a location gives a symbol. That is a declaration, or a thread-local on arm64,
 * where gcc describes no place for one. A variable template's entry counts too, as its name lacks the arguments.
 */
function declaredType(dso: Dso, rawName: string, size: number): Type | undefined {
  const types = internalsOf(dso).data.dwarfTypes;
  if (!types) return undefined;
  const { tree } = types;
  for (const unit of tree.compileUnits()) {
    const type = tolerate(tree.warnings, () => {
      const die = tree.borrow(unit).withTag(DW_TAG.variable).find((each) =>
        (!each.has(DW_AT.location) || each.linkageName !== undefined) &&
        (each.linkageName ?? each.name) === rawName &&
        (isExternal(each) || each.parent?.position === unit.header.rootAt)
      );
      return die && types.typeOf(die);
    });
    if (type && (type.size === size || type.resolved.length === 0 || size === 0)) return type;
  }
}

/** A function, or a variable whose place only a symbol tells. If nothing gives it a type, it is plain bytes. */
export function symbolVariable(dso: Dso, name: string): StaticVariable | undefined {
  const { data } = internalsOf(dso);
  if (/[*?[]/.test(name)) return undefined;
  const inBtf = (kind: "var" | "func") => data.btf?.findTypes(name, kind)[0]?.target;
  const typeOf = (rawName: string, size: number) =>
    declaredType(dso, rawName, size) ?? inBtf("var") ??
      builtinType("unsigned char", data.origin)!.array(size);
  const symbol = dso.findSymbols(name, { exact: true }).find((each) => !each.rawName.endsWith("@plt"));
  if (!symbol) {
    const local = threadLocalSymbol(dso, name);
    return local && { type: typeOf(local.name, local.size), place: { threadOffset: local.address } };
  }
  const { address, rawName, size, isSizeInferred, binding } = symbol;
  const place = { address };
  const prototype = symbol.type === "function" && (data.functionTypeAt(address) ?? inBtf("func"));
  const type = prototype || typeOf(rawName, isSizeInferred && data.tree ? 0 : size);
  return {
    type: withSymbolLength(dso, type, place),
    place,
    exportedAs: binding === "local" ? undefined : rawName,
  };
}

/** The last resort: a function, or a variable that no DWARF describes, whose symbol the name abbreviates. */
export function abbreviatedVariable(dso: Dso, name: string): StaticVariable | undefined {
  if (/[*?[]/.test(name)) return undefined;
  const symbols = dso.findSymbols(name).filter(({ rawName }) => !/@plt$|\.cold(\.\d+)?$/.test(rawName));
  const names = symbols.map((symbol) => symbol.name);
  if (symbols.length > 1) throw ambiguity(name, names, dso.path);
  return symbols[0] && symbolVariable(dso, symbols[0].rawName);
}

/** A thread-local's symbol. Its address is an offset in each thread's block. */
function threadLocalSymbol({ elf, debugElf, path }: Dso, name: string): ElfSymbol | undefined {
  if (!(elf ?? debugElf)?.segments().some(({ type }) => type === "TLS")) return undefined;
  const symbols = [elf?.dynamicSymbols(), debugElf?.symbols()].flatMap((table) => table ?? [])
    .filter(({ type, section }) => type === "TLS" && section !== "UND");
  return symbols.find((each) => each.name === name) ??
    new TypedName(name).choose(symbols, (each) => demangle(each.name), path);
}

/** The names of the variables that may have been meant. */
export function nearVariables(dso: Dso, text: string): string[] {
  const names = internalsOf(dso).data.dwarfTypes?.names;
  const keys = names ? splitFile(text).typed.nearKeys(names.keys(true)) : [];
  return keys.flatMap((key) => names!.withKey(key, true).take(4).map(qualifiedName).toArray());
}

/** The whole names of the described variables that pass a test. */
export function variableNamesIn(dso: Dso, test: (name: string) => boolean): string[] {
  const types = internalsOf(dso).data.dwarfTypes;
  const names = types?.names.variables().flatMap((die) =>
    tolerate(types.tree.warnings, () => [qualifiedName(die)]) ?? []
  );
  return [...new Set(names?.filter(test))];
}

export function whyNoVariable(name: string, near: readonly string[], missing: string | undefined): string {
  return [`no variable named "${name}"`, near.length > 0 && `near matches: ${listed(near)}`, missing].filter(
    Boolean,
  ).join("; ");
}
