import { type AddressRange, hex } from "../bytes/address.ts";
import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { cpuOf } from "../disasm/cpu.ts";
import { decodeBatches } from "../disasm/decode.ts";
import { codeOf, moveInstructions, type Placement } from "../dso/code/binary_code.ts";
import { type CallSite, importsNamed } from "../dso/code/callers.ts";
import {
  completed,
  type DisassembleOptions,
  type ListedInstruction,
  rangeListing,
} from "../dso/code/listing.ts";
import { type CodeSelection, findFunctions, selectedRanges } from "../dso/code/selection.ts";
import { internalsOf } from "../dso/dso.ts";
import type { Region } from "./areas.ts";
import { linkAddressIn } from "./regions.ts";
import type { Space } from "./space.ts";
import type { SpaceState } from "./state.ts";

/** The listing of `what` in run-time addresses, a batch at a time. */
export function* spaceListing(
  space: Space,
  state: SpaceState,
  what: CodeSelection,
  options: DisassembleOptions,
): Generator<ListedInstruction[]> {
  if (what === undefined) {
    throw new ObjscopeError(
      "usage",
      `Cannot disassemble all of ${space.name}: name a function, address or range`,
    );
  }
  const settings = completed(options, state.cache.options.root);
  for (const { start, end } of selectedRanges(space, what, space.name)) {
    for (let address = start; address < end;) {
      const { area, region } = state.find(address);
      if (!area && address > start) break;
      if (!area) {
        throw new ObjscopeError("not-found", `nothing is mapped at ${hex(address)}`, { path: space.name });
      }
      const stop = [area.end, region?.end ?? end].reduce((a, b) => a < b ? a : b, end);
      yield* mappedListing(state, region, { start: address, end: stop }, settings);
      address = stop;
    }
  }
}

/** The target's own memory comes first. A file stands in for it only if it is the file that was mapped. */
function* mappedListing(
  state: SpaceState,
  region: Region | undefined,
  range: AddressRange,
  options: DisassembleOptions,
): Generator<ListedInstruction[]> {
  const memory = (address: bigint, length: number) =>
    unlessUnreachable(() => state.memory?.readSome(address, length)) ?? new Uint8Array();
  const nameOf = (address: bigint) => {
    const { region } = state.find(address);
    return region && isUsable(region)
      ? codeOf(region.image.dso).names.nameOf(linkAddressIn(region, address))
      : null;
  };
  const isInMemory = memory(range.start, 1).length > 0;
  if (region && isUsable(region) && (isInMemory || codeOf(region.image.dso).hasBytes)) {
    const { image: { dso }, bias } = region;
    const placement: Placement = {
      bias,
      nameOf,
      machine: dso.machine === "EM_NONE" ? machineOf(state) : undefined,
      isRelocated: isInMemory,
      read(address, length) {
        const held = memory(address, length);
        return held.length > 0 ? held : internalsOf(dso).codeAt(linkAddressIn(region, address), length);
      },
    };
    const start = linkAddressIn(region, range.start);
    return yield* rangeListing(dso, { start, end: start + (range.end - range.start) }, options, placement);
  }
  if (!isInMemory) throw whyNoCode(state, region, range.start);
  const cpu = cpuOf({ machine: machineOf(state) }, state.name);
  const read = (offset: number, length: number) => memory(range.start + BigInt(offset), length).slice();
  for (const batch of decodeBatches(cpu, range.start, Number(range.end - range.start), read, options)) {
    for (const each of batch) each.targetName = each.target === null ? null : nameOf(each.target);
    yield options.source ? batch.map((each) => ({ ...each, frames: [], source: null })) : batch;
  }
}

function isUsable({ isInert, image, evidence }: Region): boolean {
  return !isInert && image.trust(evidence) !== "mismatch";
}

/** The CPU of the space's binaries, for code that belongs to none. */
function machineOf({ areas }: SpaceState): string {
  return areas.slice().values().map(({ dso }) => dso?.machine ?? "EM_NONE")
    .find((each) => each !== "EM_NONE") ?? "EM_NONE";
}

function whyNoCode(state: SpaceState, region: Region | undefined, address: bigint): ObjscopeError {
  const inside = region && internalsOf(region.image.dso);
  const isChanged = region?.image.trust(region.evidence) === "mismatch";
  const file = !inside
    ? "no file is mapped there"
    : inside.symbolList && inside.request.kind !== "jit"
    ? "kallsyms has no code: give --vmlinux, or run as root to read /proc/kcore"
    : `${region.image.path}: ${inside.diagnosis?.explanation ?? "it is not the file that was mapped"}`;
  return new ObjscopeError(
    isChanged ? "changed" : "not-found",
    `cannot show the code at ${hex(address)}: the memory is not there to read, and ${file}`,
    { path: state.name },
  );
}

/** The callers of a function in each binary of `regions` that defines or imports it. */
export function spaceCallers(space: Space, regions: readonly Region[], what: string): CallSite[] {
  if (typeof what !== "string") {
    throw new ObjscopeError("usage", "Cannot find the callers of that: expected a function's name");
  }
  const found = findFunctions(space, what, space.name);
  const names = new Set(found.map(({ rawName }) => rawName.replace(/@plt$/, "")));
  const placed = regions.filter((region) => isUsable(region) && region.image.dso.elf);
  return [...Map.groupBy(placed, ({ image }) => image.dso)].flatMap(([dso, [{ bias }]]) => {
    const known = [...names].filter((name) =>
      dso.findSymbol(name, { exact: true }) ?? importsNamed(dso, name).length > 0
    );
    const sites = known.flatMap((name) => dso.callers(name));
    moveInstructions(sites, bias);
    return sites;
  });
}
