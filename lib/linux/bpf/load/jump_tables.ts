import type { BpfCode } from "../../../bpf/code/code.ts";
import { contentsOf } from "../../../bpf/internals.ts";
import type { BpfObject } from "../../../bpf/object.ts";
import { itemAtOrBefore } from "../../../bpf/read/ranges.ts";
import { SLOT_BYTES, type Slots } from "../../../bpf/isa/slots.ts";
import { cursorOver } from "../../../elf/internals.ts";
import { checked } from "../../sys/libc.ts";
import { bpf, bytesOfWords } from "../../sys/bpf_call.ts";
import { createMap, plainDefinition } from "../maps/create_map.ts";
import { WIDE } from "../../../bpf/isa/slots.ts";
import { setWide } from "./relocate.ts";

/** struct bpf_insn_array_value: the instruction, then three words that the kernel fills in. */
const ENTRY_BYTES = 16;

/**
 * Makes an instruction array of each table that `gotox` jumps through. Such a map serves one load of one program.
 * `shift` is the number of instructions that were put in front of `code`, in `slots`.
 */
export function attachJumpTables(object: BpfObject, code: BpfCode, slots: Slots, shift: number): Disposable {
  using tables = new DisposableStack();
  const fds = new Map<number, number>();
  for (const { kind, instruction, sectionIndex, offset } of code.relocations()) {
    if (kind !== "jump-table") continue;
    if (!fds.has(offset!)) {
      // The file's entries are byte offsets in the section of the function that uses them.
      const user = itemAtOrBefore(code.functions(), (each) => each.instruction, instruction)!;
      const start = shift + user.instruction -
        contentsOf(object).functionNamed(user.name)!.offset / SLOT_BYTES;
      const size = contentsOf(object).file.symbolCovering(sectionIndex, offset!)?.size ?? 0;
      const entries = cursorOver(
        object.elf,
        contentsOf(object).file.jumpTables().subarray(offset!, offset! + size),
      );
      const definition = plainDefinition("insn_array", {
        valueSize: ENTRY_BYTES,
        maxEntries: entries.remaining >> 3,
      });
      const { fd } = tables.use(createMap("jump_table", definition));
      for (let index = 0; index < definition.maxEntries; index++) {
        const value = bytesOfWords([start + entries.amount(8) / SLOT_BYTES, 0, 0, 0]);
        checked(
          bpf("update", { map: fd, key: bytesOfWords([index]), value }).result,
          "cannot fill a jump table",
        );
      }
      checked(bpf("freeze", { map: fd }).result, "cannot freeze a jump table");
      fds.set(offset!, fd);
    }
    setWide(slots, shift + instruction, WIDE.MAP_VALUE, fds.get(offset!)!, 0);
  }
  return tables.move();
}
