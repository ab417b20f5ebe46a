// USDT probes, for programs that read their arguments with libbpf's usdt.bpf.h. That header looks each probe
// site up in a map, by the cookie that the site was attached with.
import type { BtfValue } from "../../../ctype/decode.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import type { Dso } from "../../../dso/dso.ts";
import type { SearchOptions } from "../../../dso/search/request.ts";
import type { LoadedBpfMap } from "../maps/loaded_map.ts";
import { isMappedTwice } from "./semaphores.ts";
import type { TracedProcess } from "./traced_process.ts";
import { openBinary, type UprobePlaces } from "./uprobe_places.ts";

export const SPECS_MAP = "__bpf_usdt_specs";
/** enum __bpf_usdt_arg_type */
const ARGUMENT = { CONSTANT: 0, REGISTER: 1, MEMORY: 2, INDEXED_MEMORY: 3 } as const;
/** The order of x86-64's struct pt_regs. */
const X86_REGISTERS = "r15 r14 r13 r12 bp bx r11 r10 r9 r8 ax cx dx si di orig_ax ip cs flags sp".split(" ");
const MOST_NAMES_SHOWN = 8;

/** The ids of the specs that a map has been given. Sites with the same arguments share one. */
const specIds = new WeakMap<LoadedBpfMap, Map<string, number>>();

/** Resolves `[BINARY:]PROVIDER:NAME` to each of the probe's sites, and describes their arguments in `specs`. */
export function findUsdtPlaces(
  target: string,
  process: TracedProcess,
  search: SearchOptions,
  specs: LoadedBpfMap | undefined,
): UprobePlaces {
  const [, binary, provider, name] = /^(?:(.+):)?([^:]+):([^:]+)$/.exec(target) ?? [];
  if (!name) {
    throw new ObjscopeError("usage", `"${target}" is no USDT probe: expected [BINARY:]PROVIDER:NAME`);
  }
  const { path, shown, dso } = openBinary(binary, process, search);
  const all = dso.elf?.probes() ?? [];
  const sites = all.filter((probe) => probe.provider === provider && probe.name === name);
  if (sites.length === 0) {
    const names = [...new Set(all.map((probe) => `${probe.provider}:${probe.name}`))];
    const more = names.length > MOST_NAMES_SHOWN ? " and more, which objscope elf --notes lists" : "";
    const known = names.length > 0
      ? `it has ${names.slice(0, MOST_NAMES_SHOWN).join(", ")}${more}`
      : "it has none";
    throw new ObjscopeError("not-found", `no USDT probe ${provider}:${name} (${known})`, { path: shown });
  }
  const offsetOf = (address: bigint) => {
    const offset = dso.offsetOfAddress(address);
    if (offset !== null) return offset;
    throw new ObjscopeError("malformed", `probe ${name} or its semaphore is outside the file`, {
      path: shown,
    });
  };
  const places = sites.map(({ address, semaphore, arguments: text }) => ({
    name: `${shown}:${provider}:${name}`,
    fileOffset: offsetOf(address),
    semaphoreOffset: semaphore && offsetOf(semaphore),
    cookie: specs && idOfSpec(specs, usdtArguments(text, dso, address), text),
  }));
  for (const { name, fileOffset, semaphoreOffset } of places) {
    if (!semaphoreOffset || !isMappedTwice(dso.elf!.segments(), semaphoreOffset)) continue;
    process.shadowedSemaphores.push({ path, name, fileOffset, semaphoreOffset });
  }
  return { path, places };
}

/** Each argument of a probe's note, such as `-4@%edi` or `8@[sp, 16]`, as a struct __bpf_usdt_arg_spec. */
function usdtArguments(text: string, dso: Dso, site: bigint): Record<string, BtfValue>[] {
  return text.split(/\s+(?=-?\d+f?@)/).filter(Boolean).map((argument) => {
    const [, sign, size, operand = ""] = /^(-?)([1248])f?@(.+)$/.exec(argument.trim()) ?? [];
    const place = Deno.build.arch === "x86_64" ? x86Operand(operand, dso, site) : arm64Operand(operand);
    if (!place || Object.values(place).some((field) => typeof field === "number" && field < 0)) {
      throw new ObjscopeError("unsupported", `usdt.bpf.h cannot read the probe's argument ${argument}`);
    }
    return { ...place, arg_signed: sign === "-", arg_bitshift: 64 - 8 * Number(size) };
  });
}

