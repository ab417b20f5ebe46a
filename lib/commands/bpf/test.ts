import { ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { bytesToHex, decodeText } from "../../bytes/text.ts";
import { writeFileAtomically } from "../../host/atomic_file.ts";
import { fill, onFile } from "../../host/file.ts";
import { noteInput } from "../../host/inputs.ts";
import { loadBpf } from "../../open/bpf_live.ts";
import { formatContent, formatEvent, formatRun } from "../../render/bpf/values.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tellWarnings } from "../cli/output.ts";
import { eventRecord, readContent } from "./content.ts";
import { LOAD_FLAGS, loadOptions, TYPE_FLAG } from "./load_flags.ts";
import { openOperand } from "./operand.ts";

const CAPTURE_MAGIC = /^(d4c3b2a1|a1b2c3d4|4d3cb2a1|a1b23c4d|0a0d0d0a)/;

export const command = defineCommand({
  summary: "Run a BPF program in the kernel on a packet from a file, with its return value, output and time",
  operands: ["OBJECT", "PROGRAM"],
  flags: {
    data: { help: "The packet, from its Ethernet header on: bytes, or hex digits", value: "FILE" },
    context: {
      help: "The context, in the same form, as for a syscall or raw tracepoint program",
      value: "FILE",
    },
    repeat: { help: "Run it this many times, and give the mean time", value: "N" },
    output: { help: "Write the packet that comes out to this file", value: "FILE", short: "o" },
    maps: { help: "Print the maps and globals afterwards" },
    ...TYPE_FLAG,
    ...LOAD_FLAGS,
    ...JSON_FLAG,
  },
  details:
    "The program runs through BPF_PROG_TEST_RUN: it is attached to nothing, and the packet goes nowhere.",
  examples: [
    "objscope bpf test filter.bpf.o filter --data packet.bin",
    "objscope bpf test filter.bpf.c filter --data packet.bin --set blocked_port=23 --repeat 100000 --maps",
  ],
  async run(flags, [path, name]) {
    const [data, context] = [flags.data, flags.context].map((file) =>
      file === undefined ? file : readInput(file)
    );
    using loaded = loadBpf(await openOperand(path), { ...loadOptions(flags), programs: [name] });
    const run = loaded.run(name, { data, context, repeat: Number(flags.repeat ?? 1) });
    if (flags.output !== undefined) {
      if (!run.data) throw new ObjscopeError("usage", `--output: ${name} takes no packet`);
      writeFileAtomically(flags.output, run.data);
    }
    const events = loaded.takeEvents();
    const content = flags.maps ? readContent(loaded) : undefined;
    if (flags.json) printJson({ ...run, events: events.map((event) => eventRecord(event)), ...content });
    else {
      print(formatRun(run, data));
      for (const event of events) print(formatEvent(event));
      if (content) print(formatContent(content));
    }
    tellWarnings(loaded.warnings);
  },
});

/** A file or a pipe of bytes, or of their hex digits. */
function readInput(path: string): Uint8Array {
  const buffer = new Uint8Array(LIMITS.bpfTestInputBytes + 1);
  const bytes = onFile(path, () => {
    using file = Deno.openSync(path === "-" ? "/dev/stdin" : path);
    noteInput(file.statSync());
    return buffer.subarray(0, fill(file, buffer));
  });
  const fail = (cause: string) => new ObjscopeError("malformed", cause, { path });
  if (CAPTURE_MAGIC.test(bytesToHex(bytes.subarray(0, 4)))) {
    throw fail("this is a capture file: give one packet's bytes");
  }
  if (bytes.length > LIMITS.bpfTestInputBytes) {
    throw fail(`more than ${LIMITS.bpfTestInputBytes} bytes are too many for one run`);
  }
  const digits = decodeText(bytes).replace(/\s+/g, "");
  if (!/^[\da-f]+$/i.test(digits)) return bytes;
  if (digits.length % 2 === 1) throw fail("it has an odd number of hex digits");
  return Uint8Array.fromHex(digits);
}
