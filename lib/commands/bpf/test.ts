import { ObjscopeError } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { writeFileAtomically } from "../../host/output/atomic_file.ts";
import {
  type BpfEvent,
  type BpfRun,
  type BpfRunOptions,
  loadBpf,
  type LoadedBpf,
} from "../../open/bpf/live.ts";
import { type Packet, readPackets } from "../../open/bpf/packets.ts";
import { formatPacketRun, formatRun, formatTally } from "../../render/bpf/runs.ts";
import { formatContent, formatEvent } from "../../render/bpf/content.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tell, tellWarnings } from "../cli/output.ts";
import { eventRecord, readContent, tellLosses } from "./content.ts";
import { fillMaps, MAP_FLAG, readContext, readMapInputs, tailCallsIn } from "./inputs.ts";
import { LOAD_FLAGS, loadOptions, TYPE_FLAG } from "./load_flags.ts";
import { COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

export const command = defineCommand({
  summary: "Run a BPF program in the kernel on packets from a file, with its return value, output and time",
  operands: ["OBJECT", "PROGRAM"],
  flags: {
    data: {
      help: "Packets, from the Ethernet header on: a pcap file, xxd or tcpdump -xx text, hex digits or bytes",
      value: "FILE",
    },
    context: { help: 'The context: JSON such as {"mark":7}, or a file of JSON, hex or bytes', value: "FILE" },
    ...MAP_FLAG,
    repeat: { help: "Run it this many times, and give the mean time", value: "N" },
    output: { help: "Write the packet that comes out to this file", value: "FILE", short: "o" },
    maps: { help: "Print the maps and globals afterwards" },
    ...TYPE_FLAG,
    ...LOAD_FLAGS,
    ...COMPILE_FLAGS,
    ...JSON_FLAG,
  },
  details:
    "The program runs through BPF_PROG_TEST_RUN: it is attached to nothing, and the packet goes nowhere. " +
    "Several packets run in order, on the same maps, and each gets a verdict.",
  examples: [
    "objscope bpf test filter.bpf.o filter --data dns.pcap --map rules=rules.json",
    "objscope bpf test filter.bpf.c filter --data packet.bin --set blocked_port=23 --repeat 100000 --maps",
  ],
  run(flags, [path, name]) {
    const packets = flags.data === undefined ? undefined : readPackets(flags.data);
    if (packets?.length === 0) {
      throw new ObjscopeError("malformed", "it has no packets", { path: flags.data });
    }
    const isMany = packets !== undefined && packets.length > 1;
    if (isMany && flags.output !== undefined) {
      throw new ObjscopeError("usage", `--output takes one packet, and ${flags.data} has ${packets.length}`);
    }
    const context = flags.context === undefined ? undefined : readContext(flags.context);
    const options = { context, repeat: Number(flags.repeat ?? 1) };
    const object = openOperand(path, compileOptions(flags));
    const inputs = readMapInputs(object, flags.map);
    using loaded = loadBpf(object, {
      ...loadOptions(flags),
      programs: [name, ...tailCallsIn(object, inputs)],
      printk: true,
    });
    fillMaps(loaded, inputs);
    let record;
    if (isMany) record = runEach(loaded, name, packets, options, flags.json);
    else {
      const run = loaded.run(name, { ...options, data: packets?.[0].data });
      if (flags.output !== undefined) {
        if (!run.data) throw new ObjscopeError("usage", `--output: ${name} takes no packet`);
        writeFileAtomically(flags.output, run.data);
      }
      const events = loaded.takeEvents();
      if (flags.json) record = runRecord(run, events);
      else print(formatRun(run) + events.map((event) => formatEvent(event)).join(""));
    }
    const content = flags.maps ? readContent(loaded) : undefined;
    if (flags.json) printJson({ ...record, ...content });
    else if (content) print(formatContent(content));
    const cut = packets?.filter(({ missingBytes }) => missingBytes > 0).length;
    if (cut) tell(`warning: the capture cut ${cut} of its packets short, and the program saw them so`);
    tellLosses(loaded);
    tellWarnings(loaded.warnings);
    return record && "refused" in record && record.refused > 0 ? 1 : 0;
  },
});

function runRecord(run: BpfRun, events: readonly BpfEvent[]) {
  return {
    ...run,
    events: events.filter(({ isPrintk }) => !isPrintk).map((event) => eventRecord(event)),
    printk: events.filter(({ isPrintk }) => isPrintk).map(({ value }) => value),
  };
}

/** A packet that the kernel refuses, such as a very short one, does not stop the others. */
function runEach(
  loaded: LoadedBpf,
  program: string,
  packets: readonly Packet[],
  options: BpfRunOptions,
  isJson: boolean,
) {
  const runs: object[] = [];
  const verdicts = new Map<string, number>();
  let refused = 0;
  packets.forEach(({ data }, index) => {
    checkInterrupt();
    const packet = index + 1;
    try {
      const run = loaded.run(program, { ...options, data });
      const events = loaded.takeEvents();
      const verdict = run.action ?? String(run.returnValue);
      verdicts.set(verdict, (verdicts.get(verdict) ?? 0) + 1);
      if (isJson) runs.push({ packet, ...runRecord(run, events) });
      else {print(
          formatPacketRun(packet, data, run) + events.map((event) => `  ${formatEvent(event)}`).join(""),
        );}
    } catch (error) {
      if (!(error instanceof ObjscopeError) || (error.code !== "malformed" && data.length >= 14)) throw error;
      refused++;
      if (isJson) runs.push({ packet, error: error.message });
      else tell(`packet ${packet}: ${error.message}`);
    }
  });
  if (!isJson) print(formatTally(packets.length, verdicts, refused));
  return { program, runs, verdicts, refused };
}
