import type { BtfHole, BtfLayout, BtfType } from "../../btf/mod.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { printable } from "../../bytes/text.ts";
import { type Cell, formatTable } from "../table.ts";

/** A type for people: a struct's layout with its holes, an enum's values, or else its declaration. */
export function formatBtfType(type: BtfType): string {
  checkTextSize(type);
  const facts = [`id ${type.id}`, ...type.size === null ? [] : [amount(type.size * 8)], ...type.tags()];
  const layout = type.layout();
  if (layout) facts.push(...layoutFacts(layout));
  return `${printable(`${headline(type)}: ${facts.join(", ")}`)}\n${
    layout ? layoutTable(layout) : itemTable(type)
  }`;
}

/** Many members may share one long name or type, so that a small file could ask for endless text. */
export function checkTextSize(root: BtfType): void {
  let length = 0;
  function add(items: readonly { name: string; type?: BtfType; layout?: BtfLayout | null }[]): void {
    for (const { name, type, layout } of items) {
      length += name.length + String(type).length;
      checkLimit("decompressionFreeBytes", length, `the text of type ${root.id}`, { path: root.btf.path });
      if (layout) add(layout.members);
    }
  }
  [root.layout()?.members ?? [], root.enumerators(), root.variables()].forEach(add);
}

function headline(type: BtfType): string {
  if (type.kind === "typedef") return `typedef ${type.target!.declare(type.name)}`;
  return type.kind === "fwd" ? `${type} (declared only)` : String(type);
}

function count(number: number, unit: string): string {
  return `${number} ${unit}${number === 1 ? "" : "s"}`;
}

function amount(bits: number): string {
  const bytes = count(Math.floor(bits / 8), "byte");
  return bits % 8 === 0 ? bytes : bits < 8 ? count(bits, "bit") : `${bytes} and ${count(bits % 8, "bit")}`;
}

function layoutFacts({ members, holes, padding }: BtfLayout): string[] {
  const unused = holes.reduce((sum, hole) => sum + hole.bitSize, 0);
  return [
    count(members.length, "member"),
    ...holes.length > 0 ? [`${count(holes.length, "hole")} of ${amount(unused)}`] : [],
    ...padding ? [`${amount(padding.bitSize)} of padding`] : [],
  ];
}

/** `12` for a whole byte, and `12:3` for bit 3 of it or for the start of a bitfield. */
function position(bitOffset: number, isBits: boolean): string {
  return `${Math.floor(bitOffset / 8)}${isBits || bitOffset % 8 !== 0 ? `:${bitOffset % 8}` : "  "}`.padStart(
    8,
  );
}

function layoutTable(outermost: BtfLayout): string {
  const rows: Cell[][] = [];
  function add({ members, holes, padding }: BtfLayout, indent: string): void {
    const gap = (hole: BtfHole | null, word: string) =>
      hole &&
      rows.push([position(hole.bitOffset, false), "", `${indent}/* ${word}: ${amount(hole.bitSize)} */`]);
    if (holes[0]?.bitOffset < members[0]?.bitOffset) gap(holes[0], "hole");
    for (const member of members) {
      const { name, type, bitOffset, bitSize, size, layout } = member;
      const text = layout ? `${type.resolved.kind} {` : type.declare(name) + (bitSize ? `:${bitSize}` : "");
      rows.push([position(bitOffset, bitSize !== null), bitSize ? "" : size, indent + text]);
      if (layout) {
        add(layout, `${indent}    `);
        rows.push(["", "", `${indent}} ${name}`]);
      }
      if (member !== members.at(-1)) gap(member.hole, "hole");
    }
    gap(padding, "padding");
  }
  add(outermost, "");
  return rows.length > 0 ? formatTable(["OFFSET", "SIZE", "MEMBER"], rows) : "";
}

function itemTable(type: BtfType): string {
  const values = type.enumerators().map(({ name, value }) => [String(value), name]);
  if (values.length > 0) {
    return formatTable(["VALUE", "NAME"], values.map(([value, name]) => [value.padStart(5), name]));
  }
  const variables = type.variables().map(({ offset, size, type }) => [offset, size, String(type)]);
  return variables.length > 0 ? formatTable(["OFFSET", "SIZE", "VARIABLE"], variables) : "";
}
