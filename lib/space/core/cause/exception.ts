// The C++ exception that a thread was throwing or handling, by the Itanium ABI on 64-bit CPUs.
import { unlessUnreachable } from "../../../bytes/error.ts";
import type { Type } from "../../../ctype/type.ts";
import { demangle } from "../../../demangle/mod.ts";
import { canonicalName } from "../../../symbol/typed_name.ts";
import { makeValue } from "../../../value/value.ts";
import { stateOf } from "../../space.ts";
import type { UnwoundStack } from "../../threads/unwound.ts";
import { storageIn } from "../../values/scope.ts";
import { accessorResult } from "./accessor.ts";
import { NEAR_FRAMES, textAt } from "./last_words.ts";

/**
 * By the `exception_class` that starts an `_Unwind_Exception`, "GNUCC++" and "CLNGC++" less their last byte: where
 * that header lies in a `__cxa_exception`, and where a dependent exception points to the thrown object.
 */
const RUNTIMES: ReadonlyMap<bigint | undefined, { headerAt: bigint; primaryAt: bigint }> = new Map([
  [0x474e5543432b2bn, { headerAt: 80n, primaryAt: 0n }],
  [0x434c4e47432b2bn, { headerAt: 96n, primaryAt: 8n }],
]);
/** The thrown object lies this far after the header, and the pointer to its type this far before. */
const [OBJECT_DISTANCE, TYPE_DISTANCE] = [32n, 80n];
/** In a vtable of `std::exception`, `what` follows two destructors. */
const WHAT_SLOT = 16n;
/** A static program has the runtime's thread-locals among its own. */
const MOST_THREAD_LOCAL_BYTES = 0x10000;
const SHARED_RUNTIME = /(^|\/)lib(stdc\+\+|c\+\+(abi)?)\.so[^/]*$/;
const MOST_BASES = 64;
const VALUE_BOUNDS = { follow: 0, depth: 3, items: 8, characters: 400, width: 100_000 };

/** The exception's type, with its `what()` or else its value. `thrower` is the frame that threw it, or -1. */
export function currentException(stack: UnwoundStack, thrower: number): string | null {
  if (stack.cpu.wordBytes !== 8) return null;
  const inRegisters = thrower < 0 ? [] : [...stack.registers(thrower).known.values()];
  const headers = [
    ...caughtHeaders(stack),
    ...inRegisters.flatMap((value) => [value, value - OBJECT_DISTANCE]),
  ];
  const object = headers.values().map((header) => objectOf(stack, header)).find(Boolean);
  const typeInfo = object && stack.wordAt(object - OBJECT_DISTANCE - TYPE_DISTANCE);
  const mangled = typeInfo && mangledNameOf(stack, typeInfo);
  if (!mangled) return null;
  const type = demangle(`_ZTS${mangled}`).replace("typeinfo name for ", "");
  const text = whatOf(stack, object, typeInfo) ?? valueText(stack, object, typeInfo, type);
  return text && text !== type ? `${type}: ${text}` : type;
}

/**
 * Where the header of the exception being handled may be. The runtime points to it from a thread-local that has no
 * symbol in a stripped library, so each word of its block is tried. An uncaught one counts as handled by `terminate`.
 */
