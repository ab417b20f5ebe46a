// Lists each kernel helper that a BPF object calls, with the instructions and source lines that call it.
//   objscope run examples/bpf_helpers.ts testdata/bpf/trace.bpf.o
import { openBpf } from "objscope";

const calls = openBpf(Deno.args[0]).programs().flatMap((program) =>
  program.instructions().flatMap(({ helper, index }) => helper ? [{ helper, index, program }] : [])
);
for (const [helper, sites] of Map.groupBy(calls, (call) => call.helper)) {
  console.log(helper);
  for (const { program, index } of sites) {
    const source = program.lineAt(index);
    console.log(
      `  ${program.name}:${index}  ${source ? `${source.file.split("/").at(-1)}:${source.line}` : ""}`,
    );
  }
}
