import assert from "node:assert/strict";
import { openTypes } from "../../../lib/mod.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";
import { output } from "../../support/run.ts";

const LIBSTDCXX = "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6";
/** The kernel's BTF is what pahole made of the same DWARF, and is read in a second. "dwarf" takes a minute. */
const PAHOLE_FORMAT = Deno.env.get("PAHOLE_FORMAT") ?? "btf";

let kernelTypes;
const isComposite = ({ kind }) => kind === "struct" || kind === "union";
const kernelStructs = () => kernelTypes ??= openTypes(VMLINUX).findTypes("*").filter(isComposite);

/** pahole counts holes in whole bytes, and by storage unit around bitfields, so there only offsets are compared. */
function paholeSummary(size, offsets, hasBitfields, holes, padding) {
  return `${offsets}${
    size === undefined ? "" : ` in ${size}${hasBitfields ? "" : `, unused ${holes}+${padding}`}`
  }`;
}

testWith(["pahole", VMLINUX], "every struct and union of vmlinux is laid out as pahole says", async () => {
  const ours = Map.groupBy(kernelStructs(), (type) => `${type.kind} ${type.name}`);
  const text = await output(["pahole", "-F", PAHOLE_FORMAT, "--suppress_force_paddings", VMLINUX]);
  const differing = [];
  let count = 0;
  for (const [, name, body] of text.matchAll(/^((?:struct|union) \w+) \{\n([^]*?)^\}/gm)) {
    const members = [...body.matchAll(/^\t\S.*; +\/\* +(\d+)(?:: ?(\d+))? +\d+ \*\/$/gm)];
    const number = (pattern) => Number(pattern.exec(body)?.[1] ?? 0);
    const isStruct = name.startsWith("struct");
    const hasBitfields = /:\d+.*; +\/\*/.test(body);
    const theirs = paholeSummary(
      isStruct ? number(/^\t\/\* size: (\d+)/m) : undefined,
      members.map(([, byte, bit = 0]) => 8 * byte + Number(bit)).sort((a, b) => a - b),
      hasBitfields,
      number(/^\t\/\* sum members.* sum holes: (\d+)/m),
      number(/^\t\/\* padding: (\d+)/m),
    );
    const alike = openSummaries(ours.get(name) ?? [], isStruct, hasBitfields);
    if (!alike.includes(theirs)) differing.push(`${name}: pahole ${theirs}; we ${alike.join(" or ")}`);
    count++;
  }
  assert.deepEqual(differing.slice(0, 10), [], `${differing.length} of ${count}`);
  assert.ok(count > 5000);
  console.log(`${count} layouts`);
});

function openSummaries(types, isStruct, hasBitfields) {
  return types.map((type) => {
    const { size, members, holes, padding } = type.layout();
    const unused = holes.reduce((sum, { bitSize }) => sum + bitSize / 8, 0);
    const offsets = members.map(({ bitOffset }) => bitOffset);
    return paholeSummary(
      isStruct ? size : undefined,
      offsets,
      hasBitfields,
      unused,
      (padding?.bitSize ?? 0) / 8,
    );
  });
}

const summary = (
  type,
) => [type.size, type.members().map(({ name, bitOffset, bitSize }) => [name, bitOffset, bitSize ?? 0])];

/** Compares with the peer's layouts of the same names. A name that it cannot find is null. */
function compare(types, theirs, summarize) {
  const ours = Map.groupBy(types, String);
  const found = Object.entries(theirs).filter(([, layout]) => layout !== null);
  const differing = found.filter(([name, layout]) =>
    !ours.get(name).some((type) => JSON.stringify(summarize(type)) === JSON.stringify(layout))
  );
  assert.deepEqual(
    differing.slice(0, 5).map(([name, layout]) =>
      JSON.stringify([name, layout, summarize(ours.get(name)[0])])
    ),
    [],
  );
  console.log(`${found.length} layouts of ${ours.size}`);
  return found.length / ours.size;
}

testWith(
  ["drgn", "/usr/bin/python3", VMLINUX],
  "and as drgn says, with each member's name and width",
  async () => {
    const script = `import drgn, json, sys
program = drgn.Program()
program.load_debug_info([sys.argv[1]])
def layout(type): return [type.size, [[m.name or "", m.bit_offset, m.bit_field_size or 0] for m in type.members]]
def find(name):
  try: return layout(program.type(name))
  except LookupError: return None
json.dump({name: find(name) for name in json.load(sys.stdin)}, sys.stdout)`;
    const input = JSON.stringify(kernelStructs().map(String));
    const theirs = JSON.parse(await output(["/usr/bin/python3", "-c", script, VMLINUX], { input }));
    // drgn does not index the structs that are local to a function.
    assert.ok(compare(kernelStructs(), theirs, summary) > 0.95);
  },
);

testWith(["gdb", LIBSTDCXX], "libstdc++'s classes have the bases and members that gdb finds", async () => {
  const script = `python
import json, sys
def layout(type):
  fields = [field for field in type.fields() if hasattr(field, "bitpos")]
  return [type.sizeof, [[f.name or "", f.bitpos, f.bitsize] for f in fields if not f.is_base_class],
    [f.bitpos if f.bitpos is not None and f.bitpos >= 0 else None for f in fields if f.is_base_class]]
def find(name):
  try: return layout(gdb.lookup_type(name).strip_typedefs())
  except gdb.error: return None
print(json.dumps({name: find(name) for name in json.load(sys.stdin)}))`;
  const classes = openTypes(LIBSTDCXX).findTypes("*").filter((type) =>
    isComposite(type) && type.language === "C++"
  );
  const input = JSON.stringify(classes.map(String));
  const command = `python exec(${JSON.stringify(script.replace("python\n", ""))})`;
  const printed = await output(
    ["gdb", "-batch", "-nx", "-ex", "set language c++", "-ex", command, LIBSTDCXX],
    { input },
  );
  const withBases = (
    type,
  ) => [...summary(type), type.bases().map(({ offset }) => offset === null ? null : 8 * offset)];
  assert.ok(compare(classes, JSON.parse(printed.slice(printed.indexOf("{"))), withBases) > 0.85);
});
