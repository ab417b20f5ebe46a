#!/usr/bin/env -S objscope run
// Audits the programs and libraries below a folder: objscope run hardening.ts DIR
// Exits 1 if any lacks full RELRO, has an executable stack or is loaded at a fixed address.
import { type Elf, ObjscopeError, openElf, show } from "objscope";

function* filesBelow(folder: string): Generator<string> {
  for (const { name, isDirectory, isFile } of Deno.readDirSync(folder)) {
    if (isDirectory) yield* filesBelow(`${folder}/${name}`);
    else if (isFile) yield `${folder}/${name}`;
  }
}

function audit(elf: Elf) {
  const segment = (type: string) => elf.segments().find((each) => each.type === type);
  const entries = (...tags: string[]) => elf.dynamic().filter(({ tag }) => tags.includes(tag));
  const names = [...elf.symbols(), ...elf.dynamicSymbols()].map(({ name }) => name);
  const bindsNow = entries("BIND_NOW").length > 0 ||
    entries("FLAGS", "FLAGS_1").some(({ text }) => /NOW\b/.test(text ?? ""));
  return {
    pie: elf.header.type === "DYN",
    relro: !segment("GNU_RELRO") ? "none" : bindsNow || !segment("DYNAMIC") ? "full" : "partial",
    // With no GNU_STACK segment, most kernels make the stack executable.
    nx: segment("GNU_STACK") !== undefined && !/[EX]/.test(segment("GNU_STACK")!.flags),
    canary: names.some((name) => name.startsWith("__stack_chk_fail")),
    fortify: names.some((name) => /^__\w+_chk(@|$)/.test(name)),
    runpath: entries("RPATH", "RUNPATH")[0]?.text ?? null,
    path: elf.path,
  };
}

if (Deno.args.length !== 1) {
  console.error("usage: hardening.ts DIR");
  Deno.exit(2);
}
const rows = [...filesBelow(Deno.args[0])].sort().flatMap((path) => {
  try {
    const elf = openElf(path);
    return ["EXEC", "DYN"].includes(elf.header.type) ? [audit(elf)] : [];
  } catch (error) {
    if (!(error instanceof ObjscopeError)) throw error;
    if (!/not an ELF file|is empty/.test(error.message)) {
      console.error(`skipped ${JSON.stringify(error.message)}`);
    }
    return [];
  }
});
show(rows.length > 0 ? rows : "No programs or libraries.");
if (rows.some(({ pie, relro, nx }) => !pie || relro !== "full" || !nx)) Deno.exitCode = 1;
