import { toAddress } from "../bytes/address.ts";
import { printable } from "../bytes/text.ts";
import { LocationWriter } from "../render/locations.ts";
import { addressRuns } from "./cli/address_input.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { flushIfFull, print, printJsonLine, stdout, tell, tellWarnings } from "./cli/output.ts";
import { openTarget, type Target, TARGET_FLAGS } from "./cli/target.ts";

function parseAddress(target: Target, text: string): bigint {
  const [, section, offset] = /^([^+]+)\+(\w+)$/.exec(text) ?? [];
  return section ? target.addressInSection(section, offset) : toAddress(text);
}

export const command = defineCommand({
  summary: "Turn addresses into symbols, source lines and inlined calls",
  operands: ["[ADDRESS...]"],
  details: "Addresses are hex, with or without 0x, or SECTION+OFFSET. With none given, they are read from " +
    "standard input, one a line.",
  flags: { ...TARGET_FLAGS, symbolsOnly: { help: "Leave out source lines and inlined calls" }, ...JSON_FLAG },
  examples: [
    "objscope symbolize -e ./server 0x4e12 4f00",
    "objscope symbolize -e vmlinux --json < addresses.txt",
  ],
  async run(flags, operands) {
    const target = await openTarget(flags);
    const parse = (text: string) => parseAddress(target, text);
    const writer = new LocationWriter(stdout, flushIfFull);
    let status = 0;
    for (
      const run of operands.length > 0
        ? [{ addresses: BigUint64Array.from(operands, parse) }]
        : addressRuns(parse)
    ) {
      if ("error" in run) {
        // An answer for every line keeps a client in step.
        if (flags.json) {
          printJsonLine({ address: null, symbol: null, frames: [], reason: "bad-input", ...run });
        } else print(printable(`??  (${run.error})`) + "\n");
        tell(`standard input: ${run.error}: ${run.input}`);
        status = 1;
        continue;
      }
      const locations = target.symbolizeMany(run.addresses, { symbolsOnly: flags.symbolsOnly });
      if (flags.json) { for (const location of locations) printJsonLine(location); }
      else writer.write(locations);
    }
    tellWarnings(target.warnings);
    return status;
  },
});
