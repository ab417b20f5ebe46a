import { stringEnd } from "../bytes/text.ts";
import type { ByteWriter } from "../bytes/writer.ts";
import type { DumpOutput } from "./dump_output.ts";
import * as Kind from "./kinds.ts";
import { HEAD_WORDS, type TypeTable } from "./table.ts";

const KIND_TEXTS = Array.from(
  { length: 128 },
  (_, kind) => (kind && Kind.KIND_NAMES[kind] || "unknown").toUpperCase(),
);
const KIND_OPENINGS = KIND_TEXTS.map((text) => `] ${text} '`);
const ENCODINGS = ["(none)", "SIGNED", "CHAR", "UNKN", "BOOL"];

/** The text of `bpftool btf dump`, for some types or for all of the table's own. */
export function writeRaw(output: DumpOutput, ids?: readonly number[]): void {
  const { table } = output;
  if (ids) return ids.forEach((id) => writeType(output, table.ownerOf(id), id));
  for (let id = table.firstId; id < table.endId; id++) writeType(output, table, id);
}

function writeType(output: DumpOutput, table: TypeTable, id: number): void {
  const out = output.writer;
  if (id === 0) return out.text("[0] UNKNOWN '(anon)'\n");
  const { words } = table;
  const at = table.starts[id - table.firstId];
  const kind = (words[at + 1] >>> 24) & 0x7f;
  const count = words[at + 1] & 0xffffff;
  const flag = words[at + 1] >>> 31 === 1;
  field(out, "[", id);
  out.text(KIND_OPENINGS[kind]);
  name(out, table, words[at]);
  switch (kind) {
    case Kind.FUNC:
      field(out, "' type_id=", words[at + 2]);
      out.text(count === 0 ? " linkage=static" : ` linkage=${linkage(count)}`);
      break;
    case Kind.FUNC_PROTO:
      field(out, "' ret_type_id=", words[at + 2]);
      field(out, " vlen=", count);
      for (let item = at + HEAD_WORDS, end = item + count * 2; item < end; item += 2) {
        namedItem(output, table, words[item]);
        field(out, "' type_id=", words[item + 1]);
      }
      break;
    case Kind.STRUCT:
    case Kind.UNION:
      field(out, "' size=", words[at + 2]);
      field(out, " vlen=", count);
      for (let item = at + HEAD_WORDS, end = item + count * 3; item < end; item += 3) {
        const offset = words[item + 2];
        namedItem(output, table, words[item]);
        field(out, "' type_id=", words[item + 1]);
        field(out, " bits_offset=", flag ? offset & 0xffffff : offset);
        if (flag && offset >>> 24 !== 0) field(out, " bitfield_size=", offset >>> 24);
      }
      break;
    case Kind.PTR:
    case Kind.TYPEDEF:
    case Kind.CONST:
    case Kind.VOLATILE:
    case Kind.RESTRICT:
    case Kind.TYPE_TAG:
      field(out, "' type_id=", words[at + 2]);
      break;
    default:
      writeRarerType(output, table, id, kind);
  }
  out.byte(0x0a);
  output.pace();
}