function caughtHeaders(stack: UnwoundStack): bigint[] {
  const { space, scope } = stack.context;
  // A static runtime is in one of the binaries on the stack. Searching all others would load their symbols.
  const onStack = stack.methods.slice(0, NEAR_FRAMES).map((_, index) =>
    stateOf(space).find(stack.address(index)).region?.image.dso
  );
  const dso = space.dsos().filter((each) => SHARED_RUNTIME.test(each.path) || onStack.includes(each))
    .find((each) => each.findSymbol("__cxa_get_globals", { exact: true })?.rawName === "__cxa_get_globals");
  const size = dso?.elf?.segments().find(({ type }) => type === "TLS")?.memorySize;
  if (!size || size > MOST_THREAD_LOCAL_BYTES) return [];
  const block = { type: scope().types.type("char"), place: { threadOffset: 0n } };
  const storage = unlessUnreachable(() => storageIn(space, dso!, block, { thread: stack.thread.id }));
  if (!storage || !("address" in storage)) return [];
  const words = Array.from(
    { length: size >> 3 },
    (_, index) => stack.wordAt(storage.address + BigInt(8 * index)),
  );
  return words.flatMap((start) =>
    [...RUNTIMES].flatMap(([id, { headerAt }]) =>
      start && (stack.wordAt(start + headerAt) ?? 0n) >> 8n === id ? [start + headerAt] : []
    )
  );
}

/** Undefined if no exception's header is at the address. `std::rethrow_exception` throws a dependent one. */
function objectOf(stack: UnwoundStack, header: bigint): bigint | undefined {
  const id = stack.wordAt(header) ?? 0n;
  const runtime = RUNTIMES.get(id >> 8n);
  const isDependent = id % 256n === 1n;
  return runtime &&
    (isDependent ? stack.wordAt(header - runtime.headerAt + runtime.primaryAt) : header + OBJECT_DISTANCE);
}

/** gcc marks the name of a type with internal linkage with a star. */
function mangledNameOf(stack: UnwoundStack, typeInfo: bigint): string | undefined {
  return textAt(stack, stack.wordAt(typeInfo + 8n))?.replace(/^\*/, "");
}

/** The address of an object's `std::exception`, by the lists of bases in the `type_info`s. */
function standardBase(stack: UnwoundStack, object: bigint, typeInfo: bigint): bigint | undefined {
  const wordAt = (address: bigint) => stack.wordAt(address) ?? 0n;
  const parts = [[object, typeInfo]];
  for (const [address, info] of parts) {
    if (mangledNameOf(stack, info) === "St9exception") return address;
    if (parts.length > MOST_BASES) break;
    // A `type_info` is itself an object, whose class says how its bases are listed.
    const kind = mangledNameOf(stack, wordAt(wordAt(info) - 8n)) ?? "";
    if (kind.includes("__si_class")) parts.push([address, wordAt(info + 16n)]);
    const count = kind.includes("__vmi_class") ? Number(stack.wordAt(info + 20n, 4) ?? 0n) : 0;
    for (let index = 0; index < Math.min(count, MOST_BASES); index++) {
      const entry = info + 24n + BigInt(16 * index);
      const flags = BigInt.asIntN(64, wordAt(entry + 8n));
      // A virtual base's offset is that of the vtable's word that has the real one.
      const offset = flags & 1n ? BigInt.asIntN(64, wordAt(wordAt(address) + (flags >> 8n))) : flags >> 8n;
      parts.push([address + offset, wordAt(entry)]);
    }
  }
  return undefined;
}

function whatOf(stack: UnwoundStack, object: bigint, typeInfo: bigint): string | null {
  const base = standardBase(stack, object, typeInfo);
  const vtable = base && stack.wordAt(base);
  const method = vtable && stack.wordAt(vtable + WHAT_SLOT);
  return method ? textAt(stack, unlessUnreachable(() => accessorResult(stack, method, base))) : null;
}

/** Several files may each have a private type of one name, so the name of such a type proves nothing. */
function valueText(stack: UnwoundStack, address: bigint, typeInfo: bigint, name: string): string | undefined {
  const scope = stack.context.scope();
  const type = name.includes("(anonymous namespace)") ? undefined : scope.classNamed(name, typeInfo);
  const isMeant = (type: Type) => type.kind === "ptr" || canonicalName(type.name) === canonicalName(name);
  if (!type?.size || !isMeant(type)) return undefined;
  const text = makeValue(type, { address }, scope).format(VALUE_BOUNDS);
  return text === "{}" ? undefined : text;
}
