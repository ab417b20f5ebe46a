// Made-up recordings, written from the published layouts, for what no real file here shows.
import { concatBytes } from "../../lib/bytes/source.ts";

const encoder = new TextEncoder();

/** Field writers in one byte order. `join` flattens nested lists of their results. */
export function fields(littleEndian = true) {
  const integer = (size) => (...values) =>
    values.map((value) => {
      const bytes = Uint8Array.from({ length: size }, (_, at) =>
        Number(BigInt(value) >> BigInt(8 * at) & 0xffn));
      return littleEndian ? bytes : bytes.reverse();
    });
  const join = (...parts) => concatBytes(parts.flat(Infinity));
  const padded = (bytes, multiple) => join(bytes, new Uint8Array(-bytes.length & (multiple - 1)));
  const text = (value, multiple = 8) => padded(encoder.encode(`${value}\0`), multiple);
  return { u8: integer(1), u16: integer(2), u32: integer(4), u64: integer(8), join, padded, text };
}

export const USER = 2;
export const KERNEL = 1;
export const CONTEXT_USER = -512;
export const CONTEXT_KERNEL = -128;

/** Records of one cpu-clock event with IP, TID, TIME, PERIOD and CALLCHAIN. Times are in nanoseconds. */
export function perfBuilder({ littleEndian = true, monotonic = false } = {}) {
  const { u8, u16, u32, u64, join, text } = fields(littleEndian);
  const record = (type, misc, ...body) => join(u32(type), u16(misc, 8 + join(body).length), body);
  const side = (type, misc, pid, time, ...body) => record(type, misc, body, u32(pid, pid), u64(time));
  const hexBytes = (id) => join(Uint8Array.fromHex(id), new Uint8Array(20 - id.length / 2));
  const flags = new Uint8Array(8);
  for (const bit of monotonic ? [18, 25] : [18]) {
    flags[bit >> 3] |= littleEndian ? 1 << bit % 8 : 0x80 >> bit % 8;
  }
  const attribute = join(u32(1, 96), u64(0, 1000, 0x127, 0), flags, u64(0, 0, 0, 0, 0), u32(0, 1));
  const magic = u64(0x32454c4946524550n);
  const string = (value) => join(u32(text(value).length), text(value));
  return {
    record,
    round: record(68, 0),
    sample: (pid, time, chain, { mode = USER, tid = pid, period = 1000 } = {}) =>
      record(
        9,
        mode,
        u64(chain.find((address) => address > 0)),
        u32(pid, tid),
        u64(time, period, chain.length, ...chain),
      ),
    comm: (pid, time, name, isExec = false) =>
      side(3, isExec ? 1 << 13 : 0, pid, time, u32(pid, pid), text(name)),
    fork: (pid, time, parent, tid = pid) => side(7, 0, pid, time, u32(pid, parent, tid, parent), u64(time)),
    exit: (pid, time) => side(4, 0, pid, time, u32(pid, 1, pid, 1), u64(time)),
    lost: (time, count) => side(2, 0, 0, time, u64(0, count)),
    lostSamples: (time, count) => side(13, 0, 0, time, u64(count)),
    ksymbol: (time, start, size, name, isRemoved = false) =>
      side(17, 0, 0, time, u64(start), u32(size), u16(1, +isRemoved), text(name)),
    mmap(pid, time, path, start, size, { offset = 0, buildId, inode = 0, generation = 0, mode = USER } = {}) {
      const identity = buildId
        ? [u8(buildId.length / 2, 0, 0, 0), hexBytes(buildId)]
        : [u32(8, 1), u64(inode, generation)];
      const body = [u32(pid, pid), u64(start, size, offset), identity, u32(5, 2), text(path)];
      return side(10, mode | (buildId ? 1 << 14 : 0), pid, time, body);
    },
    pipe: (records) => join(magic, u64(16), record(64, 0, attribute, u64(7)), records),
    /** `longBytes` is the recorder's word size, which shapes the feature bitmap. */
    file(records, { buildIds = [], arch = "x86_64", release = "6.1.0", longBytes = 8 } = {}) {
      const data = join(records);
      const ids = buildIds.map(([path, id, mode = USER]) =>
        record(0, mode, u32(-1), hexBytes(id), u32(0), text(path))
      );
      const features = [join(ids), string("example"), string(release), string(arch)];
      const bitmap = join((longBytes === 8 ? u64 : u32)(0b1011100), new Uint8Array(32 - longBytes));
      const dataStart = 104 + attribute.length + 16;
      let at = dataStart + data.length + 16 * features.length;
      const table = features.map(({ length }) => u64((at += length) - length, length));
      const header = u64(
        104,
        attribute.length + 16,
        104,
        attribute.length + 16,
        dataStart,
        data.length,
        0,
        0,
      );
      return join(magic, header, bitmap, attribute, u64(0, 0), data, table, features);
    },
  };
}

