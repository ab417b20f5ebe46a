import { tolerate } from "../../../../lib/bytes/error.ts";
import { openCore, openElf, toJson } from "../../../../lib/mod.ts";
import { describeCrash, formatStack } from "../../../../lib/render/locations/stacks.ts";
import { stateOf } from "../../../../lib/space/space.ts";
import { coreBytes, ROOT_OF_CORES as root } from "../../../space/support.ts";

const NAMES = [
  "x86_64.threads",
  "x86_64.signal",
  "x86_64-frame-pointer.plain",
  "arm64.signal",
  "arm64-frame-pointer.plain",
];

export function seeds() {
  return NAMES.map((name) => {
    const bytes = coreBytes(`crash-${name}`);
    const elf = openElf(bytes);
    const [notes, ...loads] = elf.segments();
    const core = openCore(bytes, { root });
    const { rsp, sp = rsp } = core.threads()[0].registers;
    const { start } = core.mappings().find(({ path }) => path.includes("bin/"));
    const stack = loads.find(({ address, fileSize }) => sp >= address && sp - address < fileSize);
    const regions = [
      [0, 64 + 56 * elf.segments().length],
      [notes.fileOffset, Math.min(notes.fileSize, 1600)],
      [loads.find(({ address }) => address === start).fileOffset, 800],
      [stack.fileOffset + sp - stack.address, 600],
    ];
    return { bytes, regions: regions.map(([offset, size]) => ({ offset: Number(offset), size })) };
  });
}

export function walk(bytes) {
  const core = openCore(bytes, { root });
  toJson([core, core.mappings(), core.findSymbols("l*"), String(core), describeCrash(core), core.warnings]);
  for (const { start } of core.mappings()) tolerate([], () => stateOf(core).memory.readSome(start, 16));
  for (const thread of core.threads()) formatStack(thread, thread.stack({ symbolsOnly: true }));
}
