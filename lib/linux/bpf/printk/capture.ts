/**
 * Captures what our programs print. The kernel sends `bpf_printk` to the one trace buffer that the whole machine
 * shares, so each such call is turned into a call of a function that is added to the program. That function
 * copies the format and the arguments into a ring buffer of our own, and the text is made here.
 */
import type { BpfCode } from "../../../bpf/code/code.ts";
import { call, encode, leave, move, moveNumber, OP, pointTo, skipIf, wide } from "../../../bpf/isa/encode.ts";
import { PSEUDO, SLOT_BYTES, Slots, WIDE } from "../../../bpf/isa/slots.ts";
import { hex } from "../../../bytes/address.ts";
import { unlessUnreachable } from "../../../bytes/error.ts";
import { concatBytes, viewOf } from "../../../bytes/source.ts";
import { stringAt } from "../../../bytes/text.ts";
import { openKernel } from "../../../space/kernel/open_kernel.ts";
import type { Space } from "../../../space/space.ts";
import { createMap, plainDefinition } from "../maps/create_map.ts";
import { LoadedBpfMap } from "../maps/loaded_map.ts";
import { RingBuffer } from "../maps/ring_buffer.ts";
import { MOST_ARGUMENTS, type PrintkCall, printkCalls } from "./call_sites.ts";
import { formatPrintk } from "./format.ts";

const HELPER = { READ_KERNEL: 113, USER_TEXT: 114, KERNEL_TEXT: 115, RESERVE: 131, SUBMIT: 132 } as const;
const RING_BYTES = 4 << 20;
/** A record has the arguments, a bit for each one whose target follows, the format, and those targets. */
const RECORD = { POINTER_BITS: 8 * MOST_ARGUMENTS, FORMAT: 8 * MOST_ARGUMENTS + 8, TARGETS: 616 } as const;
/** A target is read both as the bytes of an IP address and as a string. */
const TARGET = { TEXT: 16, BYTES: 272 } as const;

export class PrintkCapture {
  readonly #ring: RingBuffer;
  readonly #dropped: LoadedBpfMap;
  #kernel?: Space;