/** `version` is 9 or 10, or "old" for the layout of 2012. Times are in cycles of 1 ns. */
export function hwpmcBuilder({ version = 10, littleEndian = true, pointerBytes = 8 } = {}) {
  const { u8, u32, u64, join, padded, text } = fields(littleEndian);
  const isOld = version === "old";
  const pointer = pointerBytes === 8 ? u64 : u32;
  const pad = isOld ? [] : u32(0xdeadbeef);
  const record = (type, time, ...parts) => {
    const stamp = isOld ? u32(Math.floor(time / 1e9), time % 1e9) : [u32(0xdeadbeef), u64(time)];
    const rest = padded(join(stamp, parts), 4);
    return join(u32(0xee000000 + ((isOld && type <= 3 ? type - 1 : type) << 16) + 4 + rest.length), rest);
  };
  const path = (value) => text(value, 4);
  return {
    record,
    log: (records) =>
      join(
        record(
          3,
          1,
          u32(isOld ? 4 << 24 : version << 24 | 3 << 16, 0),
          isOld ? [] : [u64(1e9, 0, 0), new Uint8Array(64)],
        ),
        records,
        record(1, 9e9),
      ),
    allocate: (id, event, rate) => record(5, 2, u32(id, event, 0), isOld ? [] : [pad, u64(rate)]),
    allocateNamed: (id, name) => record(17, 2, u32(id, 0, 0), pad, text(name, 64)),
    drop: (time) => record(2, time),
    exec: (pid, time, file, { entry, interpreterBase = 0, programBase = 0 }) =>
      isOld ? record(9, time, u32(pid), pointer(entry), u32(1), path(file)) : record(
        9,
        time,
        u32(pid, 1),
        version === 9 ? pointer(entry) : pointer(interpreterBase, programBase),
        path(file),
      ),
    fork: (pid, time, parent) => record(11, time, u32(parent, pid)),
    exit: (pid, time) => record(12, time, u32(pid), pad),
    mapIn: (pid, time, file, start) => record(14, time, u32(pid), pad, pointer(start), path(file)),
    mapOut: (pid, time, start, end) => record(15, time, u32(pid), pad, pointer(start, end)),
    thread: (pid, time, tid, name) => record(18, time, u32(tid, pid, 0), pad, text(name, 4)),
    pcSample: (pid, time, address) => record(4, time, u32(pid), pointer(address), u32(1, 1)),
    /** With `ibsWords`, that many words of other data come before the chain. */
    sample(pid, time, chain, { isUser = true, pmc = 1, cpu = 0, tid = 100_000 + pid, ibsWords = 0 } = {}) {
      const parts = ibsWords ? [u8(3, ibsWords, 0, 0, 0, 0, 0, 0), pointer(...Array(ibsWords).fill(7))] : [];
      const flags = cpu << 16 | +isUser | (ibsWords ? 2 : 0);
      return record(16, time, isOld ? u32(pid) : u32(pid, tid), u32(pmc, flags), parts, pointer(...chain));
    },
  };
}

export function jitdumpBuilder({ littleEndian = true } = {}) {
  const { u32, u64, join, text } = fields(littleEndian);
  const record = (type, time, ...body) => join(u32(type, 16 + join(body).length), u64(time), body);
  return {
    file: (records) => join(u32(0x4a695444, 1, 40, 62, 0, 1), u64(0, 0), records),
    load: (time, index, name, start, size) =>
      record(0, time, u32(1, 1), u64(start, start, size, index), text(name, 1), new Uint8Array(size)),
    /** `frames` is an .eh_frame. The .eh_frame_hdr after it is left empty. */
    unwinding: (time, frames) => record(4, time, u64(frames.length + 8, 8, 0), frames, new Uint8Array(8)),
    move: (time, index, from, to, size) => record(1, time, u32(1, 1), u64(to, from, to, size, index)),
    /** Each entry is an address, a line and a file; null stands for the file before. */
    lines: (time, start, entries) =>
      record(
        2,
        time,
        u64(start, entries.length),
        entries.map((
          [address, line, file],
        ) => [u64(address), u32(line, 0), file ? text(file, 1) : Uint8Array.of(255, 0)]),
      ),
  };
}
