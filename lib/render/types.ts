// Types for people: a struct's layout with its holes, an enum's values, or else a declaration.
import type { BtfType } from "../btf/mod.ts";
import { checkLimit } from "../bytes/limits.ts";
import { printable } from "../bytes/text.ts";
import type { Hole, Layout, LayoutMember, Type } from "../ctype/mod.ts";
import { type Cell, formatTable } from "./table.ts";

interface TypeFormat {
  /** Marks each boundary of this many bytes. */
  readonly cacheLine?: number;
}

/** A type of a BTF file, with its id and tags. */
export function formatBtfType(type: BtfType): string {
  const variables = type.variables().map(({ offset, size, type }) => [offset, size, String(type)]);
  checkTextSize(type, type.variables());
  const table = variables.length > 0 ? formatTable(["OFFSET", "SIZE", "VARIABLE"], variables) : "";
  return describe(type, [`id ${type.id}`, ...sizeFacts(type), ...type.tags()], {}) + table;
}

export function formatType(type: Type, format: TypeFormat = {}): string {
  checkTextSize(type);
  const { cacheLine } = format;
  const lines = cacheLine && type.layout() && type.size
    ? [count(Math.ceil(type.size / cacheLine), "cache line")]
    : [];
  const { file, line } = type.resolved.declaredAt ?? type.declaredAt ?? {};
  const text = describe(type, [...sizeFacts(type), ...lines], format);
  return file === undefined ? text : `${text}${printable(`declared at ${file}:${line}`)}\n`;
}

/** What `type --json` prints. Members and holes are those of the layout, in which anonymous members are nested. */
export function typeRecord(type: Type): object {
  checkTextSize(type);
  const exact = (value: bigint | null) =>
    value === null || Number.isSafeInteger(Number(value))
      ? value === null ? null : Number(value)
      : String(value);
  const memberRecord = ({ name, type, offset, size, bitOffset, bitSize, layout }: LayoutMember): object => (
    { name, type, offset, size, bitOffset, bitSize, members: layout?.members.map(memberRecord) }
  );
  const layout = type.layout();
  const variants = type.variants();
  return {
    name: type.name || String(type),
    kind: type.keyword ?? type.kind,
    size: type.size,
    format: type.origin.format,
    target: type.target,
    declaredAt: type.resolved.declaredAt ?? type.declaredAt,
    bases: type.bases().map(({ type, offset, isVirtual }) => ({ type, offset, size: type.size, isVirtual })),
    members: layout?.members.filter(({ isBase }) => !isBase).map(memberRecord) ?? [],
    holes: layout?.holes ?? [],
    padding: layout?.padding ?? null,
    enumerators: type.enumerators().map(({ name, value }) => ({ name, value: exact(value) })),
    variants: variants?.cases.map(({ name, discriminant, type }) => ({
      name,
      discriminant: exact(discriminant),
      members: type.layout()?.members.map(memberRecord) ?? [],
    })) ?? [],
  };
}

function sizeFacts({ size }: Type): string[] {
  return size === null ? [] : [amount(size * 8)];
}

function describe(type: Type, ownFacts: string[], format: TypeFormat): string {
  const variants = type.variants();
  const layout = variants ? null : type.layout();
  const facts = [
    ...ownFacts,
    ...layout ? layoutFacts(layout) : variants ? [count(variants.cases.length, "case")] : [],
  ];
  const body = layout ? layoutTable(layout, format) : variants ? variantTable(type) : enumeratorTable(type);
  return `${printable([headline(type), facts.join(", ")].filter(Boolean).join(": "))}\n${body}`;
}

/** Many members may share one long name or type, so that a small file could ask for endless text. */
export function checkTextSize(root: Type, others: readonly { name: string; type: Type }[] = []): void {
  let length = 0;
  function add(items: readonly { name: string; type?: Type; layout?: Layout | null }[]): void {
    for (const { name, type, layout } of items) {
      length += name.length + String(type).length;
      checkLimit("decompressionFreeBytes", length, "the text of a type", { path: root.origin.path });
      if (layout) add(layout.members);
    }
  }
  const cases = root.variants()?.cases.map(({ type }) => type.members()) ?? [];
  [root.layout()?.members ?? [], root.enumerators(), others, ...cases].forEach(add);
}

