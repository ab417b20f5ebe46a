// Runs a shell command in a virtual machine, and passes on its output and its exit status:
//   bin/deno run -A tests/vm/run.ts --kernel VMLINUZ [--folder DIR] [--objscope dist/objscope]
//     [--program FILE]... [--file PATH]... [--seconds N] COMMAND
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { runInMachine } from "./machine.ts";

const { values: { program, file, ...rest }, positionals } = parseArgs({
  args: Deno.args,
  allowPositionals: true,
  options: {
    kernel: { type: "string" },
    folder: { type: "string" },
    objscope: { type: "string" },
    seconds: { type: "string" },
    program: { type: "string", multiple: true },
    file: { type: "string", multiple: true },
  },
});
if (!rest.kernel || positionals.length !== 1) throw new Error("expected --kernel VMLINUZ and one COMMAND");
const result = await runInMachine({ ...rest, programs: program, files: file, command: positionals[0] });
writeFileSync(1, result.bytes);
writeFileSync(2, result.stderr);
Deno.exit(result.code);
