import { CDeclarations, isNamed, isWritableEnum } from "./c_declarations.ts";
import { NaturalLayout } from "./c_layout.ts";
import type { DumpOutput } from "./output.ts";
import { flatten, type FlatTypes } from "../table/flat_types.ts";
import {
  ARRAY,
  DECL_TAG,
  ENUM,
  ENUM64,
  FUNC,
  FUNC_PROTO,
  FWD,
  HEAD_WORDS,
  isComposite,
  isQualifier,
  PTR,
  STRUCT,
  TYPEDEF,
  UNION,
  VAR,
} from "../table/kinds.ts";

// The guard and the two switches are the ones that existing programs know from bpftool's vmlinux.h.
const OPENING = `#ifndef __VMLINUX_H__
#define __VMLINUX_H__

#if defined(__clang__) && defined(__bpf__) && !defined(BPF_NO_PRESERVE_ACCESS_INDEX)
#pragma clang attribute push (__attribute__((preserve_access_index)), apply_to = record)
#endif

`;
const CLOSING = `#if defined(__clang__) && defined(__bpf__) && !defined(BPF_NO_PRESERVE_ACCESS_INDEX)
#pragma clang attribute pop
#endif

#endif /* __VMLINUX_H__ */
`;

/** How much of a type has been written: enough to use its name, or enough to declare a value of it. */
const [DECLARED, COMPLETE] = [1, 2];

/** A header with some types and all that they need, or with every type and kfunc, the base's included. */
export function writeC(output: DumpOutput, pointerSize: number, ids?: readonly number[]): void {
  const header = new CHeader(output, pointerSize);
  output.writer.text(OPENING);
  if (ids) ids.forEach((id) => header.add(id));
  else header.addAll();
  output.writer.text(CLOSING);
}

/** Puts declarations in an order that compiles: each when it is first needed, and only as far as needed. */
class CHeader {
  readonly #types: FlatTypes;
  readonly #layout: NaturalLayout;
  readonly #declarations: CDeclarations;
  readonly #progress: Uint8Array;

  constructor(readonly output: DumpOutput, pointerSize: number) {
    this.#types = flatten(output.table);
    this.#layout = new NaturalLayout(this.#types, pointerSize);
    this.#declarations = new CDeclarations(output, this.#layout);
    this.#progress = new Uint8Array(output.table.endId);
  }

  addAll(): void {
    const types = this.#types;
    const { table } = types;
    const idsOf = (kind: number) => (table.base?.idsOfKind(kind) ?? []).concat(table.idsOfKind(kind));
    for (const kind of [STRUCT, UNION, TYPEDEF]) {
      idsOf(kind).forEach((id) =>
        isNamed(types, id) && this.#need(id, kind === TYPEDEF ? DECLARED : COMPLETE, 0)
      );
    }
    for (const kind of [ENUM, ENUM64]) idsOf(kind).forEach((id) => this.add(id));
    const kfuncTags = idsOf(DECL_TAG).filter((id) => table.name(id) === "bpf_kfunc");
    if (kfuncTags.length === 0) return;
    this.output.writer.text("#ifndef BPF_NO_KFUNC_PROTOTYPES\n");
    for (const id of new Set(kfuncTags.map((tag) => table.target(tag)))) {
      if (table.kind(id) === FUNC) this.#extern(id, ' __attribute__((weak, section(".ksyms")));\n');
    }
    this.output.writer.text("#endif\n\n");
  }

  add(id: number): void {
    const kind = this.#types.kinds[id];
    if (kind === FUNC || kind === VAR) return this.#extern(id, ";\n\n");
    this.#need(id, COMPLETE, 0);
    if (!isWritableEnum(this.#types, id) || this.#declarations.hasValuesWritten[id]) return;
    this.#declarations.definition(id);
    this.output.writer.length--; // The space that a name would follow.
    this.#end();
  }

  #extern(id: number, ending: string): void {
    this.#need(this.#types.table.target(id), DECLARED, 0);
    this.output.writer.text("extern ");
    this.#declarations.named(id);
    this.output.writer.text(ending);
    this.output.pace();
  }

  #need(id: number, level: number, depth: number): void {
    if (!(this.#progress[id] >= level)) this.#advance(id, level, depth + 1);
  }

  #advance(id: number, level: number, depth: number): void {
    const types = this.#types;
    const { table, words } = types;
    const kind = types.kinds[id] ?? table.kind(id >>> 0);
    const start = types.starts[id];
    const count = words[start + 1] & 0xffffff;
    table.checkDepth(depth, id);
    if (kind === PTR || kind === FUNC_PROTO) {
      this.#need(words[start + 2], DECLARED, depth);
      for (let index = 0; kind === FUNC_PROTO && index < count; index++) {
        this.#need(words[start + HEAD_WORDS + index * 2 + 1], DECLARED, depth);
      }
    } else if (kind === ARRAY) {
      this.#need(words[start + 3], COMPLETE, depth);
    } else if (kind === TYPEDEF || isQualifier(kind)) {
      if (kind === TYPEDEF && this.#progress[id] === 0) this.#typedef(id, depth);
      this.#need(words[start + 2], level, depth);
      if (level === DECLARED) return void (this.#progress[id] ||= DECLARED);
    } else if (kind === FWD || (isComposite(kind) && level === DECLARED && isNamed(types, id))) {
      this.#declarations.tag(id);
      this.#end();
      if (kind !== FWD) return void (this.#progress[id] = DECLARED);
    } else if (isComposite(kind)) {
      for (let index = 0; index < count; index++) {
        this.#need(words[start + HEAD_WORDS + index * 3 + 1], COMPLETE, depth);
      }
    }
    this.#layout.measure(id);
    this.#progress[id] = COMPLETE;
    if ((isComposite(kind) || isWritableEnum(types, id)) && isNamed(types, id)) {
      this.#declarations.definition(id);
      this.#end();
    }
  }

  #typedef(id: number, depth: number): void {
    this.#need(this.#types.words[this.#types.starts[id] + 2], DECLARED, depth);
    this.output.writer.text("typedef ");
    this.#declarations.named(id);
    this.#end();
    this.#progress[id] = DECLARED;
  }

  #end(): void {
    this.output.writer.text(";\n\n");
    this.output.pace();
  }
}
