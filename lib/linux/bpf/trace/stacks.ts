import { hex, toAddress } from "../../../bytes/address.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { viewOf } from "../../../bytes/source.ts";
import { bytesToHex } from "../../../bytes/text.ts";
import type { BtfValue } from "../../../ctype/decode.ts";
import { missedLocation, type SpaceLocation } from "../../../space/records.ts";
import type { AddressNames } from "./address_names.ts";
import { bytesOfWords } from "../../sys/bpf_call.ts";
import { type LoadedBpfMap, rawValueOf } from "../maps/loaded_map.ts";

const STACK_BY_BUILD_ID = 1 << 5;
/** struct bpf_stack_build_id: a status, the id, then a file offset or, without an id, the address. */
const BUILD_ID_FRAME = { BYTES: 32, EMPTY: 0, VALID: 1 } as const;

/** Names a list of addresses as `bpf_get_stack` leaves it: innermost first, and ended by zeros. */
export function stackOfAddresses(list: readonly BtfValue[], names: AddressNames): SpaceLocation[] {
  const addresses = list.map((each) =>
    typeof each === "bigint" ? BigInt.asUintN(64, each) : toAddress(each as number)
  );
  const end = addresses.indexOf(0n);
  return addresses.slice(0, end < 0 ? undefined : end).map((address, depth) =>
    names.symbolize(address, { returnAddress: depth > 0 })
  );
}

/** Empty for an id that the map lacks, such as the negative one of a `bpf_get_stackid` that failed. */
export function stackOfId(id: number | bigint, map: LoadedBpfMap, names: AddressNames): SpaceLocation[] {
  const { type, flags } = map.definition;
  if (type !== "stack_trace") {
    throw new ObjscopeError("usage", `Cannot read a stack from ${map.name}: it is a ${type} map`);
  }
  const bytes = id >= 0 && id < 2 ** 31 ? rawValueOf(map, bytesOfWords([Number(id)])) : undefined;
  if (!bytes) return [];
  if (!(flags & STACK_BY_BUILD_ID)) return stackOfAddresses([...new BigUint64Array(bytes.buffer)], names);
  const view = viewOf(bytes);
  const frames: SpaceLocation[] = [];
  for (
    let at = 0;
    at < bytes.length && view.getInt32(at, true) !== BUILD_ID_FRAME.EMPTY;
    at += BUILD_ID_FRAME.BYTES
  ) {
    const buildId = bytesToHex(bytes.subarray(at + 4, at + 24));
    const position = view.getBigUint64(at + 24, true);
    const address = view.getInt32(at, true) === BUILD_ID_FRAME.VALID
      ? names.addressOf(buildId, position)
      : position;
    const explanation = `no mapping had offset ${hex(position)} of build id ${buildId}`;
    frames.push(
      address === undefined
        ? missedLocation(position, undefined, { reason: "unmapped", explanation })
        : names.symbolize(address, { returnAddress: at > 0 }),
    );
  }
  return frames;
}