/** Kept apart, so that meeting a new kind does not undo the optimisation of the common ones. */
function writeRarerType(output: DumpOutput, table: TypeTable, id: number, kind: number): void {
  const out = output.writer;
  const word = (index: number) => table.word(id, index);
  const count = table.count(id);
  const items = (heading: string, text: (at: number) => string) => {
    out.text(`${heading} vlen=${count}`);
    for (let index = 0; index < count; index++) {
      out.text(text(HEAD_WORDS + Kind.EXTRA_WORDS[kind] + index * Kind.ITEM_WORDS[kind]));
      output.pace();
    }
  };
  switch (kind) {
    case Kind.INT:
      return out.text(
        `' size=${word(2)} bits_offset=${(word(3) >>> 16) & 0xff} nr_bits=${word(3) & 0xff} encoding=${
          ENCODINGS[(word(3) >>> 24) & 0xf] ?? "UNKN"
        }`,
      );
    case Kind.ARRAY:
      field(out, "' type_id=", word(3));
      field(out, " index_type_id=", word(4));
      return field(out, " nr_elems=", word(5));
    case Kind.ENUM:
    case Kind.ENUM64:
      return writeEnum(output, table, id, kind === Kind.ENUM64);
    case Kind.FWD:
      return out.text(`' fwd_kind=${table.flag(id) ? "union" : "struct"}`);
    case Kind.VAR:
      return out.text(`' type_id=${word(2)}, linkage=${linkage(word(3))}`);
    case Kind.DATASEC:
      return writeDataSection(output, table, id);
    case Kind.FLOAT:
      return field(out, "' size=", word(2));
    case Kind.DECL_TAG:
      field(out, "' type_id=", word(2));
      return word(3) === 0xffffffff
        ? out.text(" component_idx=-1")
        : field(out, " component_idx=", word(3) | 0);
    case Kind.LOC_PARAM:
      return items(
        `' size=${word(2)} flags=0x${word(3).toString(16)}`,
        (at) => `\n\tvalue=${word(3) & 1 ? word(at) | 0 : word(at)}`,
      );
    case Kind.LOC_PROTO:
      return items("'", (at) => `\n\ttype_id=${word(at)}`);
    case Kind.LOCSEC:
      return items(
        "'",
        (at) => `\n\tfunc_type_id=${word(at)} loc_proto_type_id=${word(at + 1)} offset=${word(at + 2)}`,
      );
    default:
      out.text("'");
  }
}

function writeEnum(output: DumpOutput, table: TypeTable, id: number, isWide: boolean): void {
  const out = output.writer;
  const { words } = table;
  const isSigned = table.flag(id);
  field(out, isSigned ? "' encoding=SIGNED size=" : "' encoding=UNSIGNED size=", table.statedSize(id));
  field(out, " vlen=", table.count(id));
  let at = table.starts[id - table.firstId] + HEAD_WORDS;
  for (let left = table.count(id); left > 0; left--, at += isWide ? 3 : 2) {
    namedItem(output, table, words[at]);
    if (isWide) {
      out.text(`' val=${Kind.wideValue(words[at + 1], words[at + 2], isSigned)}${isSigned ? "LL" : "ULL"}`);
    } else field(out, "' val=", isSigned ? words[at + 1] | 0 : words[at + 1]);
  }
}

function writeDataSection(output: DumpOutput, table: TypeTable, id: number): void {
  const out = output.writer;
  out.text(`' size=${table.statedSize(id)} vlen=${table.count(id)}`);
  for (let at = HEAD_WORDS; at < HEAD_WORDS + table.count(id) * 3; at += 3) {
    const variable = table.word(id, at);
    out.text(`\n\ttype_id=${variable} offset=${table.word(id, at + 1)} size=${table.word(id, at + 2)}`);
    if (variable < table.endId) {
      out.text(` (${KIND_TEXTS[table.kind(variable)]} '`);
      name(out, table, table.word(variable, 0));
      out.text("')");
    }
    output.pace();
  }
}

function linkage(value: number): string {
  return Kind.LINKAGES[value] ?? "(unknown)";
}

function field(out: ByteWriter, label: string, value: number): void {
  out.text(label);
  out.decimal(value);
}

function namedItem(output: DumpOutput, table: TypeTable, offset: number): void {
  output.pace();
  output.writer.text("\n\t'");
  name(output.writer, table, offset);
}

function name(out: ByteWriter, table: TypeTable, offset: number): void {
  if (offset === 0) return out.text("(anon)");
  const { strings, firstString } = table.ownerOfString(offset);
  const start = offset - firstString;
  if (start >= strings.length) return out.text("(invalid)");
  out.name(strings, start, stringEnd(strings, start));
}
