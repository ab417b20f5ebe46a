import { CDeclarations, isWritableEnum } from "./c_declarations.ts";
import type { DumpOutput } from "./dump_output.ts";
import * as Kind from "./kinds.ts";
import type { TypeTable } from "./table.ts";

// The guard and the two switches are the ones that existing programs know from bpftool's vmlinux.h.
const OPENING = `#ifndef __VMLINUX_H__
#define __VMLINUX_H__

#if defined(__clang__) && !defined(BPF_NO_PRESERVE_ACCESS_INDEX)
#pragma clang attribute push (__attribute__((preserve_access_index)), apply_to = record)
#endif

`;
const CLOSING = `#if defined(__clang__) && !defined(BPF_NO_PRESERVE_ACCESS_INDEX)
#pragma clang attribute pop
#endif

#endif /* __VMLINUX_H__ */
`;

/** How far a type has got: its name may be used; a value of it may be declared. */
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
  readonly #table: TypeTable;
  readonly #declarations: CDeclarations;
  readonly #progress: Uint8Array;

  constructor(readonly output: DumpOutput, pointerSize: number) {
    this.#table = output.table;
    this.#declarations = new CDeclarations(output, pointerSize);
    this.#progress = new Uint8Array(output.table.endId);
  }

  addAll(): void {
    const table = this.#table;
    const kfuncs = new Set<number>();
    const anonymousEnums: number[] = [];
    for (const id of topLevelIds(table)) {
      const kind = table.kind(id);
      if (kind === Kind.DECL_TAG) {
        if (table.name(id) === "bpf_kfunc") kfuncs.add(table.target(id));
      } else if (table.isNamed(id)) {
        this.#need(id, kind === Kind.TYPEDEF ? DECLARED : COMPLETE, 0);
      } else if (isWritableEnum(table, id)) {
        anonymousEnums.push(id);
      }
    }
    for (const id of anonymousEnums) this.add(id);
    if (kfuncs.size === 0) return;
    this.output.writer.text("#ifndef BPF_NO_KFUNC_PROTOTYPES\n");
    for (const id of kfuncs) this.#function(id, ' __attribute__((weak, section(".ksyms")));\n');
    this.output.writer.text("#endif\n\n");
  }

  add(id: number): void {
    const table = this.#table;
    const kind = table.kind(id);
    if (kind === Kind.FUNC || kind === Kind.VAR) return this.#function(id, ";\n\n");
    this.#need(id, COMPLETE, 0);
    if (!isWritableEnum(table, id) || this.#declarations.hasValuesWritten[id]) return;
    this.#declarations.definition(id);
    this.#end();
  }

  #function(id: number, ending: string): void {
    this.#need(this.#table.target(id), DECLARED, 0);
    this.output.writer.text("extern ");
    this.#declarations.named(id);
    this.output.writer.text(ending);
    this.output.pace();
  }

  #need(id: number, level: number, depth: number): void {
    const table = this.#table;
    const kind = table.kind(id);
    const progress = this.#progress;
    if (progress[id] >= level) return;
    table.checkDepth(++depth, id);
    let reached = COMPLETE;
    if (kind === Kind.PTR) {
      this.#need(table.target(id), DECLARED, depth);
    } else if (kind === Kind.ARRAY) {
      this.#need(table.target(id), COMPLETE, depth);
    } else if (kind === Kind.FUNC_PROTO) {
      this.#need(table.target(id), DECLARED, depth);
      for (let index = 0; index < table.count(id); index++) {
        this.#need(table.parameterType(id, index), DECLARED, depth);
      }
    } else if (kind === Kind.TYPEDEF || Kind.isQualifier(kind)) {
      if (kind === Kind.TYPEDEF && progress[id] === 0) this.#typedef(id, depth);
      this.#need(table.target(id), reached = level, depth);
    } else if (kind === Kind.FWD || (Kind.isComposite(kind) && level === DECLARED && table.isNamed(id))) {
      this.#declarations.tag(id);
      this.#end();
      reached = kind === Kind.FWD ? COMPLETE : DECLARED;
    } else if (Kind.isComposite(kind) || isWritableEnum(table, id)) {
      const memberCount = Kind.isComposite(kind) ? table.count(id) : 0;
      for (let index = 0; index < memberCount; index++) {
        this.#need(table.memberType(id, index), COMPLETE, depth);
      }
      if (table.isNamed(id)) {
        this.#declarations.definition(id);
        this.#end();
      }
    }
    if (reached > progress[id]) progress[id] = reached;
  }

  #typedef(id: number, depth: number): void {
    this.#need(this.#table.target(id), DECLARED, depth);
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

function topLevelIds(table: TypeTable): number[] {
  const kinds = [Kind.ENUM, Kind.ENUM64, Kind.STRUCT, Kind.UNION, Kind.TYPEDEF, Kind.DECL_TAG];
  return (table.base ? topLevelIds(table.base) : []).concat(...kinds.map((kind) => table.idsOfKind(kind)));
}
