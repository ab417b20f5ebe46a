// Lists what happened to a struct's members between two kernels.
//   objscope run examples/struct_changes.ts testdata/btf/old.btf testdata/btf/kernel/vmlinux task_struct
import { type BtfLayout, openBtf } from "objscope";

/** Each member's declaration by name, those within anonymous members included. */
function declarations({ members }: BtfLayout): [string, string][] {
  return members.flatMap(({ name, type, bitSize, layout }) =>
    name === "" && layout ? declarations(layout) : [[name, bitSize ? `${type}:${bitSize}` : `${type}`]]
  );
}

if (Deno.args.length !== 3) {
  console.error("usage: struct_changes.ts OLD NEW STRUCT");
  Deno.exit(2);
}
const [oldPath, newPath, struct] = Deno.args;
const [before, after] = [oldPath, newPath].map((path) =>
  new Map(declarations(openBtf(path).type(`struct ${struct}`).layout()!))
);

for (const [name, type] of before) {
  if (!after.has(name)) console.log(`removed ${name}: ${type}`);
  else if (after.get(name) !== type) console.log(`changed ${name}: ${type} to ${after.get(name)}`);
}
for (const [name, type] of after) if (!before.has(name)) console.log(`added   ${name}: ${type}`);
