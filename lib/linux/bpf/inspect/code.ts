// The code of a loaded program: its instructions as the verifier rewrote them, and what the JIT made of those.
import { BpfCode } from "../../../bpf/code/code.ts";
import { OPCODE, PSEUDO, Slots, WIDE } from "../../../bpf/isa/slots.ts";
import type { BpfFunction, BpfSourceLine, CodeNotes, Rewritten } from "../../../bpf/read/notes.ts";
import type { BpfRelocation } from "../../../bpf/read/relocations.ts";
import type { Btf } from "../../../btf/btf.ts";
import { storeOf, tableOf } from "../../../btf/store.ts";
import { readParts } from "../../../btf/table/header.ts";
import { hex } from "../../../bytes/address.ts";
import { ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import { stringAt } from "../../../bytes/text.ts";
import { disassemble } from "../../../disasm/mod.ts";
import type { ListedInstruction } from "../../../dso/code/listing.ts";
import type { RawProgramInfo } from "../../../recording/stream/bpf_programs.ts";
import { openKernel } from "../../../space/kernel/open_kernel.ts";
import { openKernelMap } from "./maps.ts";

const COLUMN_BITS = 10;
const TAIL_CALL = 12;

type Records<T> = (program: RawProgramInfo, btf: Btf | undefined) => T[];

export const linesOf: Records<BpfSourceLine> = (program, btf) => {
  if (!btf) return [];
  const { strings } = readParts(storeOf(btf).bytes, tableOf(btf).place);
  return Array.from({ length: program.count("lines") }, (_, index) => {
    const record = program.element("lines", index);
    const [instruction, file, text, place] = [record.u32(), record.u32(), record.u32(), record.u32()];
    return {
      ...{ instruction, file: stringAt(strings, file), text: stringAt(strings, text) },
      ...{
        line: place >>> COLUMN_BITS,
        column: place & (1 << COLUMN_BITS) - 1,
        words: [file, text, place] as const,
      },
    };
  });
};

export const functionsOf: Records<BpfFunction> = (program, btf) => {
  const starts = Array.from({ length: btf ? program.count("functions") : 0 }, (_, index) => {
    const record = program.element("functions", index);
    return { instruction: record.u32(), type: btf!.type(record.u32()) };
  });
  return starts.map(({ instruction, type }, index) => {
    const end = starts[index + 1]?.instruction ?? program.count("instructions") / 8;
    return {
      name: type.name,
      instruction,
      instructionCount: end - instruction,
      type,
      signature: String(type),
    };
  });
};

function hidden(what: string, name: string): ObjscopeError {
  const cause = "it needs root, and kernel.kptr_restrict below 2";
  return new ObjscopeError("denied", `the kernel does not show the ${what} of ${name}: ${cause}`);
}

/** Names the kernel's functions and data. An address has no name where kallsyms hides addresses. */
function kernelNames() {
  const kernel = unlessUnreachable(() => openKernel());
  return {
    callBase: () => unlessUnreachable(() => kernel?.findSymbols("__bpf_call_base")[0]?.address),
    nameAt(address: bigint): string | null {
      const { symbol } = unlessUnreachable(() => kernel?.symbolize(address, { symbolsOnly: true })) ?? {};
      return symbol
        ? symbol.name + (address === symbol.address ? "" : `+${hex(address - symbol.address)}`)
        : null;
    },
  };
}

export function rewrittenCode(name: string, program: RawProgramInfo, btf: Btf | undefined): BpfCode {
  const size = program.count("instructions");
  if (size === 0) throw hidden("instructions", name);
  const slots = new Slots(program.element("instructions", 0).bytes(size).slice(), "little");
  // Once a program is compiled, a call has its callee's index as the immediate, and the distance as the offset.
  for (const index of program.count("code") > 0 ? slots.withOpcode(OPCODE.CALL) : []) {
    if (slots.isLocalCall(index) && slots.offset(index)) slots.setImmediate(index, slots.offset(index));
  }
  return new BpfCode(name, slots, (): CodeNotes => {
    const described = functionsOf(program, btf);
    const functions = described.length > 0
      ? described
      : [{ name, instruction: 0, instructionCount: slots.count, type: null, signature: null }];
    const lines = linesOf(program, btf);
    return {
      isLinked: true,
      functions,
      lines,
      coreRelocations: [],
      tableTargets: [],
      ...referencesIn(slots, functions),
    };
  });
}

function referencesIn(slots: Slots, functions: readonly BpfFunction[]) {
  const rewritten = new Map<number, Rewritten>();
  const relocations: BpfRelocation[] = [];
  const maps = new Map<number, ReturnType<typeof describeMap>>();
  let names: ReturnType<typeof kernelNames> | undefined, base: bigint | undefined;
  for (let index = 0; index < slots.count; index = slots.next(index)) {
    const [source, immediate] = [slots.source(index), slots.immediate(index)];
    const refer = (kind: BpfRelocation["kind"], name: string, addend = 0, text: string | null = null) =>
      relocations.push({
        instruction: index,
        kind,
        name,
        addend,
        section: null,
        sectionIndex: null,
        offset: null,
        text,
      });
    if (slots.isLocalCall(index) || (slots.isWide(index) && source === PSEUDO.FUNC)) {
      const callee = functions.find(({ instruction }) => instruction === index + 1 + immediate);
      if (callee) refer(slots.isWide(index) ? "callback" : "subprogram", callee.name);
    } else if (slots.opcode(index) === OPCODE.CALL && immediate !== TAIL_CALL) {
      // The verifier has replaced the helper's number by the distance to its code.
      base ??= (names ??= kernelNames()).callBase();
      const name = base && immediate ? names!.nameAt(BigInt.asUintN(64, base + BigInt(immediate))) : null;
      const isKfunc = source === PSEUDO.KFUNC;
      if (isKfunc && name) refer("kfunc", name);
      rewritten.set(index, {
        text: `(85) call ${name ?? "unknown"}#${immediate}`,
        helper: isKfunc ? null : name,
      });
    } else if (slots.isWide(index) && (source === WIDE.MAP || source === WIDE.MAP_VALUE)) {
      const map = maps.get(immediate) ?? maps.set(immediate, describeMap(immediate)).get(immediate)!;
      const offset = slots.immediate(index + 1);
      const target = `map[id:${immediate}]${source === WIDE.MAP ? "" : `[0]+${offset}`}`;
      rewritten.set(index, { text: `(18) r${slots.destination(index)} = ${target}`, helper: null });
      const variable = map.variables.find((each) =>
        each.offset <= offset && offset < each.offset + each.size
      );
      if (source === WIDE.MAP) refer("map", map.name);
      else refer("global", variable?.name ?? map.name, offset - (variable?.offset ?? 0));
    }
  }
  return { rewritten, relocations };
}

function describeMap(id: number) {
  using map = openKernelMap(id, false);
  return { name: map.name, variables: map.definition.valueType?.variables() ?? [] };
}

export function machineCode(
  name: string,
  program: RawProgramInfo,
  btf: Btf | undefined,
): ListedInstruction[] {
  if (program.count("code") === 0 || program.count("addresses") === 0) throw hidden("machine code", name);
  const described = functionsOf(program, btf);
  const functions = [...program.symbols()].map(({ start, size }, index) => (
    { start, size, symbol: described[index]?.name ?? (index === 0 ? name : `${name}.${index}`) }
  ));
  const lines = linesOf(program, btf).slice(0, program.count("lineAddresses"));
  const lineAt = new Map(lines.map((line, index) => [program.element("lineAddresses", index).u64(), line]));
  const { nameAt } = kernelNames();
  const targetNameOf = (target: bigint) => {
    const own = functions.find(({ start, size }) => start <= target && target < start + BigInt(size));
    return own ? own.symbol + (target === own.start ? "" : `+${hex(target - own.start)}`) : nameAt(target);
  };
  let end = 0;
  return functions.flatMap(({ start, size, symbol }) => {
    const bytes = program.element("code", (end += size) - size).bytes(size);
    let line: BpfSourceLine | undefined;
    return disassemble(bytes, { machine: Deno.build.arch, address: start }).map((instruction) => {
      const { address, target } = instruction;
      line = lineAt.get(address) ?? line;
      return {
        ...{
          ...instruction,
          symbol,
          offset: Number(address - start),
          targetName: target ? targetNameOf(target) : null,
        },
        frames: line?.line
          ? [{ function: symbol, file: line.file, line: line.line, column: line.column }]
          : [],
        source: line?.line ? { text: line.text, state: "verified" as const } : null,
      };
    });
  });
}
