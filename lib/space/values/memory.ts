import { hex } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { concatBytes } from "../../bytes/source.ts";
import { internalsOf } from "../../dso/dso.ts";
import { unmappedReason } from "../../value/cell.ts";
import { PagedMemory, type ValueMemory } from "../../value/scope.ts";
import { linkAddressIn } from "../regions.ts";
import type { SpaceState } from "../state.ts";

/** Pages of a running program are read again once they are this old. */
const FRESH_MILLISECONDS = 5;

/**
 * Bytes that the space's memory lacks, from a binary, if they cannot have changed. That rules out what the
 * loader relocates before it protects it, and all of a kernel, which patches even its code and constants.
 */
function constantBytes(state: SpaceState, address: bigint, length: number): Uint8Array | undefined {
  const { area, region } = state.find(address);
  if (!area || !region || region.isInert || area.permissions?.includes("w")) return undefined;
  const { dso } = region.image;
  const link = linkAddressIn(region, address);
  const segment = internalsOf(dso).request.kind !== "user"
    ? undefined
    : dso.elf?.segments().find((each) =>
      each.type === "LOAD" && link >= each.address && link - each.address < each.fileSize
    );
  if (!segment || segment.flags.includes("W")) return undefined;
  return internalsOf(dso).codeAt(link, Math.min(length, Number(area.end - address)));
}

function whyMissing(state: SpaceState, address: bigint): string {
  if (!state.memory) return state.whyNoMemory ?? `unreadable: ${state.name} has no memory to read`;
  if (!state.isMapped(address)) return unmappedReason(address);
  return state.isRunning ? `unreadable: the memory at ${hex(address)} cannot be read` : "not in the core";
}

function readUncached(state: SpaceState, address: bigint, length: number): Uint8Array | string {
  const parts: Uint8Array[] = [];
  try {
    for (let done = 0; done < length; done += parts.at(-1)!.length) {
      const next = BigInt.asUintN(64, address + BigInt(done));
      const held = state.memory?.readSome(next, length - done);
      const part = held?.length ? held : constantBytes(state, next, length - done);
      if (!part?.length) return whyMissing(state, next);
      parts.push(part);
    }
  } catch (error) {
    if (error instanceof ObjscopeError) return `unreadable: ${error.message}`;
    throw error;
  }
  return parts.length === 1 ? parts[0] : concatBytes(parts);
}

/** A space's memory as values read it: a few bytes at a time, and with a reason for each miss. */
export function memoryOf(state: SpaceState): ValueMemory {
  const slow: ValueMemory = { read: (address, length) => readUncached(state, address, length) };
  if (!state.isRunning) return new PagedMemory(new PagedMemory(slow, 1 << 16, 1024), 1 << 12, 1 << 14);
  const pages = new PagedMemory(slow, 1 << 12, 1 << 12);
  let readAt = 0;
  return {
    read(address, length) {
      const now = performance.now();
      if (now - readAt > FRESH_MILLISECONDS) {
        pages.clear();
        readAt = now;
      }
      return pages.read(address, length);
    },
  };
}