function unsigned(text: string): bigint {
  return BigInt.asUintN(64, text.startsWith("-") ? -BigInt(text.slice(1)) : BigInt(text.replace("+", "")));
}

function x86Operand(operand: string, dso: Dso, site: bigint): Record<string, BtfValue> | undefined {
  const offsetOf = (register: string) =>
    8 * X86_REGISTERS.indexOf(
      /^r\d+/.exec(register)?.[0] ??
        register.replace(/^[re](..)$/, "$1").replace(/^([a-d])l$/, "$1x").replace(/l$/, ""),
    );
  if (/^\$-?(0x[\da-f]+|\d+)$/.test(operand)) {
    return { arg_type: ARGUMENT.CONSTANT, val_off: unsigned(operand.slice(1)) };
  }
  if (/^%\w+$/.test(operand)) return { arg_type: ARGUMENT.REGISTER, reg_off: offsetOf(operand.slice(1)) };
  const [, displacement, base, index, scale = "1"] =
    /^(.*)\(%(\w+)(?:, ?%(\w+)(?:, ?([1248]))?)?\)$/.exec(operand) ?? [];
  if (!base) return undefined;
  let sum = 0n;
  for (const term of displacement.match(/[-+]?[^-+]+/g) ?? []) {
    const isNumber = /^[-+]?(0x[\da-f]+|\d+)$/.test(term);
    const symbols = isNumber || base !== "rip" ? [] : dso.findSymbols(term.replace("+", ""), { exact: true });
    if (!isNumber && symbols.length !== 1) return undefined;
    // While a probe's program runs, the instruction pointer is the probe's own address.
    sum += isNumber ? unsigned(term) : symbols[0].address - site;
  }
  const memory = { arg_type: ARGUMENT.MEMORY, val_off: BigInt.asUintN(64, sum), reg_off: offsetOf(base) };
  if (!index) return memory;
  const scale_bitshift = Math.log2(Number(scale));
  return { ...memory, arg_type: ARGUMENT.INDEXED_MEMORY, idx_reg_off: offsetOf(index), scale_bitshift };
}

function arm64Operand(operand: string): Record<string, BtfValue> | undefined {
  const offsetOf = (register: string) => 8 * (register === "sp" ? 31 : Number(register.slice(1)));
  if (/^-?\d+$/.test(operand)) return { arg_type: ARGUMENT.CONSTANT, val_off: unsigned(operand) };
  if (/^(sp|[xw]\d+)$/.test(operand)) return { arg_type: ARGUMENT.REGISTER, reg_off: offsetOf(operand) };
  const [, base, displacement = "0"] = /^\[(sp|x\d+)(?:, ?#?(-?\d+))?\]$/.exec(operand) ?? [];
  return base
    ? { arg_type: ARGUMENT.MEMORY, reg_off: offsetOf(base), val_off: unsigned(displacement) }
    : undefined;
}

function idOfSpec(specs: LoadedBpfMap, args: Record<string, BtfValue>[], text: string): number {
  const ids = specIds.get(specs) ?? specIds.set(specs, new Map()).get(specs)!;
  const key = args.map((argument) => Object.values(argument).join()).join(" ");
  if (ids.has(key)) return ids.get(key)!;
  const layout = specs.definition.valueType?.findMember("args")?.type.target;
  if (args.some((argument) => "idx_reg_off" in argument) && !layout?.findMember("idx_reg_off")) {
    throw new ObjscopeError("unsupported", `its usdt.bpf.h is too old for the indexed argument in "${text}"`);
  }
  specs.set(ids.size, { args, arg_cnt: args.length });
  return ids.set(key, ids.size).get(key)!;
}