  constructor(owner: DisposableStack) {
    const newMap = (name: string, ...shape: Parameters<typeof plainDefinition>) => {
      const definition = plainDefinition(...shape);
      return new LoadedBpfMap(name, definition, owner.use(createMap(name, definition)), () => -1);
    };
    this.#ring = new RingBuffer(
      newMap("objscope_printk", "ringbuf", { keySize: 0, maxEntries: RING_BYTES }),
      owner,
    );
    this.#dropped = newMap("objscope_lost", "array", { valueSize: 8 });
  }

  get fds(): readonly number[] {
    return this.#ring.fds;
  }

  /** The number of messages that found the ring full. */
  get lost(): number {
    return Number(this.#dropped.get(0));
  }

  /**
   * The program with its calls redirected, and where each added function starts. `slots` holds `code` from the
   * index `shift` on. Undefined if the program prints nothing.
   */
  redirect(code: BpfCode, slots: Slots, shift: number): { slots: Slots; added: number[] } | undefined {
    const calls = printkCalls(code);
    if (calls.length === 0) return undefined;
    const copy = new Slots(slots.bytes.slice(), "little");
    const [parts, added] = [[copy.bytes], [] as number[]];
    let end = copy.count;
    for (
      const alike of Map.groupBy(calls, ({ registers, pointers }) => `${registers} ${pointers}`).values()
    ) {
      for (const { instruction } of alike) {
        copy.setSource(instruction + shift, PSEUDO.CALL);
        copy.setImmediate(instruction + shift, end - (instruction + shift) - 1);
      }
      added.push(end);
      parts.push(this.#copier(alike[0]));
      end += parts.at(-1)!.length / SLOT_BYTES;
    }
    return { slots: new Slots(concatBytes(parts), "little"), added };
  }

  /** Removes and returns the messages so far. */
  take(): string[] {
    return this.#ring.take().map(({ data }) => {
      const view = viewOf(data);
      const pointerBits = view.getUint32(RECORD.POINTER_BITS, true);
      let end = RECORD.TARGETS;
      const values = Array.from({ length: MOST_ARGUMENTS }, (_, index) => {
        const target = data.subarray(end, pointerBits & 1 << index ? end += TARGET.BYTES : end);
        const [address, text] = [target.subarray(0, TARGET.TEXT), target.subarray(TARGET.TEXT)];
        return { value: view.getBigUint64(8 * index, true), address, text };
      });
      return formatPrintk(stringAt(data, RECORD.FORMAT), values, (address) => this.#nameOf(address));
    });
  }

  #nameOf(address: bigint): string {
    const found = unlessUnreachable(() =>
      (this.#kernel ??= openKernel()).symbolize(address, { symbolsOnly: true })
    );
    return found?.symbol ? `${found.symbol}${found.offset ? `+${hex(found.offset)}` : ""}` : hex(address);
  }

  /** The added function. It uses no stack, of which the program may have none to spare. r6 holds the record. */
  #copier({ registers, pointers }: PrintkCall): Uint8Array {
    const kept = [7, 8, 9].slice(0, registers ?? 2);
    const read = (helper: number, offset: number, bytes: number, index: number) =>
      concatBytes([
        pointTo(1, 6, offset),
        moveNumber(2, bytes),
        encode(OP.LOAD_64, 3, 6, 8 * index),
        call(helper),
      ]);
    const pointerBits = pointers.reduce((bits, index) => bits | 1 << index, 0);
    return concatBytes([
      move(6, 1),
      ...kept.map((register) => move(register, register - 4)),
      wide(1, WIDE.MAP, this.#ring.map.fd),
      moveNumber(2, RECORD.TARGETS + pointers.length * TARGET.BYTES),
      moveNumber(3, 0),
      call(HELPER.RESERVE),
      skipIf(
        OP.IF_NOT_EQUAL_NUMBER,
        0,
        0,
        wide(1, WIDE.MAP_VALUE, this.#dropped.fd),
        moveNumber(2, 1),
        encode(OP.ATOMIC_ADD_64, 1, 2),
        leave(0),
      ),
      move(3, 6),
      move(6, 0),
      pointTo(1, 6, RECORD.FORMAT),
      moveNumber(2, RECORD.TARGETS - RECORD.FORMAT),
      call(HELPER.KERNEL_TEXT),
      encode(OP.STORE_64_NUMBER, 6, 0, RECORD.POINTER_BITS, pointerBits),
      ...Array.from({ length: MOST_ARGUMENTS }, (_, index) => encode(OP.STORE_64_NUMBER, 6, 0, 8 * index)),
      ...registers !== null ? kept.map((register, index) => encode(OP.STORE_64, 6, register, 8 * index)) : [
        skipIf(OP.IF_AT_MOST_NUMBER, 8, 8 * MOST_ARGUMENTS, moveNumber(8, 8 * MOST_ARGUMENTS)),
        move(1, 6),
        move(2, 8),
        move(3, 7),
        call(HELPER.READ_KERNEL),
      ],
      ...pointers.flatMap((index, position) => {
        const start = RECORD.TARGETS + position * TARGET.BYTES;
        const text = (helper: number) => read(helper, start + TARGET.TEXT, TARGET.BYTES - TARGET.TEXT, index);
        return [
          read(HELPER.READ_KERNEL, start, TARGET.TEXT, index),
          text(HELPER.KERNEL_TEXT),
          skipIf(OP.IF_SIGNED_ABOVE_NUMBER, 0, 0, text(HELPER.USER_TEXT)),
        ];
      }),
      move(1, 6),
      moveNumber(2, 0),
      call(HELPER.SUBMIT),
      leave(0),
    ]);
  }
}
