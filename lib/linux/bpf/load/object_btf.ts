import { cString } from "../../../bytes/text.ts";
import { contentsOf } from "../../../bpf/internals.ts";
import type { BpfObject } from "../../../bpf/object.ts";
import type { Btf } from "../../../btf/btf.ts";
import { storeOf, tableOf } from "../../../btf/store.ts";
import { readParts } from "../../../btf/table/header.ts";
import {
  CONST,
  DATASEC,
  EXTRA_WORDS,
  FUNC,
  FUNC_PROTO,
  HEAD_WORDS,
  ITEM_WORDS,
  PTR,
  STRUCT,
} from "../../../btf/table/kinds.ts";
import type { BtfType } from "../../../btf/type.ts";
import { addWarning } from "../../../bytes/error.ts";
import { concatBytes } from "../../../bytes/source.ts";
import { Descriptor, ERRNO, SystemError } from "../../sys/libc.ts";
import { bpf, bytesOfWords, withLog } from "../../sys/bpf_call.ts";
import { KCONFIG, kconfigLayout } from "./kconfig.ts";

/** Stands in for a type that the kernel would refuse, so that every other keeps its id. */
const VOID_POINTER = [0, PTR << 24, 0];
const VARIABLE_IS_GLOBAL = 1;
const INT_IS_SIGNED = 1 << 24;
const MAGIC_AND_VERSION = 0x0001eb9f;
const HEADER_BYTES = 24;

/** Gives the kernel the object's types. As in libbpf, an object whose BTF is refused loads without it. */
export function loadObjectBtf(
  object: BpfObject,
  warnings: string[],
  addsFunction = false,
): Descriptor | undefined {
  if (!object.btf) return undefined;
  let cause = "";
  for (const isForOldKernel of [false, true]) {
    const btf = kernelBtf(object, object.btf, isForOldKernel, addsFunction);
    const fields = { btf, size: btf.length };
    const { result } = bpf("loadBtf", fields);
    if (result >= 0) return new Descriptor(result);
    // What follows needs the same privilege, and has the better message.
    if (result === -ERRNO.EPERM || result === -ERRNO.ENOSYS) return undefined;
    const { log } = withLog((log) =>
      bpf("loadBtf", { ...fields, log, logSize: log.length, logLevel: 1 }).result
    );
    cause ||= log.trim().split("\n").at(-1)! || new SystemError(-result, "BPF_BTF_LOAD").message;
  }
  addWarning(warnings, `${object.path}: the kernel refuses its BTF, so it loads without: ${cause}`);
}

/** The id that `addsFunction` gives to a static function, for the code that captures `bpf_printk`. */
export function addedFunctionId(btf: Btf): number {
  return btf.types().length + 2;
}

/**
 * The object's BTF with what compilers leave to the loader filled in, and without the externs, which the kernel
 * does not take. `isForOldKernel` also replaces the kinds that came after Linux 5.12.
 */
export function kernelBtf(
  object: BpfObject,
  btf: Btf,
  isForOldKernel: boolean,
  addsFunction = false,
): Uint8Array {
  const table = tableOf(btf);
  const kconfig = kconfigLayout(object);
  const isDropped = ({ linkage, name, kind }: BtfType) =>
    linkage === "extern" && !(kind === "var" && kconfig.offsets.has(name));
  // A hidden function is global only for the linker: the verifier is to check it within each caller.
  const hidden = new Set(
    contentsOf(object).file.symbols.filter(({ visibility }) =>
      visibility === "HIDDEN" || visibility === "INTERNAL"
    )
      .filter(({ name }) => contentsOf(object).functionNamed(name)?.isSubprogram).map(({ name }) => name),
  );

  function rewritten(type: BtfType): number[] {
    const kind = table.kind(type.id);
    const length = HEAD_WORDS + (EXTRA_WORDS[kind] ?? 0) + (ITEM_WORDS[kind] ?? 0) * table.count(type.id);
    const words = Array.from({ length }, (_, index) => table.word(type.id, index));
    if (isDropped(type)) return VOID_POINTER;
    switch (type.kind) {
      case "int":
        // GCC 12 marks `char` as both signed and a character, where the kernel takes one encoding.
        return type.isSigned ? words.with(3, words[3] & 0xffffff | INT_IS_SIGNED) : words;
      case "var":
        return type.linkage === "extern" ? words.with(3, VARIABLE_IS_GLOBAL) : words;
      case "func":
        return hidden.has(type.name) ? words.with(1, FUNC << 24) : words;
      case "datasec":
        return placedSection(type, words[0]);
      case "decl_tag":
        return isForOldKernel || isDropped(type.target!) ? VOID_POINTER : words;
      case "type_tag":
        return isForOldKernel ? [0, CONST << 24, words[2]] : words;
      case "float":
      case "enum64":
        return isForOldKernel ? [0, STRUCT << 24, words[2]] : words;
      default:
        return words;
    }
  }

  function placedSection(type: BtfType, nameWord: number): number[] {
    const section = object.elf.section(type.name);
    const { size, offsets } = type.name === KCONFIG ? kconfig : {
      size: section?.size ?? 0,
      offsets: new Map(
        (section ? contentsOf(object).file.symbolsIn(section) : []).map((
          each,
        ) => [each.name, contentsOf(object).file.offsetOf(each)]),
      ),
    };
    const entries = type.variables()
      .filter((each) => each.type.kind === "var" && !isDropped(each.type))
      .map((
        each,
      ) => [each.type.id, offsets.get(each.name) ?? each.offset, each.size || (each.type.size ?? 0)])
      .filter(([, , size]) => size > 0).sort((a, b) => a[1] - b[1]);
    return size === 0 ? VOID_POINTER : [nameWord, DATASEC << 24 | entries.length, size, ...entries.flat()];
  }

  const own = readParts(storeOf(btf).bytes, table.place).strings;
  const added = addsFunction
    ? [0, FUNC_PROTO << 24, 0, own.length, FUNC << 24, addedFunctionId(btf) - 1]
    : [];
  const types = bytesOfWords(btf.types().flatMap(rewritten).concat(added));
  const strings = addsFunction ? concatBytes([own, cString("objscope_printk")]) : own;
  const header = [MAGIC_AND_VERSION, HEADER_BYTES, 0, types.length, types.length, strings.length];
  return concatBytes([bytesOfWords(header), types, strings]);
}
