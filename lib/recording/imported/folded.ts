import { addWarning } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { decodeText } from "../../bytes/text.ts";
import { type NamedLocation, type Recording, RecordingFacts } from "../stream/events.ts";
import type { RecordingInput } from "../stream/input.ts";
import { namedRecording, type NamedSample, unnamedCode } from "./named_recording.ts";

const CHUNK_BYTES = 1 << 16;
const LINE_ENDS = [0x0a, 0x0d];
const LINES_TRIED = 20;
const EXAMPLE_LENGTH = 40;
/** flamegraph.pl's marks for kernel, JIT and inlined frames. */
const MARK = /_\[([kji])\]$/;
/** A count, which awk and spreadsheets write as `1e+06` once it is large. */
const COUNT = /^(\d{1,20}(\.\d*)?|\.\d+)(e(-\d{1,2}|\+?[01]?\d))?$/i;
/** Some tools leave the semicolons in Rust's `[u8; 32]` and in a perf map's `Ljava/lang/String;::charAt`. */
const SEPARATOR = /;(?! \w{1,40}\])(?!(?<=L[\w/$]{1,300};)::)/;
const KINDS: Record<string, NamedLocation["kind"]> = { k: "kernel", j: "jit" };

/** Yields each line that is not blank or a comment, without the white space and byte order mark around it. */
function* linesOf(input: RecordingInput): Generator<{ text: string; end: number }> {
  let buffer = new Uint8Array(CHUNK_BYTES);
  for (let offset = 0, isLast = false; !isLast;) {
    const length = input.readSome(buffer, offset, buffer.length);
    isLast = length < buffer.length;
    const whole = isLast ? length : buffer.findLastIndex((byte) => LINE_ENDS.includes(byte)) + 1;
    if (whole === 0 && !isLast) {
      checkLimit("lineBytes", length + 1, "length of a line", { path: input.name, offset });
      buffer = new Uint8Array(2 * length);
      continue;
    }
    offset += whole;
    for (const line of decodeText(buffer.subarray(0, whole)).split(/[\r\n]/)) {
      const text = line.trim();
      if (text !== "" && text[0] !== "#") yield { text, end: offset };
    }
  }
}

/** Splits `outer;inner 12`. A frame's name may hold spaces, so the count is the last word. */
function parseLine(text: string): { stack: string; count: number } | undefined {
  const space = Math.max(text.lastIndexOf(" "), text.lastIndexOf("\t"));
  const count = text.slice(space + 1);
  if (space < 0 || !COUNT.test(count) || text.includes("\0")) return undefined;
  return { stack: text.slice(0, space).trimEnd(), count: Number(count) };
}

/**
 * The format has no magic number, so a file counts as folded stacks if most of its first lines end in a
 * count.
 */
export function isFolded(input: RecordingInput, start: Uint8Array): boolean {
  if (start.includes(0)) return false;
  const lines = linesOf(input).take(LINES_TRIED).toArray();
  return 2 * lines.filter(({ text }) => parseLine(text)).length > lines.length;
}

/** The frames from the outermost. As in flamegraph.pl, a semicolon at the end adds none. */
function framesOf(stack: string): string[] {
  const frames = stack.split(stack.includes("; ") || stack.includes(";::") ? SEPARATOR : ";");
  while (frames.length > 1 && frames.at(-1) === "") frames.pop();
  return frames;
}

/** difffolded.pl writes two counts on each line, of which the first would pass for part of a name. */
function seemsDifferential(input: RecordingInput): boolean {
  const stacks = [...linesOf(input).take(LINES_TRIED)].flatMap(({ text }) => parseLine(text)?.stack ?? []);
  return stacks.length > 1 && stacks.every(parseLine);
}

function locationOf(label: string): NamedLocation {
  const mark = MARK.exec(label)?.[1] ?? "";
  const bare = (mark ? label.replace(MARK, "") : label) || "[unknown]";
  const unnamed = unnamedCode(bare);
  return {
    name: unnamed?.name ?? bare,
    hasSymbol: !unnamed,
    dso: unnamed?.dso ?? "[unknown]",
    buildId: null,
    address: null,
    kind: KINDS[mark] ?? "user",
    isInlined: mark === "i",
    source: [],
  };
}

/**
 * Reads folded stacks as samples of one event, `samples`. Some tools start a line with the thread's name and
 * others do not, so the first name stays a frame, and also serves as the name of the process.
 */
export function readFolded(input: RecordingInput): Recording {
  const facts = new RecordingFacts();
  facts.counters.push({ name: "samples", unit: "count", userRegisters: 0n, hasStacks: false });
  const locations: NamedLocation[] = [];
  const ids = new Map<string, number>();
  const tasks: NamedSample["task"][] = [];
  const idOf = (label: string) => {
    const known = ids.get(label);
    if (known !== undefined) return known;
    checkLimit("records", ids.size + 1, "count of distinct frames", { path: input.name });
    // In V8 a slice of a string keeps the whole chunk of input alive, so the label is cloned.
    const own = structuredClone(label);
    return ids.getOrInsert(own, locations.push(locationOf(own)) - 1);
  };
  const warn = (text: string) => addWarning(facts.warnings, `${input.name}: ${text}`);
  if (seemsDifferential(input)) {
    warn(
      "its lines end in two counts, and the first is read as part of a name: compare two files with --diff",
    );
  }
  function* samples(): Generator<NamedSample, void> {
    let skipped = 0;
    let example = "";
    for (const { text, end } of linesOf(input)) {
      const line = parseLine(text);
      if (!line) {
        if (skipped++ === 0) {
          example = text.length > EXAMPLE_LENGTH ? `...${text.slice(-EXAMPLE_LENGTH)}` : text;
        }
        continue;
      }
      const count = Math.round(line.count);
      if (count !== line.count) {
        warn(
          "its counts have fractions, which are rounded: if they are small, multiply them first, or shares are off",
        );
      }
      if (count === 0) continue;
      const stack = framesOf(line.stack).map(idOf);
      const task = tasks[stack[0]] ??= { pid: -1, tid: -1, process: locations[stack[0]].name, thread: "" };
      yield {
        counter: 0,
        task,
        stack: stack.reverse(),
        count,
        period: count,
        progress: end / (input.size ?? NaN),
      };
    }
    if (skipped > 0) {
      warn(`lines that do not end in a count are left out: ${skipped}, the first being "${example}"`);
    }
  }
  return namedRecording("folded", facts, locations, samples);
}
