// Asks the kernel about a loaded BPF program, and gives the answers in the form in which perf.data keeps them.
import { Cursor } from "../../bytes/cursor.ts";
import { viewOf } from "../../bytes/source.ts";
import { ARRAYS, INFO, RawProgramInfo } from "../../recording/stream/bpf_programs.ts";
import { bpf } from "./bpf_call.ts";
import { addressOf, Descriptor } from "./libc.ts";

export type ArrayName = keyof typeof ARRAYS;

/** The arrays that perf keeps in a recording. */
export const RECORDED_ARRAYS = (Object.keys(ARRAYS) as ArrayName[]).filter((name) =>
  name !== "instructions" && name !== "maps"
);
/** struct bpf_btf_info starts with a pointer and a size. */
const BTF_INFO = { bytes: 16, size: 8 };

/** Undefined if there is no such object any more, or this user may not open it. */
function open(command: "openProgram" | "openBtf", id: number): Descriptor | undefined {
  const { result } = bpf(command, { id });
  return result < 0 ? undefined : new Descriptor(result);
}

function fillInfo({ fd }: Descriptor, info: Uint8Array): boolean {
  return bpf("getInfo", { fd, size: info.length, info }).result === 0;
}

/** The ids greater than `last` of the programs that are loaded. */
export function* programIdsAfter(last: number): Generator<number> {
  for (let reply; (reply = bpf("nextProgram", { id: last })).result === 0;) yield last = reply.output("next");
}

export function describeProgram(id: number, wanted: readonly ArrayName[]): RawProgramInfo | undefined {
  using program = open("openProgram", id);
  const info = program && readProgramInfo(program, wanted);
  return info?.data.data.length ? info : undefined;
}

/** Asks the kernel twice: the first call gives the sizes of the arrays, and the second fills them. */
export function readProgramInfo(
  program: Descriptor,
  wanted: readonly ArrayName[],
): RawProgramInfo | undefined {
  const [sizes, info] = [new Uint8Array(INFO.bytes), new Uint8Array(INFO.bytes)];
  if (!fillInfo(program, sizes)) return undefined;
  const view = viewOf(info);
  const copyField = (at: number) => {
    info.set(sizes.subarray(at, at + 4), at);
    return view.getUint32(at, true);
  };
  let total = 0;
  const places = wanted.map((name) => {
    const array = ARRAYS[name];
    const bytes = copyField(array.count) * ("bytes" in array ? array.bytes : copyField(array.sizeAt));
    const offset = total;
    total += Math.ceil(bytes / 8) * 8;
    return { ...array, offset };
  });
  const data = new Uint8Array(total);
  for (const { pointer, offset } of total > 0 ? places : []) {
    view.setBigUint64(pointer, addressOf(data) + BigInt(offset), true);
  }
  if (!fillInfo(program, info)) return undefined;
  let mask = 0n;
  for (const { bit, pointer, offset } of places) {
    // The kernel clears the pointer of an array that it hides, such as the addresses under kptr_restrict.
    if (view.getBigUint64(pointer, true) !== 0n) mask |= 1n << BigInt(bit);
    view.setBigUint64(pointer, BigInt(offset), true);
  }
  return new RawProgramInfo(new Cursor(info, "little"), mask, new Cursor(data, "little"));
}

export function readBtf(id: number): Uint8Array | undefined {
  using btf = open("openBtf", id);
  const info = new Uint8Array(BTF_INFO.bytes);
  if (!btf || !fillInfo(btf, info)) return undefined;
  const bytes = new Uint8Array(viewOf(info).getUint32(BTF_INFO.size, true));
  const request = new BigUint64Array([addressOf(bytes), BigInt(bytes.length)]);
  return fillInfo(btf, new Uint8Array(request.buffer)) ? bytes : undefined;
}
