import type { Cursor } from "../../bytes/cursor.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { type EntryReader, type FunctionEntry, readPointer } from "./entries.ts";

/**
 * Where the caller's value of a register is. "saved" is in memory at the CFA plus `value`, and "offset" is
 * that sum itself; "register" is in the register `value`; the two others evaluate `expression`.
 */
export interface RegisterRule {
  readonly register: number;
  readonly kind: "undefined" | "saved" | "offset" | "register" | "saved-expression" | "expression";
  readonly value: number;
  readonly expression: Cursor | undefined;
}

/** How to get from the frame at one address to its caller. A register with no rule keeps its value. */
export interface UnwindRow {
  /** The canonical frame address (CFA) is this register plus `cfaOffset`, unless there is an expression. */
  readonly cfaRegister: number;
  readonly cfaOffset: number;
  readonly cfaExpression: Cursor | undefined;
  readonly rules: readonly RegisterRule[];
  readonly returnRegister: number;
  /** The "caller" was interrupted, so its address is not a return address. */
  readonly isSignalFrame: boolean;
  /**
   * A runtime injected the call to this ordinary function, so the caller's address is no return address
   * either.
   */
  readonly isInjected?: boolean;
}

/** Higher numbers are control and SVE registers, which neither a caller's address nor a variable depends on. */
const KEPT_REGISTERS = 96;

interface State {
  cfaRegister: number;
  cfaOffset: number;
  cfaExpression: Cursor | undefined;
  rules: (RegisterRule | undefined)[];
}

/** Runs an entry's instructions as far as `address`. */
export function rowOf(reader: EntryReader, entry: FunctionEntry, address: bigint): UnwindRow {
  const program = new RowProgram(entry, reader.section.address, Number(address - entry.start));
  program.run(reader.cursor(...entry.common.instructions));
  program.initialRules = [...program.state.rules];
  program.run(reader.cursor(...entry.instructions));
  const { cfaRegister, cfaOffset, cfaExpression, rules } = program.state;
  const { returnRegister, isSignalFrame } = entry.common;
  const given = rules.filter((rule) => rule !== undefined);
  return { cfaRegister, cfaOffset, cfaExpression, rules: given, returnRegister, isSignalFrame };
}

class RowProgram {
  state: State = { cfaRegister: -1, cfaOffset: 0, cfaExpression: undefined, rules: [] };
  initialRules: State["rules"] = [];
  readonly #remembered: State[] = [];
  /** The current code offset. Like `target`, it counts from the function's start. */
  #location = 0;

  constructor(readonly entry: FunctionEntry, readonly sectionAddress: bigint, readonly target: number) {}

  run(cursor: Cursor): void {
    while (cursor.remaining > 0 && this.#location <= this.target) this.#execute(cursor.u8(), cursor);
  }

  #execute(opcode: number, cursor: Cursor): void {
    const { state } = this;
    const { dataAlignment, pointerEncoding, addressBytes } = this.entry.common;
    const operand = opcode & 0x3f;
    switch (opcode & 0xc0 || opcode) {
      case 0x40: // DW_CFA_advance_loc
        return this.#advance(operand);
      case 0x80: // offset
        return this.#set(operand, "saved", cursor.uleb() * dataAlignment);
      case 0xc0: // restore
        return this.#restore(operand);
      case 0x00: // nop
      case 0x2c: // AARCH64_negate_ra_state_with_pc
      case 0x2d: // AARCH64_negate_ra_state: the unwinder strips every return address, signed or not
        return;
      case 0x01: // set_loc
        this.#location = Number(
          readPointer(cursor, pointerEncoding, this.sectionAddress, addressBytes) - this.entry.start,
        );
        return;
      case 0x02: // advance_loc1
        return this.#advance(cursor.u8());
      case 0x03: // advance_loc2
        return this.#advance(cursor.u16());
      case 0x04: // advance_loc4
        return this.#advance(cursor.u32());
      case 0x05: // offset_extended
        return this.#set(cursor.uleb(), "saved", cursor.uleb() * dataAlignment);
      case 0x06: // restore_extended
        return this.#restore(cursor.uleb());
      case 0x07: // undefined
        return this.#set(cursor.uleb(), "undefined", 0);
      case 0x08: // same_value
        return this.#put(cursor.uleb(), undefined);
      case 0x09: // register
        return this.#set(cursor.uleb(), "register", cursor.uleb());
      case 0x0a: // remember_state: compilers count on its taking in the CFA
        this.#remembered.push({ ...state, rules: [...state.rules] });
        return checkLimit("depth", this.#remembered.length, "nesting of remembered rules", cursor.place);
      case 0x0b: // restore_state
        this.state = this.#remembered.pop() ?? cursor.fail("rules are restored that were not remembered");
        return;
      case 0x0c: // def_cfa
        return this.#defineCfa(cursor.uleb(), cursor.uleb());
      case 0x0d: // def_cfa_register
        return this.#defineCfa(cursor.uleb(), state.cfaOffset);
      case 0x0e: // def_cfa_offset
        state.cfaOffset = cursor.uleb();
        return;
      case 0x0f: // def_cfa_expression
        state.cfaExpression = cursor.sub(cursor.uleb(), "expression");
        return;
      case 0x10: // expression
        return this.#set(cursor.uleb(), "saved-expression", 0, cursor.sub(cursor.uleb(), "expression"));
      case 0x11: // offset_extended_sf
        return this.#set(cursor.uleb(), "saved", cursor.sleb() * dataAlignment);
      case 0x12: // def_cfa_sf
        return this.#defineCfa(cursor.uleb(), cursor.sleb() * dataAlignment);
      case 0x13: // def_cfa_offset_sf
        state.cfaOffset = cursor.sleb() * dataAlignment;
        return;
      case 0x14: // val_offset
        return this.#set(cursor.uleb(), "offset", cursor.uleb() * dataAlignment);
      case 0x15: // val_offset_sf
        return this.#set(cursor.uleb(), "offset", cursor.sleb() * dataAlignment);
      case 0x16: // val_expression
        return this.#set(cursor.uleb(), "expression", 0, cursor.sub(cursor.uleb(), "expression"));
      case 0x2e: // GNU_args_size
        cursor.uleb();
        return;
      case 0x2f: // GNU_negative_offset_extended
        return this.#set(cursor.uleb(), "saved", -cursor.uleb() * dataAlignment);
      default:
        cursor.fail(`unknown call frame instruction 0x${opcode.toString(16)}`, "unsupported");
    }
  }

  #advance(delta: number): void {
    this.#location += delta * this.entry.common.codeAlignment;
  }

  #defineCfa(register: number, offset: number): void {
    this.state.cfaRegister = register;
    this.state.cfaOffset = offset;
    this.state.cfaExpression = undefined;
  }

  #set(register: number, kind: RegisterRule["kind"], value: number, expression?: Cursor): void {
    this.#put(register, { register, kind, value, expression });
  }

  #restore(register: number): void {
    this.#put(register, this.initialRules[register]);
  }

  #put(register: number, rule: RegisterRule | undefined): void {
    if (register < KEPT_REGISTERS) this.state.rules[register] = rule;
  }
}
