import { ObjscopeError } from "../bytes/error.ts";
import { cpuOfOptions } from "./decode.ts";
import { x86Accesses } from "./engines/iced.ts";
import type { Instruction } from "./instruction.ts";

/** Memory that an instruction reads or writes. Its address is `base + index * scale + displacement`. */
export interface MemoryAccess {
  readonly access: "read" | "write" | "read-write";
  /** In bytes. Null where it depends on the CPU, as for `xsave` and for SVE. */
  readonly size: number | null;
  /** A register's name, such as `rdi`, `x0` or `sp`. Null for an absolute or PC-relative address. */
  readonly base: string | null;
  readonly index: string | null;
  readonly scale: number;
  /** How arm64 widens a 32-bit index, or null. */
  readonly indexExtension: "signed" | "unsigned" | null;
  /** Signed. Without base and index it is the whole address, also for a PC-relative operand. */
  readonly displacement: bigint;
  /** `fs` or `gs`, whose base x86 adds to the address; else null. */
  readonly segment: string | null;
}

/**
 * The memory that one x86 or arm64 instruction reads or writes, with the registers that give its address. The
 * stack of a push or call counts, and the operand of `lea` or a prefetch does not. Other CPUs throw `unsupported`.
 *
 * @example
 * memoryAccesses(disassemble(Uint8Array.of(0x48, 0x8b, 0x47, 0x08), { machine: "x86_64" })[0], "x86_64")
 */
export function memoryAccesses(instruction: Instruction, machine: string): MemoryAccess[] {
  const { set, bits } = cpuOfOptions({ machine });
  if (set !== "x86" && set !== "arm64") {
    throw new ObjscopeError("unsupported", `memory operands are known for x86 and arm64, not for ${machine}`);
  }
  if (!(instruction?.bytes instanceof Uint8Array)) {
    throw new ObjscopeError(
      "usage",
      "Cannot use that as an instruction: expected a record from disassemble()",
    );
  }
  if (instruction.kind === "data" || instruction.kind === "unknown") return [];
  return set === "x86"
    ? x86Accesses(bits, instruction.bytes, instruction.address)
    : arm64Accesses(instruction);
}

/** The base, a constant or an index, and how the index is widened and shifted. A post-index is left outside. */
const ARM64_ADDRESS =
  /\[(x\d+|sp)(?:, (?:#(-?)(\w+)(, mul vl)?|([wxz]\w+)(?:\.\w)?(?:, (lsl|[su]xt[wx])(?: #(\d))?)?))?\]/;
const ATOMIC = /^(cas|swp|(ld|st)(add|clr|eor|set|[su]max|[su]min))/;
const REGISTER_BYTES: Readonly<Record<string, number>> = { b: 1, h: 2, w: 4, s: 4, x: 8, d: 8, q: 16 };

function arm64Accesses({ mnemonic, operands, target }: Instruction): MemoryAccess[] {
  const access = ATOMIC.test(mnemonic) ? "read-write" : { ld: "read", st: "write" }[mnemonic.slice(0, 2)];
  const plain = { base: null, index: null, scale: 1, indexExtension: null, displacement: 0n, segment: null };
  if (mnemonic === "dc" && operands.startsWith("zva")) {
    return [{ access: "write", size: null, ...plain, base: operands.split(", ")[1] }];
  }
  if (!access) return [];
  const address = ARM64_ADDRESS.exec(operands);
  const size = arm64Size(mnemonic, operands.slice(0, address?.index ?? operands.lastIndexOf(" ")));
  const common = { access: access as MemoryAccess["access"], size, ...plain };
  if (!address) return target === null ? [] : [{ ...common, displacement: target }];
  const [, base, minus, constant = "0", inVectors, index = null, extension = "", shift = "0"] = address;
  // An offset in SVE vectors depends on the CPU.
  if (inVectors) return [];
  return [{
    ...common,
    base,
    index,
    scale: 1 << Number(shift),
    indexExtension: extension === "sxtw" ? "signed" : extension === "uxtw" ? "unsigned" : null,
    displacement: minus ? -BigInt(constant) : BigInt(constant),
  }];
}

/** `registers` is the text before the address. */
function arm64Size(mnemonic: string, registers: string): number | null {
  if (/^\{? ?[zp]\d/.test(registers)) return null;
  const vectors = [...registers.matchAll(/v\d+\.(\d*)([bhsd])/g)];
  if (vectors.length > 0) {
    const [, lanes, lane] = vectors[0];
    return vectors.length * REGISTER_BYTES[lane] * (mnemonic.endsWith("r") ? 1 : Number(lanes || 1));
  }
  const count = /^(ldn?p|stn?p|ldpsw|lda?xp|stl?xp|casp.*)$/.test(mnemonic) ? 2 : 1;
  // The last register is always data: a store-exclusive names its status register first.
  const last = registers.split(", ").filter(Boolean).at(-1) ?? "";
  const narrow = /^ldra/.test(mnemonic) ? undefined : /(b|h|(?<=s)w)$/.exec(mnemonic)?.[1];
  return count * REGISTER_BYTES[narrow ?? last[0]] || null;
}
