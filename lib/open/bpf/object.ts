import { BpfCode } from "../../bpf/code/code.ts";
import { bareNotes } from "../../bpf/read/notes.ts";
import { BpfObject } from "../../bpf/object.ts";
import { SLOT_BYTES, Slots } from "../../bpf/isa/slots.ts";
import type { ByteOrder } from "../../bytes/cursor.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { memorySource } from "../../bytes/source.ts";
import { Elf } from "../../elf/elf.ts";
import { sourceOf } from "../../host/file.ts";

const READ_WHOLE_BYTES = 16 << 20;

/**
 * Opens a compiled BPF object, from a path or from bytes. It needs no root, and there is nothing to close.
 *
 * @example
 * openBpf("trace.bpf.o").program("on_enter").disassemble()
 */
export function openBpf(file: string | Uint8Array): BpfObject {
  const source = sourceOf(file);
  // An object may have a section for each of thousands of programs, and each read by range opens the file.
  const isSmall = source.size <= READ_WHOLE_BYTES;
  return new BpfObject(new Elf(isSmall ? memorySource(source.read(0, source.size), source.name) : source));
}

/**
 * Opens raw BPF instructions, such as the file that `bpftool prog dump xlated id N file FILE` writes.
 *
 * @example
 * openBpfCode(new Uint8Array([0x95, 0, 0, 0, 0, 0, 0, 0])).instructions()
 */
export function openBpfCode(
  file: string | Uint8Array,
  options: { readonly byteOrder?: ByteOrder } = {},
): BpfCode {
  const source = sourceOf(file);
  const place = { path: source.name };
  if (source.size === 0) throw new ObjscopeError("malformed", "the file is empty", place);
  if (source.size % SLOT_BYTES !== 0) {
    const cause = `corrupt: ${source.size} bytes are not a whole number of 8-byte instructions`;
    throw new ObjscopeError("malformed", cause, place);
  }
  checkLimit("bpfInstructions", source.size / SLOT_BYTES, "the number of instructions", place);
  const slots = new Slots(source.read(0, source.size), options.byteOrder ?? "little");
  return new BpfCode(source.name, slots, () => bareNotes(source.name, slots.count));
}
