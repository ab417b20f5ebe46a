import { viewOf } from "../../bytes/source.ts";
import { decodeText, encodeText } from "../../bytes/text.ts";
import { addressOf, ERRNO, syscall } from "./libc.ts";

const ELEMENT = { map: 0, key: 8, value: 16, flags: 24 } as const;

/** For each command of bpf(2): its number, and the offsets of its fields in union bpf_attr. */
// deno-fmt-ignore
const COMMANDS = {
  createMap: [0, {
    type: 0, keySize: 4, valueSize: 8, maxEntries: 12, flags: 16, inner: 20, numaNode: 24, name: 28, btf: 48,
    keyType: 52, valueType: 56, extra: 64,
  }],
  lookup: [1, ELEMENT],
  update: [2, ELEMENT],
  delete: [3, ELEMENT],
  nextKey: [4, { map: 0, key: 8, next: 16 }],
  loadProgram: [5, {
    type: 0, count: 4, code: 8, license: 16, logLevel: 24, logSize: 28, log: 32, version: 40, flags: 44, name: 48,
    attachType: 68, btf: 72, functionSize: 76, functions: 80, functionCount: 88, lineSize: 92, lines: 96,
    lineCount: 104, attachId: 108, attachBtf: 112, descriptors: 120,
  }],
  openPin: [7, { path: 0, flags: 12 }],
  testRun: [10, {
    program: 0, returnValue: 4, dataSize: 8, outputSize: 12, data: 16, output: 24, repeat: 32, duration: 36,
    contextSize: 40, contextOutputSize: 44, context: 48, contextOutput: 56,
  }],
  nextProgram: [11, { id: 0, next: 4 }],
  nextMap: [12, { id: 0, next: 4 }],
  openProgram: [13, { id: 0 }],
  openMap: [14, { id: 0, flags: 8 }],
  getInfo: [15, { fd: 0, size: 4, info: 8 }],
  openRawTracepoint: [17, { name: 0, program: 8 }],
  loadBtf: [18, { btf: 0, log: 8, size: 16, logSize: 20, logLevel: 24 }],
  openBtf: [19, { id: 0 }],
  queryPerfEvent: [20, { pid: 0, fd: 4, program: 24 }],
  take: [21, ELEMENT],
  freeze: [22, { map: 0 }],
  nextBtf: [23, { id: 0, next: 4 }],
  lookupBatch: [24, { position: 0, nextPosition: 8, keys: 16, values: 24, count: 32, map: 36 }],
  linkUprobes: [28, { program: 0, attachType: 8, path: 16, offsets: 24, count: 48, flags: 52, pid: 56 }],
  linkPerfEvent: [28, { program: 0, event: 4, attachType: 8, cookie: 16 }],
  openLink: [30, { id: 0 }],
  nextLink: [31, { id: 0, next: 4 }],
} as const;

type Command = keyof typeof COMMANDS;
type Field<C extends Command> = keyof typeof COMMANDS[C][1] & string;

/**
 * The fields of a command. A number is written as 32 bits and a bigint as 64. Bytes are passed by their
 * address, and a string is copied into the attribute as a name.
 */
export type Fields<C extends Command> = { readonly [F in Field<C>]?: number | bigint | Uint8Array | string };

export interface Reply<C extends Command> {
  /** On failure, errno negated. */
  readonly result: number;
  /** A 32-bit field, as the kernel left it. */
  output(field: Field<C>): number;
  /** The reply refers to the fields, so that their buffers are not collected while the kernel uses them. */
  readonly fields: Fields<C>;
}

/** Old kernels accept a longer attribute than they know, if the rest is zero. */
const ATTRIBUTE_BYTES = 128;
const NAME_CHARACTERS = 15;

export function bpf<C extends Command>(command: C, fields: Fields<C>): Reply<C> {
  const [number, layout] = COMMANDS[command];
  const offsets: Record<string, number> = layout;
  const attribute = new Uint8Array(ATTRIBUTE_BYTES);
  const view = viewOf(attribute);
  for (const [name, value] of Object.entries<Fields<C>[Field<C>]>(fields)) {
    const offset = offsets[name];
    if (typeof value === "number") view.setUint32(offset, value, true);
    else if (typeof value === "bigint") view.setBigUint64(offset, value, true);
    else if (typeof value === "string") attribute.set(kernelName(value), offset);
    else if (value?.length) view.setBigUint64(offset, addressOf(value), true);
  }
  const result = syscall("bpf", number, attribute, attribute.length);
  return { result, output: (field) => view.getUint32(offsets[field], true), fields };
}

function kernelName(name: string): Uint8Array {
  return encodeText(name.replace(/[^\w.]/g, "_").slice(0, NAME_CHARACTERS));
}

export function bytesOfWords(words: readonly number[]): Uint8Array {
  return new Uint8Array(Uint32Array.from(words).buffer);
}

const FIRST_LOG_BYTES = 1 << 16;
/** The largest log buffer. If a log is longer, Linux 6.4 and later keep its end, which has the verdict. */
const LAST_LOG_BYTES = 1 << 28;

/** Repeats a load, with a larger buffer each time, until its log fits. */
export function withLog(load: (log: Uint8Array) => number): { result: number; log: string } {
  for (let size = FIRST_LOG_BYTES;; size *= 64) {
    const buffer = new Uint8Array(size);
    const result = load(buffer);
    if (result === -ERRNO.ENOSPC && size < LAST_LOG_BYTES) continue;
    return { result, log: decodeText(buffer.subarray(0, buffer.indexOf(0))) };
  }
}
