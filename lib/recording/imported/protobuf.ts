import type { Cursor } from "../../bytes/cursor.ts";

const WIRE = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 } as const;
const LONGEST_VARINT = 10;

/** The fields of a protocol buffer message, one at a time. */
export class Fields {
  /** The number of the field that `next` moved to. */
  number = 0;
  #wireType = 0;
  #isRead = true;

  constructor(readonly cursor: Cursor) {}

  /** Moves to the next field, past the value of this one if it was not read. */
  next(): boolean {
    const { cursor } = this;
    if (!this.#isRead) this.#skip();
    if (cursor.remaining === 0) return false;
    const tag = readInteger(cursor);
    if (tag < 8 || tag >= 2 ** 32) cursor.fail("a field has no valid number");
    [this.number, this.#wireType, this.#isRead] = [tag >>> 3, tag & 7, false];
    return true;
  }

  /** An int64, rounded past 2^53. */
  integer(): number {
    return readInteger(this.#expect(WIRE.varint));
  }

  /** A uint64, exactly. */
  bigInteger(): bigint {
    return readBigInteger(this.#expect(WIRE.varint));
  }

  bytes(): Uint8Array {
    return this.cursor.bytes(this.#length(), "field");
  }

  message(): Fields {
    return new Fields(this.cursor.sub(this.#length(), "message"));
  }

  /** Appends the values of a repeated integer, which a writer may or may not have packed. */
  appendTo(values: number[]): void {
    if (this.#wireType === WIRE.varint) return void values.push(this.integer());
    for (const { cursor } = this.message(); cursor.remaining > 0;) values.push(readInteger(cursor));
  }

  /** Reads the fields of a message that has only integers. Those that it lacks are 0. */
  integers(count: number): number[] {
    const values = new Array<number>(count + 1).fill(0);
    while (this.next()) if (this.number <= count) values[this.number] = this.integer();
    return values.slice(1);
  }

  #length(): number {
    const length = readInteger(this.#expect(WIRE.bytes));
    return length < 0 ? this.cursor.fail("a field has a negative length") : length;
  }

  #expect(wireType: number): Cursor {
    if (this.#wireType !== wireType) this.cursor.fail(`field ${this.number} has the wrong type`);
    this.#isRead = true;
    return this.cursor;
  }

  #skip(): void {
    if (this.#wireType === WIRE.varint) this.integer();
    else if (this.#wireType === WIRE.fixed64) this.cursor.skip(8);
    else if (this.#wireType === WIRE.fixed32) this.cursor.skip(4);
    else this.cursor.skip(this.#length(), "field");
  }
}

function readInteger(cursor: Cursor): number {
  const start = cursor.offset;
  for (let value = 0, scale = 1; scale < 2 ** 49; scale *= 128) {
    const byte = cursor.u8();
    value += (byte & 0x7f) * scale;
    if (byte < 0x80) return value;
  }
  return Number(BigInt.asIntN(64, readBigInteger(cursor.seek(start))));
}

function readBigInteger(cursor: Cursor): bigint {
  let value = 0n;
  for (let index = 0; index < LONGEST_VARINT; index++) {
    const byte = cursor.u8();
    value |= BigInt(byte & 0x7f) << BigInt(7 * index);
    if (byte < 0x80) return BigInt.asUintN(64, value);
  }
  return cursor.fail("a number is longer than 64 bits");
}
