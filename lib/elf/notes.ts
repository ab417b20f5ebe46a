import type { Cursor } from "../bytes/cursor.ts";
import { ObjscopeError, tolerate } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { bytesToHex } from "../bytes/text.ts";
import type { Elf } from "./elf.ts";
import { cursorOver, elfSource } from "./internals.ts";

export interface RawNote {
  /** Null for a note that was found through a PT_NOTE segment. */
  readonly section: string | null;
  readonly owner: string;
  readonly typeId: number;
  readonly data: Uint8Array;
}

const notesByFile = new WeakMap<Elf, readonly RawNote[]>();

/** The undecoded notes of the note sections or, if there are none, of the note segments. Read once per file. */
export function rawNotesOf(elf: Elf): readonly RawNote[] {
  if (!notesByFile.has(elf)) notesByFile.set(elf, readRawNotes(elf));
  return notesByFile.get(elf)!;
}

function readRawNotes(elf: Elf): RawNote[] {
  const notes: RawNote[] = [];
  const sections = elf.header.type === "CORE" ? [] : elf.sections().filter(({ type }) => type === "NOTE");
  const areas = sections.length > 0
    ? sections.map((section) => ({ ...section, section: section.name as string | null }))
    : elf.segments().filter(({ type }) => type === "NOTE")
      .map((segment) => ({ ...segment, section: null, size: segment.fileSize }));
  let unread = elfSource(elf).size;
  for (const { section, fileOffset, size, alignment } of areas) {
    tolerate(elf.warnings, () => {
      // A cut-off core still has its first notes.
      const length = Math.max(0, Math.min(size, elfSource(elf).size - Number(fileOffset)));
      if ((unread -= length) < 0) throw new ObjscopeError("malformed", "notes overlap", { path: elf.path });
      const bytes = elfSource(elf).read(Number(fileOffset), length, "notes");
      parseNotes(cursorOver(elf, bytes, section ?? "notes"), alignment === 8 ? 8 : 4, section, notes);
    });
  }
  return notes;
}

/** Appends to `notes`, so that the notes before a damaged one are kept. */
export function parseNotes(
  cursor: Cursor,
  alignment: number,
  section: string | null,
  notes: RawNote[],
): void {
  while (cursor.remaining >= 12) {
    const ownerBytes = cursor.u32();
    const dataBytes = cursor.u32();
    const typeId = cursor.u32();
    const owner = cursor.paddedString(ownerBytes);
    cursor.align(alignment);
    const data = cursor.bytes(dataBytes, "note");
    cursor.align(alignment);
    if (ownerBytes + dataBytes + typeId > 0) notes.push({ section, owner, typeId, data });
    checkLimit("records", notes.length, "the number of notes", cursor.place);
  }
}

const NT_GNU_BUILD_ID = 3;

export function buildIdAmong(notes: readonly RawNote[]): string | null {
  const note = notes.find(({ owner, typeId, data }) =>
    owner === "GNU" && typeId === NT_GNU_BUILD_ID && data.length > 0
  );
  return note ? bytesToHex(note.data) : null;
}

export function buildIdOf(elf: Elf): string | null {
  const notes = rawNotesOf(elf);
  const isGoSegment = notes.some(({ section, owner }) => section === null && owner === "Go");
  return buildIdAmong(notes) ?? (isGoSegment ? buildIdAmong(notesAfterSegment(elf)) : null);
}

/** A note's header and owner, and an id of up to 32 bytes. */
const BUILD_ID_NOTE_BYTES = 48;

/** Go's linker ends PT_NOTE after its own note, and puts the GNU build id next. A core has no sections to find it by. */
function notesAfterSegment(elf: Elf): RawNote[] {
  const { fileOffset, fileSize } = elf.segments().find(({ type }) => type === "NOTE")!;
  const [source, start] = [elfSource(elf), Number(fileOffset) + fileSize];
  const notes: RawNote[] = [];
  // What follows need not be a note, so a failure is no damage.
  tolerate([], () => {
    const bytes = source.read(start, Math.min(BUILD_ID_NOTE_BYTES, source.size - start));
    parseNotes(cursorOver(elf, bytes), 4, null, notes);
  });
  return notes;
}
