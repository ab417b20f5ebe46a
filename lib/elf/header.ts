import { machineName } from "../arch/machines.ts";
import { nameTable } from "../arch/name_table.ts";
import { hex } from "../bytes/address.ts";
import { type ByteOrder, Cursor } from "../bytes/cursor.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import type { ByteSource } from "../bytes/source.ts";
import { utf16Cause } from "../bytes/text.ts";

/** The ELF header: the class, byte order, type and machine of a file. */
export interface ElfHeader {
  readonly bits: 32 | 64;
  readonly byteOrder: ByteOrder;
  /** `SYSV`, `GNU`, `FREEBSD`, ... */
  readonly osAbi: string;
  readonly abiVersion: number;
  /** `REL`, `EXEC`, `DYN` or `CORE`. */
  readonly type: string;
  /** e_machine by name, such as `EM_X86_64`. */
  readonly machine: string;
  readonly machineId: number;
  readonly entry: bigint;
  /** e_flags, whose meaning depends on the machine. */
  readonly flags: number;
}

export interface TablePlace {
  readonly offset: number;
  readonly entryBytes: number;
  readonly count: number;
}

/** The header, with the places of the section and program header tables. */
export interface ElfLayout {
  readonly source: ByteSource;
  readonly header: ElfHeader;
  readonly segmentTable: TablePlace;
  readonly sectionTable: TablePlace;
  readonly sectionNamesIndex: number;
}

const TYPES = nameTable("", "NONE REL EXEC DYN CORE");
const OS_ABIS = nameTable(
  "",
  "SYSV HPUX NETBSD GNU 6=SOLARIS AIX IRIX FREEBSD TRU64 MODESTO OPENBSD OPENVMS NSK AROS FENIXOS CLOUDABI 97=ARM 255=STANDALONE",
);

export function startsLikeElf(bytes: Uint8Array): boolean {
  return bytes[0] === 0x7f && bytes[1] === 0x45 && bytes[2] === 0x4c && bytes[3] === 0x46;
}

function whyNotElf(start: Uint8Array, path: string): string {
  const text = String.fromCharCode(...start);
  if (/^!<(arch|thin)>\n/.test(text)) {
    return `not an ELF file but an archive; name one of its members, as in '${path}(member.o)'`;
  }
  // Older releases of systemd store cores with lz4.
  const tool = text.startsWith("\x04\x22\x4d\x18") ? "lz4" : /^BZh\d1AY/.test(text) ? "bzip2" : undefined;
  if (tool) return `not an ELF file but compressed with ${tool}; unpack it with ${tool} -d`;
  return utf16Cause(start) ?? "not an ELF file";
}

export function readLayout(source: ByteSource): ElfLayout {
  const place = { path: source.name };
  const bytes = source.read(0, Math.min(source.size, 64));
  if (bytes.length === 0) throw new ObjscopeError("malformed", "the file is empty", place);
  if (!startsLikeElf(bytes)) throw new ObjscopeError("malformed", whyNotElf(bytes, source.name), place);
  const [elfClass, encoding, , osAbi, abiVersion] = bytes.subarray(4);
  if (bytes.length < (elfClass === 1 ? 52 : 64)) {
    throw new ObjscopeError("malformed", "truncated ELF header", place);
  }
  if (elfClass !== 1 && elfClass !== 2) {
    throw new ObjscopeError("malformed", `unknown ELF class ${elfClass}`, place);
  }
  if (encoding !== 1 && encoding !== 2) {
    throw new ObjscopeError("malformed", `unknown ELF data encoding ${encoding}`, place);
  }
  const word = elfClass * 4;
  const cursor = new Cursor(bytes, encoding === 1 ? "little" : "big", place).seek(16);
  const type = cursor.u16();
  const machineId = cursor.u16();
  cursor.skip(4); // e_version
  const entry = cursor.address(word);
  const segmentOffset = cursor.amount(word);
  const sectionOffset = cursor.amount(word);
  const flags = cursor.u32();
  cursor.skip(2); // e_ehsize
  return {
    source,
    header: {
      bits: elfClass === 1 ? 32 : 64,
      byteOrder: cursor.byteOrder,
      osAbi: OS_ABIS(osAbi) ?? hex(osAbi),
      abiVersion,
      type: TYPES(type) ?? hex(type),
      machine: machineName(machineId),
      machineId,
      entry,
      flags,
    },
    segmentTable: { offset: segmentOffset, entryBytes: cursor.u16(), count: cursor.u16() },
    sectionTable: { offset: sectionOffset, entryBytes: cursor.u16(), count: cursor.u16() },
    sectionNamesIndex: cursor.u16(),
  };
}

/** Reads each entry of the section or the program header table. */
export function readHeaderTable<T>(
  { source, header }: ElfLayout,
  { offset, entryBytes, count }: TablePlace,
  what: string,
  leastEntryBytes: number,
  readEntry: (cursor: Cursor, index: number) => T,
): T[] {
  if (count === 0 || offset === 0) return [];
  const place = { path: source.name };
  if (entryBytes < leastEntryBytes) {
    throw new ObjscopeError(
      "malformed",
      `${what} has entries of ${entryBytes} bytes, not ${leastEntryBytes}`,
      place,
    );
  }
  checkLimit("sections", count, `the length of ${what}`, place);
  const cursor = new Cursor(source.read(offset, count * entryBytes, what), header.byteOrder, place);
  return Array.from({ length: count }, (_, index) => readEntry(cursor.seek(index * entryBytes), index));
}
