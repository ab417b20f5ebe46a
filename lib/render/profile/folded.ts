import { decodeText, encodeText, printable } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { ProfileFrame, ProfileStack } from "../../profile/model/stack.ts";
import { frameLabel, stackPaths } from "./stack_paths.ts";

export interface FoldedOptions {
  /** What ends each line. The default is `samples`. */
  readonly weight?: "samples" | "period";
}

/** The format has no escapes: a semicolon would split the frame, and a line break the stack. */
function foldedText(text: string): string {
  return printable(text).replaceAll(";", ":").trim() || "[unknown]";
}

function foldedFrame(frame: ProfileFrame): string {
  return foldedText(frameLabel(frame)) + (frame.isInlined ? "_[i]" : "");
}

/** Writes the lines to `output`, and calls `afterLine` so that the caller can drain it. */
export function writeFolded(
  stacks: Iterable<ProfileStack>,
  { weight = "samples" }: FoldedOptions,
  output: ByteWriter,
  afterLine: () => void,
): void {
  const { labels, eventCount, paths } = stackPaths(stacks, foldedFrame, foldedText);
  const encoded = labels.map((label) => encodeText(`${label};`));
  for (const path of paths()) {
    for (let index = eventCount > 1 ? 0 : 1; index < path.steps.length; index++) {
      output.bytes(encoded[path.steps[index]]);
    }
    output.buffer[output.length - 1] = 0x20;
    output.decimal(path[weight]);
    output.byte(0x0a);
    afterLine();
  }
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
