import { type BtfKind, KIND_NAMES, LINKAGES, wideValue } from "../table/kinds.ts";
import type { TypeTable } from "../table/table.ts";

/** The text of a type, and that of each of its items. `{FORM N}` stands for word N of the one or the other. */
type Format = readonly [head: string, item?: string];

const REFERENCE: Format = [" type_id={unsigned 2}"];
const SIZE_AND_COUNT = " size={unsigned 2} vlen={low 1}";

/** By kind: what bpftool prints after `[ID] KIND 'NAME'`. */
function formatsFor(flag: boolean): Partial<Record<BtfKind, Format>> {
  const offset = flag ? "{low 2}{bitfield 2}" : "{unsigned 2}";
  const composite: Format = [SIZE_AND_COUNT, `'{name 0}' type_id={unsigned 1} bits_offset=${offset}`];
  const enumHead = ` encoding=${flag ? "SIGNED" : "UNSIGNED"}${SIZE_AND_COUNT}`;
  return {
    int: [" size={unsigned 2}{integer 3}"],
    ptr: REFERENCE,
    array: [" type_id={unsigned 3} index_type_id={unsigned 4} nr_elems={unsigned 5}"],
    struct: composite,
    union: composite,
    enum: [enumHead, `'{name 0}' val={${flag ? "signed" : "unsigned"} 1}`],
    fwd: [` fwd_kind=${flag ? "union" : "struct"}`],
    typedef: REFERENCE,
    volatile: REFERENCE,
    const: REFERENCE,
    restrict: REFERENCE,
    func: [" type_id={unsigned 2} linkage={linkage 1}"],
    func_proto: [" ret_type_id={unsigned 2} vlen={low 1}", "'{name 0}' type_id={unsigned 1}"],
    var: [" type_id={unsigned 2}, linkage={linkage 3}"],
    datasec: [SIZE_AND_COUNT, "type_id={unsigned 0} offset={unsigned 1} size={unsigned 2}{variable 0}"],
    float: [" size={unsigned 2}"],
    decl_tag: [" type_id={unsigned 2} component_idx={signed 3}"],
    type_tag: REFERENCE,
    enum64: [enumHead, `'{name 0}' val=${flag ? "{signedWide 1}LL" : "{unsignedWide 1}ULL"}`],
    loc_param: [" size={unsigned 2} flags=0x{hex 3} vlen={low 1}", "value={unsigned 0}"],
    loc_proto: [" vlen={low 1}", "type_id={unsigned 0}"],
    locsec: [" vlen={low 1}", "func_type_id={unsigned 0} loc_proto_type_id={unsigned 1} offset={unsigned 2}"],
  };
}

function kindText(kind: number): string {
  return (kind > 0 && KIND_NAMES[kind] || "unknown").toUpperCase();
}

/** By the top byte of `info`, which is the kind and kind_flag. */
export function formatOf(topByte: number): Format {
  const kind = topByte & 0x7f;
  const [head, item] = formatsFor(topByte > 0x7f)[KIND_NAMES[kind]] ?? [""];
  return [`[{id 0}] ${kindText(kind)} '{name 0}'${head}\n`, item && `\t${item}\n`];
}

const ENCODINGS = ["(none)", "SIGNED", "CHAR", "UNKN", "BOOL"];

/** The text of a word in each form but `id`, given the word after it too. */
export const FORMS: Readonly<Record<string, (word: number, next: number, table: TypeTable) => string>> = {
  unsigned: (word) => String(word),
  signed: (word) => String(word | 0),
  low: (word) => String(word & 0xffffff),
  hex: (word) => word.toString(16),
  name: (word, _, table) => nameText(table, word),
  linkage: (word) => LINKAGES[word & 0xffffff] ?? "(unknown)",
  bitfield: (word) => word >>> 24 ? ` bitfield_size=${word >>> 24}` : "",
  signedWide: (low, high) => String(wideValue(low, high, true)),
  unsignedWide: (low, high) => String(wideValue(low, high, false)),
  integer: (word) =>
    ` bits_offset=${(word >>> 16) & 0xff} nr_bits=${word & 0xff} encoding=${
      ENCODINGS[(word >>> 24) & 0xf] ?? "UNKN"
    }`,
  variable: (id, _, table) =>
    id < table.endId ? ` (${kindText(table.kind(id))} '${nameText(table, table.word(id, 0))}')` : "",
};

function nameText(table: TypeTable, offset: number): string {
  if (offset === 0) return "(anon)";
  return offset < table.firstString + table.strings.length ? table.string(offset) : "(invalid)";
}
