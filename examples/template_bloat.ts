// Which C++ templates and Rust generics make the most code?
// Usage: objscope run examples/template_bloat.ts FILE
import { demangle, listSymbols } from "objscope";

if (Deno.args.length !== 1) {
  console.error("usage: template_bloat.ts FILE");
  Deno.exit(2);
}
const [file] = Deno.args;
const listing = listSymbols(file, { sort: "size", dynamic: listSymbols(file, { sort: "none" }).isMissing });

function withoutArguments(name: string): string {
  const shorter = name.replace(/(?<=[\w:])<[^<>]*>/g, "");
  return shorter === name ? name : withoutArguments(shorter);
}

const functions = listing.records().filter(({ type }) => type === "FUNC");
const families = Map.groupBy(functions, ({ name }) => withoutArguments(demangle(name, { nameOnly: true })));
const totals = [...families].map(([name, instances]) => {
  // Aliases, such as a class's two constructors, share their code.
  const sizes = new Map(
    instances.map(({ sectionIndex, address, size }) => [`${sectionIndex} ${address}`, size]),
  );
  return { name, count: sizes.size, bytes: sizes.values().reduce((sum, size) => sum + size, 0) };
});

for (const { name, count, bytes } of totals.sort((a, b) => b.bytes - a.bytes).slice(0, 20)) {
  console.log(`${String(bytes).padStart(9)} bytes in ${String(count).padStart(5)}  ${JSON.stringify(name)}`);
}