function headline(type: Type): string {
  if (type.kind === "typedef") return `typedef ${type.target!.declare(type.name)}`;
  const keyword = type.variants() ? "enum" : type.keyword;
  const text = keyword && type.name ? `${keyword} ${type.name}` : String(type);
  return type.kind === "fwd" ? `${text} (declared only)` : text;
}

function count(number: number, unit: string): string {
  return `${number} ${unit}${number === 1 ? "" : "s"}`;
}

function amount(bits: number): string {
  const bytes = count(Math.floor(bits / 8), "byte");
  return bits % 8 === 0 ? bytes : bits < 8 ? count(bits, "bit") : `${bytes} and ${count(bits % 8, "bit")}`;
}

function layoutFacts({ members, holes, padding }: Layout): string[] {
  const unused = holes.reduce((sum, hole) => sum + hole.bitSize, 0);
  return [
    count(members.filter(({ isBase }) => !isBase).length, "member"),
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

function memberText({ name, type, bitSize, isBase, layout }: LayoutMember): string {
  if (isBase) return `base ${type}`;
  return layout ? `${type.resolved.kind} {` : type.declare(name) + (bitSize ? `:${bitSize}` : "");
}

function layoutTable(outermost: Layout, { cacheLine = Infinity }: TypeFormat): string {
  const rows: Cell[][] = [];
  let currentLine = 0;
  function add({ members, holes, padding }: Layout, indent: string): void {
    const gap = (hole: Hole | null, word: string) =>
      hole &&
      rows.push([position(hole.bitOffset, false), "", `${indent}/* ${word}: ${amount(hole.bitSize)} */`]);
    if (holes[0]?.bitOffset < members[0]?.bitOffset) gap(holes[0], "hole");
    for (const member of members) {
      const { name, offset, bitOffset, bitSize, size, layout } = member;
      if (Math.floor(offset / cacheLine) > currentLine) {
        currentLine = Math.floor(offset / cacheLine);
        const start = currentLine * cacheLine;
        const distance = offset > start ? `, ${amount(8 * (offset - start))} ago` : "";
        rows.push(["", "", `${indent}/* --- cache line ${currentLine} began at ${start}${distance} --- */`]);
      }
      rows.push([position(bitOffset, bitSize !== null), bitSize ? "" : size, indent + memberText(member)]);
      if (layout) {
        add(layout, `${indent}    `);
        rows.push(["", "", `${indent}} ${name}`]);
      }
      if (member !== members.at(-1)) gap(member.hole, "hole");
    }
    gap(padding, "padding");
  }
  add(outermost, "");
  for (const type of outermost.virtualBases ?? []) {
    rows.push(["varies  ".padStart(8), type.size, `virtual base ${type}`]);
  }
  return rows.length > 0 ? formatTable(["OFFSET", "SIZE", "MEMBER"], rows) : "";
}

/** A Rust enum's cases overlap, so each is listed under the discriminant that selects it. */
function variantTable(type: Type): string {
  const { discriminant, cases } = type.variants()!;
  const rows: Cell[][] = discriminant
    ? [[position(discriminant.bitOffset, false), discriminant.size, `discriminant: ${discriminant.type}`]]
    : [];
  for (const { name, type, bitOffset, discriminant: value } of cases) {
    const isSigned = value !== null && discriminant?.type.resolved.isSigned;
    const shown = isSigned ? BigInt.asIntN(8 * Math.min(discriminant.size, 16), value) : value;
    rows.push(["", "", discriminant ? `${name} = ${shown ?? "any other value"}` : name]);
    for (const member of type.layout()?.members ?? []) {
      rows.push([position(bitOffset + member.bitOffset, false), member.size, `    ${memberText(member)}`]);
    }
  }
  return formatTable(["OFFSET", "SIZE", "MEMBER"], rows);
}

function enumeratorTable(type: Type): string {
  const rows = type.enumerators().map(({ name, value }) => [String(value).padStart(5), name]);
  return rows.length > 0 ? formatTable(["VALUE", "NAME"], rows) : "";
}
