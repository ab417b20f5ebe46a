import { openDso } from "objscope";

const TRANSFERS = ["call", "jump", "branch"];
// objdump's own mnemonics for a direct call or jump. Its other instructions may end in an address too.
const TRANSFER =
  /^(bnd |addr32 |data16 |rex\.W |[cd]s )*(j|call|loop|xbegin|b(?!ic|fi|fc|fx|ind)|[ct]bn?z|cl?g?[ri]j)/;

/** objdump's instructions by address, each with its text and, for a direct call or jump, its target. */
export function objdumpListing(path, ...flags) {
  const args = ["-d", "-z", "--no-show-raw-insn", ...flags, path];
  const text = new TextDecoder().decode(new Deno.Command("objdump", { args }).outputSync().stdout);
  const listing = new Map();
  for (const [, address, line] of text.matchAll(/^ *([0-9a-f]+):\t(.*)$/gm)) {
    const [, target] = TRANSFER.test(line) && /^[^#@]*?(?:#\d+, )?\b([0-9a-f]+) </.exec(line) || [];
    listing.set(BigInt(`0x${address}`), { line, target: target ? BigInt(`0x${target}`) : null });
  }
  return listing;
}

/** Compares a whole file. A difference counts whichever side has the instruction or the target. */
export function compareWithObjdump(path) {
  const theirs = objdumpListing(path);
  const result = { instructions: theirs.size, targets: 0, boundaries: [], wrongTargets: [], unknown: [] };
  for (const ours of openDso(path).eachInstruction()) {
    const other = theirs.get(ours.address);
    theirs.delete(ours.address);
    const both = () => `${ours.address.toString(16)}: ${ours.mnemonic} ${ours.operands} | ${other?.line}`;
    if (!other) result.boundaries.push(both());
    else if (ours.kind === "unknown") result.unknown.push(both());
    const target = TRANSFERS.includes(ours.kind) && !ours.isIndirect ? ours.target : null;
    // objdump gives the target of RISC-V's auipc and jalr in a comment.
    const expected = /^j(al)?r\b.*# ([0-9a-f]+) </.exec(other?.line ?? "")?.[2];
    const wanted = expected && ours.size === 4 ? BigInt(`0x${expected}`) : other?.target;
    if (!other || (target === null && wanted === null)) continue;
    result.targets++;
    if (target !== wanted) result.wrongTargets.push(both());
  }
  for (const [address, { line }] of theirs) result.boundaries.push(`${address.toString(16)}: - | ${line}`);
  return result;
}
