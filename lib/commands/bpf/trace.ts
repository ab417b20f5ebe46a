import { ObjscopeError } from "../../bytes/error.ts";
import { type BpfTrace, loadBpf } from "../../open/bpf/live.ts";
import { formatContent, formatEvent } from "../../render/bpf/content.ts";
import { defineCommand } from "../cli/command.ts";
import { flush, print, printJsonLine, tell, tellWarnings } from "../cli/output.ts";
import { stopRequest } from "../cli/signals.ts";
import { chosenHistograms, eventRecord, readContent, StackFinder, tellLosses } from "./content.ts";
import { fillMaps, MAP_FLAG, readMapInputs, tailCallsIn } from "./inputs.ts";
import { assignments, LOAD_FLAGS, loadOptions, TYPE_FLAG } from "./load_flags.ts";
import { chosenPrograms, COMPILE_FLAGS, compileOptions, openOperand } from "./operand.ts";

const MOST_PLACES_SHOWN = 3;
const [SHORTEST_INTERVAL, LONGEST_INTERVAL] = [0.01, 86_400];

export const command = defineCommand({
  summary: "Attach BPF programs to a process, stream their events, and print their maps at the end",
  operands: ["OBJECT", "[-- COMMAND...]"],
  flags: {
    pid: { help: "Trace this running process", value: "N", short: "p" },
    program: { help: "Attach only this program", value: "NAME", repeats: true },
    attach: {
      help:
        "Attach a program here: [BINARY:]FUNCTION, FILE:LINE, PROVIDER:NAME, CATEGORY/NAME or a perf event",
      value: "PROGRAM=TARGET",
      repeats: true,
    },
    ...MAP_FLAG,
    ...TYPE_FLAG,
    stack: {
      help: "Symbolize this member of events, keys and values: a stack id or an array of addresses",
      value: "MEMBER[=MAP]",
      repeats: true,
    },
    freq: { help: "Samples a second for perf_event programs (default: 999)", value: "HZ", short: "F" },
    duration: { help: "Stop after this long", value: "SECONDS" },
    interval: { help: "Print the maps and globals this often too", value: "SECONDS" },
    hist: {
      help: "Print this map or global array as a histogram, by powers of two or linear",
      value: "MAP[:linear]",
      repeats: true,
    },
    noChildren: { help: "Do not trace the processes that it starts" },
    debugDir: { help: "Also look for debug files here", value: "DIR", repeats: true },
    ...LOAD_FLAGS,
    ...COMPILE_FLAGS,
    json: { help: "Print a line of JSON for each event, and a last one with the maps and globals" },
  },
  details:
    "The programs run for the process and those that it starts, and for no other. Ctrl-C detaches and prints the maps. " +
    "The exit status is the command's.",
  examples: [
    "objscope bpf trace opens.bpf.c --type event -- ls -l",
    "objscope bpf trace calls.bpf.o --attach count=libc.so.6:malloc --stack stack_id --pid 4121",
  ],
  async run(flags, [path, ...words]) {
    if ((words.length > 0) === (flags.pid !== undefined)) {
      throw new ObjscopeError("usage", "give either -- COMMAND or --pid N (see objscope bpf trace --help)");
    }
    const [pid, frequency, duration, interval] = [flags.pid, flags.freq, flags.duration, flags.interval].map((
      text,
    ) => text === undefined ? text : Number(text));
    if (interval !== undefined && !(interval >= SHORTEST_INTERVAL && interval <= LONGEST_INTERVAL)) {
      const expected = `expected ${SHORTEST_INTERVAL} to ${LONGEST_INTERVAL} seconds`;
      throw new ObjscopeError("usage", `--interval ${flags.interval}: ${expected}`);
    }
    const attach = assignments("--attach PROGRAM=TARGET", flags.attach, String);
    const object = openOperand(path, compileOptions(flags));
    const named = chosenPrograms(object, flags.program, []).map(({ name }) => name);
    const automatic = object.entryPoints().filter(({ autoload }) => autoload).map(({ name }) => name);
    const inputs = readMapInputs(object, flags.map);
    const tailCalled = tailCallsIn(object, inputs);
    const listed = object.maps().flatMap(({ type, entries }) => type === "prog_array" ? entries : []);
    const isTailCalled = (name: string) =>
      tailCalled.includes(name) || listed.some((each) => each.name === name);
    const programs = named.length > 0
      ? named
      : [...automatic.filter((name) => !isTailCalled(name)), ...Object.keys(attach)];
    using loaded = loadBpf(object, {
      ...loadOptions(flags),
      programs: [...named.length > 0 ? named : automatic, ...Object.keys(attach), ...tailCalled],
      printk: true,
    });
    fillMaps(loaded, inputs);
    const histograms = chosenHistograms(loaded, flags.hist);
    using stop = stopRequest();
    const where = { command: words, pid, programs, attach, frequency, debugDirs: flags.debugDir };
    await using trace = await loaded.trace({
      ...where,
      children: !flags.noChildren,
      duration,
      signal: stop.signal,
    });
    tellStart(trace, pid !== undefined);
    const finder = new StackFinder(trace, flags.stack);
    const start = performance.now();
    let failure: unknown;
    const printSoFar = () => {
      try {
        const seconds = Math.round((performance.now() - start) / 10) / 100;
        const content = readContent(loaded, finder);
        if (flags.json) printJsonLine({ seconds, ...content });
        else print(`after ${seconds} s:\n${formatContent(content, histograms)}`);
        flush();
      } catch (error) {
        failure = error;
        trace.stop();
      }
    };
    using timer = new DisposableStack();
    if (interval) timer.adopt(setInterval(printSoFar, interval * 1000), clearInterval);
    for await (const batch of trace.batches()) {
      for (const event of batch) {
        const stacks = finder.stacksIn(event.value);
        if (flags.json) printJsonLine(eventRecord(event, stacks));
        else print(formatEvent(event, stacks));
      }
      flush();
    }
    timer.dispose();
    if (failure) throw failure;
    const content = readContent(loaded, finder);
    const { lostEvents } = loaded;
    if (flags.json) printJsonLine({ ...content, lostEvents });
    else print(`${interval ? "at the end:\n" : ""}${formatContent(content, histograms)}`);
    flush();
    tellLosses(loaded);
    for (const member of finder.unseen) {
      tell(`warning: --stack ${member}: no event or entry had such a member`);
    }
    tellWarnings(loaded.warnings);
    return await trace.end() ?? 0;
  },
});

function tellStart(trace: BpfTrace, isRunning: boolean): void {
  for (const [program, places] of Map.groupBy(trace.attachments, (each) => each.program)) {
    const shown = places.slice(0, MOST_PLACES_SHOWN).map(({ target }) => target).join(", ");
    const more = places.length > MOST_PLACES_SHOWN ? ` and ${places.length - MOST_PLACES_SHOWN} more` : "";
    tell(`attached ${program} to ${places[0].kind} ${shown}${more}`);
  }
  if (isRunning) tell(`tracing process ${trace.pid}; Ctrl-C stops`);
}
