// Static libraries. GNU and BSD ar share the 60-byte member header, and differ in how they store a long name.
import { addWarning, ObjscopeError, tolerate, unlessUnreachable } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type ByteSource, sliceSource } from "../bytes/source.ts";
import { decodeText, NameReader, stringAt } from "../bytes/text.ts";
import type { Entry } from "./member.ts";

const MAGIC_BYTES = 8;
const HEADER_BYTES = 60;
const FIELD = { name: [0, 16], size: [48, 58], end: [58, 60] } as const;
const LONG_NAMES = "//";
/** The linker's index of symbols, as GNU ar, BSD ar and Microsoft's tools name it. */
const SYMBOL_INDEX = /^(\/|\/SYM64\/|\/<\w+>\/|__\.SYMDEF(_64)?( SORTED)?)$/;

/** Opens a file that a thin archive names. A relative path starts at the archive's folder. */
export type OpenBeside = (path: string) => ByteSource;

interface Header {
  readonly name: string;
  /** Where the member's content starts. BSD ar stores a long name between the header and the content. */
  readonly offset: number;
  readonly size: number;
}

/** Recognizes a static library by its magic. A thin archive holds only the paths of its members. */
export function arFormat(start: Uint8Array): "ar" | "thin" | undefined {
  const magic = decodeText(start.subarray(0, MAGIC_BYTES));
  return magic === "!<arch>\n" ? "ar" : magic === "!<thin>\n" ? "thin" : undefined;
}

/** The members in order. Damage ends the list with a warning, and the members before it stay readable. */
export function readAr(archive: ByteSource, openBeside: OpenBeside, warnings: string[]): Entry[] {
  const isThin = arFormat(archive.read(0, MAGIC_BYTES, "the archive's magic")) === "thin";
  const place = { path: archive.name };
  const entries: Entry[] = [];
  const nested = new Map<string, Map<number, Entry>>();
  let longNames = new NameReader(new Uint8Array(), place);
  tolerate(warnings, () => {
    for (let at = MAGIC_BYTES, next; at < archive.size; at = next + next % 2) {
      checkInterrupt();
      const { name: field, offset, size } = readHeader(archive, at);
      const isTable = field === LONG_NAMES || SYMBOL_INDEX.test(field);
      next = isThin && !isTable ? offset : offset + size;
      if (next > archive.size) fail(archive, at, "truncated: a member reaches past the end of the archive");
      if (field === LONG_NAMES) {
        longNames = new NameReader(withNulEnds(archive.read(offset, size, "the table of names")), place);
      }
      if (isTable) continue;
      const [, nameAt, origin] = /^\/(\d+)(?::(\d+))? *\/?$/.exec(field) ?? [];
      if (Number(nameAt) >= longNames.table.length) {
        fail(archive, at, "a name lies outside the table of names");
      }
      const name = (nameAt ? longNames.at(Number(nameAt)) : field).replace(/\/$/, "");
      const open = (shownAs: string) =>
        isThin ? openBeside(name) : sliceSource(archive, offset, size, shownAs);
      const entry = isThin && origin
        ? nested.getOrInsertComputed(name, () => membersByHeader(name, openBeside, warnings)).get(
          Number(origin),
        )
        : { name, size, headerOffset: at, offset: isThin ? null : offset, open };
      if (entry) entries.push(entry);
      else addWarning(warnings, `${archive.name}: ${name} is missing, or has changed since it was added`);
      checkLimit("archiveMembers", entries.length, "the number of members", place);
    }
  });
  return entries;
}

/**
 * A thin archive can refer to a member of an ordinary archive, by the offset of that member's header. This
 * gives the ordinary archive's members by those offsets.
 */
function membersByHeader(path: string, openBeside: OpenBeside, warnings: string[]): Map<number, Entry> {
  const inner = unlessUnreachable(() => openBeside(path));
  const isOrdinary = inner && arFormat(inner.read(0, Math.min(inner.size, MAGIC_BYTES))) === "ar";
  const entries = isOrdinary ? readAr(inner, openBeside, warnings) : [];
  return new Map(entries.map((entry) => [entry.headerOffset, { ...entry, offset: null }]));
}

function readHeader(archive: ByteSource, at: number): Header {
  const bytes = archive.read(at, HEADER_BYTES, "a member's header");
  const text = ([start, end]: readonly [number, number]) => decodeText(bytes.subarray(start, end));
  const digits = /^ *(\d+) *$/.exec(text(FIELD.size))?.[1];
  if (!digits || text(FIELD.end) !== "`\n") fail(archive, at, "damaged member header");
  const [name, offset, size] = [text(FIELD.name).replace(/ +$/, ""), at + HEADER_BYTES, Number(digits)];
  const nameBytes = Number(/^#1\/(\d+)$/.exec(name)?.[1] ?? 0);
  if (nameBytes === 0) return { name, offset, size };
  if (nameBytes > size) fail(archive, at, "a name is longer than its member");
  checkLimit("nameBytes", nameBytes, "the length of a member's name", { path: archive.name });
  return {
    name: stringAt(archive.read(offset, nameBytes, "a member's name"), 0),
    offset: offset + nameBytes,
    size: size - nameBytes,
  };
}

/** GNU ar ends each long name with a newline, and Microsoft's tools with a NUL. */
function withNulEnds(table: Uint8Array): Uint8Array {
  return table.map((byte) => byte === 0x0a ? 0 : byte);
}

function fail(archive: ByteSource, offset: number, cause: string): never {
  throw new ObjscopeError("malformed", cause, { path: archive.name, offset });
}
