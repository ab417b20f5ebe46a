import { contextRules } from "../abi/context_access.ts";
import { lateContextField } from "../abi/context_fields.ts";
import type { Feature } from "../code/features.ts";
import { CLASS, FRAME_POINTER, type Slots } from "../isa/slots.ts";
import type { BpfProgram } from "../program.ts";
import { fails, type Fault } from "./fault.ts";
import type { Flow } from "./flow.ts";
import { CONTEXT } from "./values.ts";

/** The register through which an instruction reads or writes memory. */
function baseRegister(slots: Slots, index: number): number | undefined {
  const kind = slots.opcode(index) & 7;
  if (kind === CLASS.LDX) return slots.source(index);
  return kind === CLASS.ST || kind === CLASS.STX ? slots.destination(index) : undefined;
}

/** By instruction, the offset in the program's context that it reads or writes. */
export function contextAccesses({ nodes }: Flow, slots: Slots): Map<number, number> {
  const accesses = new Map<number, number>();
  for (const { instruction, state } of nodes) {
    const register = instruction < 0 ? undefined : baseRegister(slots, instruction);
    const address = register === undefined ? undefined : state.registers[register];
    if (address && address.region === CONTEXT.region) {
      accesses.set(instruction, address.offset! + slots.offset(instruction));
    }
  }
  return accesses;
}

/**
 * By instruction, the late member of the context that its offset would name. Only a flow tells whether the
 * instruction does use the context, but most programs need none.
 */
export function possibleLateFields(type: string | null, slots: Slots): Map<number, Feature> {
  const fields = new Map<number, Feature>();
  for (let index = 0; index < slots.count; index = slots.next(index)) {
    const field = slots.offset(index) > 0 && baseRegister(slots, index) !== undefined &&
      lateContextField(type, slots.offset(index));
    if (field) fields.set(index, field);
  }
  return fields;
}

/** By instruction, why the program's type may not make that access, if it is one to the context. */
export function possibleRefusedAccesses(
  { type, attachType, section }: BpfProgram,
  slots: Slots,
): Map<number, Fault> {
  const faults = new Map<number, Fault>();
  const refusedMember = contextRules(type, attachType);
  for (let index = 0; refusedMember && index < slots.count; index = slots.next(index)) {
    const register = baseRegister(slots, index);
    if (register === undefined || register === FRAME_POINTER) continue;
    const isWrite = (slots.opcode(index) & 7) !== CLASS.LDX;
    const member = refusedMember(slots.offset(index), isWrite);
    if (!member) continue;
    const access = `${isWrite ? "write" : "read"} ${member}`;
    faults.set(
      index,
      fails("argument", `no known kernel lets a program in the section ${section} ${access}`),
    );
  }
  return faults;
}
