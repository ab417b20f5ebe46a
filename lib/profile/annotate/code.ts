// The instructions of a sampled function, from its binary or from a jitdump.
import type { AddressRange } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { cpuOfOptions, decodeBatches, listInstructions } from "../../disasm/decode.ts";
import { codeOf } from "../../dso/code/binary_code.ts";
import { FieldNames } from "../../dso/code/fields.ts";
import {
  type ListedInstruction,
  type ListingSettings,
  rangeListing,
  sourceOfFrame,
} from "../../dso/code/listing.ts";
import { withOffset } from "../../dso/code/names.ts";
import { withColdParts } from "../../dso/code/selection.ts";
import { internalsOf } from "../../dso/dso.ts";
import { KERNEL_PID } from "../../recording/stream/events.ts";
import type { Routine } from "../model/sites.ts";
import type { Session } from "../replay/session.ts";
import { spaceAtEnd } from "../reports/processes.ts";

/** The link addresses of a function: its own, then those of its cold part. */
export function rangesOf({ binary, symbol, bounds, jit }: Routine): AddressRange[] {
  const parts = symbol && !jit ? withColdParts(binary!.dso, [symbol]) : [(symbol ?? bounds)!];
  return parts.map(({ address, end }) => ({ start: address, end }));
}

/** Throws, with the reason, if the function's code is not at hand or may not be what ran. */
export function instructionsOf(
  routine: Routine,
  ranges: readonly AddressRange[],
  session: Session,
  options: ListingSettings,
): ListedInstruction[] {
  if (routine.jit?.source.dump) return jitInstructions(routine.jit, session.arch, options);
  const { dso, key, trust } = routine.binary!;
  const refuse = (cause: string) => new ObjscopeError("not-found", cause, { path: dso.path });
  if (trust === "mismatch") throw refuse("it is not the file that ran");
  if (internalsOf(dso).codeAt(ranges[0].start, 1).length === 0) {
    if (key.kind === "jit") {
      throw refuse(
        "a perf map has names but no code: have the runtime write a jitdump, as node --perf-prof does",
      );
    }
    if (key.kind === "kernel") {
      throw refuse("kallsyms has names but no code: give --vmlinux, or install the kernel's debug package");
    }
    if (internalsOf(dso).request.symbols) throw refuse("the recording does not have this code");
    codeOf(dso).checkFile();
  }
  const own = listInstructions(
    ranges.values().flatMap((range) => rangeListing(dso, range, options)),
    dso.path,
  );
  return key.kind.startsWith("bpf") ? withKernelNames(own, session) : own;
}

/** A BPF program's code has the run-time addresses of the helpers and the other programs that it calls. */
function withKernelNames(instructions: ListedInstruction[], session: Session): ListedInstruction[] {
  const kernel = spaceAtEnd(session, KERNEL_PID);
  return instructions.map((instruction) => {
    const { target, targetName } = instruction;
    const place = target === null || targetName !== null
      ? undefined
      : kernel?.symbolize(target, { symbolsOnly: true });
    if (!place?.symbol) return instruction;
    return { ...instruction, targetName: withOffset(place.symbol.name, BigInt(place.offset!)) };
  });
}

function jitInstructions(
  { source, code }: NonNullable<Routine["jit"]>,
  arch: string,
  { syntax, sources, builtAt }: ListingSettings,
): ListedInstruction[] {
  const dump = source.dump!;
  const bytes = dump.bytesOf(code);
  const read = (offset: number, length: number) => bytes.slice(offset, offset + length);
  const batches = decodeBatches(cpuOfOptions({ machine: arch }), code.start, code.size, read, { syntax });
  const byStart = Map.groupBy(dump.code, ({ start }) => start);
  const nameOf = (target: bigint) => {
    const inside = target - code.start;
    if (inside >= 0n && inside < code.size) return withOffset(code.name, inside);
    // Where several functions had the address in turn, nothing says which of them was called.
    const names = new Set(byStart.get(target)?.map(({ name }) => name));
    return names.size === 1 ? [...names][0] : null;
  };
  return listInstructions(batches).map((instruction) => {
    const { address, target } = instruction;
    const offset = Number(address - code.start);
    const place = dump.lineAt(code, offset);
    const frames = place ? [{ function: code.name, ...place, column: null }] : [];
    return {
      ...instruction,
      targetName: target === null ? null : nameOf(target),
      symbol: code.name,
      offset,
      frames,
      source: sourceOfFrame(frames[0], sources!, { dso: source.binary.dso, address, builtAt }),
    };
  });
}

/** In a longer function, only a sampled instruction and the one before it are joined to their variables. */
const FULLY_NAMED_INSTRUCTIONS = 2000;

/** Gives the field that the instruction at a position touches. */
export function fieldNamer(
  { binary, jit }: Routine,
  instructions: readonly ListedInstruction[],
  sampled: ReadonlySet<bigint>,
): (position: number) => string | null {
  const names = binary && !jit && instructions.length > 0
    ? FieldNames.of(binary.dso, instructions, (address) => binary.image.rowAt(Number(address)))
    : undefined;
  return (position) => {
    const isWanted = instructions.length <= FULLY_NAMED_INSTRUCTIONS ||
      instructions.slice(position, position + 2).some(({ address }) => sampled.has(address));
    return (isWanted ? names?.accessed(position)?.text : undefined) ?? null;
  };
}
