import { decodeText, encodeText, printable } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { ProfileFrame, ProfileStack } from "../../profile/model/stack.ts";
import { frameLabel, type StackPaths, stackPaths } from "./stack_paths.ts";

export interface FoldedOptions {
  /**
   * What ends each line. The default is `samples`. It is `period` for `wall`, whose samples differ widely in length,
   * and for an imported profile that has no counts of samples.
   */
  readonly weight?: "samples" | "period";
}

/** The format has no escapes: a semicolon would split the frame, and a line break the stack. */
function foldedText(text: string): string {
  return printable(text).replaceAll(";", ":").trim() || "[unknown]";
}

function foldedFrame(frame: ProfileFrame): string {
  return foldedText(frameLabel(frame)) + (frame.isInlined ? "_[i]" : "");
}

/** Writes the lines to `output`, and calls `afterLine` so that the caller can drain it. Returns what it counted. */
export function writeFolded(
  stacks: Iterable<ProfileStack>,
  { weight }: FoldedOptions,
  output: ByteWriter,
  afterLine: () => void,
): Pick<StackPaths, "samples" | "unnamedSamples"> {
  const { labels, eventCount, eventsByPeriod, paths, samples, unnamedSamples } = stackPaths(
    stacks,
    foldedFrame,
    foldedText,
  );
  const encoded = labels.map((label) => encodeText(`${label};`));
  // The frames that a line shares with the last are still in `line`. `ends` has where each of them ends.
  const line = new ByteWriter();
  const ends: number[] = [];
  for (const path of paths()) {
    line.length = ends[path.shared - 1] ?? 0;
    for (let index = path.shared; index < path.steps.length; index++) {
      if (index > 0 || eventCount > 1) line.bytes(encoded[path.steps[index]]);
      ends[index] = line.length;
    }
    output.bytes(line.written());
    output.buffer[output.length - 1] = 0x20;
    output.decimal(path[weight ?? (eventsByPeriod.has(labels[path.steps[0]]) ? "period" : "samples")]);
    output.byte(0x0a);
    afterLine();
  }
  return { samples, unnamedSamples };
}

/**
 * Formats stacks as folded lines, `thread;outer;inner count`, which most flame-graph tools read. If the
 * stacks come from several events, each line starts with its event's name.
 *
 * @example
 * toFolded(openProfile("perf.data").stacks())
 */
export function toFolded(stacks: Iterable<ProfileStack>, options: FoldedOptions = {}): string {
  const output = new ByteWriter();
  writeFolded(stacks, options, output, () => {});
  return decodeText(output.written());
}
