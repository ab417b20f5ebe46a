// Damages either a program's locations and code, or its core's registers and stack, and reads every variable.
import { gunzipSync } from "node:zlib";
import { unlessUnreachable } from "../../../../lib/bytes/error.ts";
import { FieldNames } from "../../../../lib/dso/code/fields.ts";
import { findDeadlocks, openCore, openElf, toJson } from "../../../../lib/mod.ts";
import { formatStack } from "../../../../lib/render/locations/stacks.ts";
import { fixture, temporaryDirectory } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

export function seeds() {
  return ["x86_64", "arm64"].flatMap((cpu) => {
    const program = Deno.readFileSync(fixture(`frames/bin/locals-${cpu}`));
    const core = new Uint8Array(gunzipSync(Deno.readFileSync(fixture(`frames/locals-${cpu}.core.gz`))));
    const [notes, ...loads] = openElf(core).segments();
    const { rsp, sp = rsp } = openCore(core).threads()[0].registers;
    const stack = loads.find(({ address, fileSize }) => sp >= address && sp - address < fileSize);
    const regions = [[notes.fileOffset, 700], [stack.fileOffset + sp - stack.address, 300]]
      .map(([offset, size]) => ({ offset: Number(offset), size }));
    return [
      { bytes: core, regions, program },
      ...[/debug_loclists/, /debug_info/, /debug_(loclists|abbrev|rnglists)|text|eh_frame/]
        .map((sections) => ({ bytes: program, regions: elfRegions(program, sections), core })),
    ];
  });
}

export function walk(bytes, seed) {
  using directory = temporaryDirectory();
  const executable = `${directory.path}/program`;
  Deno.writeFileSync(executable, seed.program ?? bytes);
  const core = openCore(seed.core ?? bytes, { executable });
  toJson([unlessUnreachable(() => core.crashCause()), findDeadlocks(core.threads())]);
  for (const thread of core.threads()) {
    const stack = thread.stack().slice(0, 8);
    toJson([formatStack(thread, stack, { locals: true }), stack.map(({ registers }) => registers)]);
    const dso = core.dsos().find(({ elf }) => elf);
    const instructions = unlessUnreachable(() => dso?.disassemble("sized"))?.slice(0, 60) ?? [];
    const names = dso && FieldNames.of(dso, instructions, () => undefined);
    instructions.forEach((_, position) => names?.accessed(position));
  }
}
