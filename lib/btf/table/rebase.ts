// An out-of-tree module is built over a .BTF.base of its own, with only the names and sizes of the kernel's types
// that it uses, so that it outlives one build of the kernel. Here it is moved onto a real kernel's BTF.
import { concatBytes, viewOf } from "../../bytes/source.ts";
import type { Btf } from "../btf.ts";
import { keyword } from "../type_parts.ts";
import { storeOf, tableOf } from "../store.ts";
import { innermostType } from "../../ctype/parts.ts";
import * as Kind from "./kinds.ts";
import type { BtfType } from "../type.ts";

const HEADER_WORDS = 6;

/** By kind: which words of each item are string offsets (s) and type ids (t). */
const ITEM_ROLES: Readonly<Record<number, string | undefined>> = {
  [Kind.STRUCT]: "st",
  [Kind.UNION]: "st",
  [Kind.ENUM]: "s",
  [Kind.ENUM64]: "s",
  [Kind.FUNC_PROTO]: "st",
  [Kind.DATASEC]: "t",
  [Kind.LOC_PROTO]: "t",
  [Kind.LOCSEC]: "tt",
};

/** The blob of `module` as split BTF over `kernel`. */
export function rebase(module: Btf, kernel: Btf): Uint8Array {
  const table = tableOf(module);
  const stubs = module.base!;
  const embedded = embeddedTypes(module);
  const kernelIds = [0, ...stubs.types().map((stub) => counterpart(stub, kernel, embedded.has(stub)).id)];
  const firstString = tableOf(kernel).firstString + tableOf(kernel).strings.length;
  // The stubs' strings are kept, after the module's own.
  const strings = concatBytes([table.strings, tableOf(stubs).strings, new Uint8Array(1)]);
  const words = table.words.slice();
  const moveString = (at: number) => {
    const offset = words[at] - table.firstString;
    if (words[at] !== 0) words[at] = firstString + (offset >= 0 ? offset : table.strings.length + words[at]);
  };
  const moveId = (at: number) =>
    words[at] = kernelIds[words[at]] ?? words[at] - table.firstId + tableOf(kernel).endId;
  table.starts.forEach((start, index) => {
    const id = table.firstId + index;
    const kind = table.kind(id);
    if (kind >= Kind.KIND_NAMES.length) {
      table.fail(`cannot move BTF kind ${kind} to another base`, "unsupported");
    }
    moveString(start);
    if (Kind.refersToType(kind)) moveId(start + 2);
    if (kind === Kind.ARRAY) [3, 4].forEach((word) => moveId(start + word));
    const roles = [...ITEM_ROLES[kind] ?? ""];
    for (let item = 0; roles.length > 0 && item < table.count(id); item++) {
      const at = start + Kind.HEAD_WORDS + item * Kind.ITEM_WORDS[kind];
      roles.forEach((role, word) => (role === "s" ? moveString : moveId)(at + word));
    }
  });

  const head = new Uint8Array(HEADER_WORDS * 4 + words.byteLength);
  head.set(storeOf(module).bytes.subarray(0, 4));
  const view = viewOf(head);
  [HEADER_WORDS * 4, 0, words.byteLength, words.byteLength, strings.length, ...words].forEach((word, index) =>
    view.setUint32(4 + index * 4, word, module.byteOrder === "little")
  );
  return concatBytes([head, strings]);
}

/** The kernel types that the module's structs hold by value. Their sizes must match the real kernel's. */
function embeddedTypes(module: Btf): Set<BtfType> {
  const members = [...module.types("struct"), ...module.types("union")].flatMap((type) => type.members());
  return new Set(members.map(({ type }) => innermostType(type)));
}

function counterpart(stub: BtfType, kernel: Btf, isEmbedded: boolean): BtfType {
  const named = kernel.findTypes(stub.name).filter((type) => keyword(type) === keyword(stub));
  const defined = named.filter((type) => type.kind !== "fwd");
  const alike = defined.filter((type) => type.size === stub.size);
  const isLoose = !isEmbedded && ["struct", "union", "fwd"].includes(stub.kind);
  const found = alike[0] ?? (isLoose ? defined[0] ?? named[0] : undefined);
  const size = stub.size === null ? "" : ` of ${stub.size} bytes`;
  return found ?? tableOf(stub.btf).fail(`${kernel.path} has no ${stub}${size}, which this module uses`);
}
