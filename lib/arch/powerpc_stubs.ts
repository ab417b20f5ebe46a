// 32-bit PowerPC's call stubs. Its PLT is data, and the stubs lie unmarked in the code: each loads a slot into
// r11 and jumps there. In position-independent code the slot is relative to r30, which each caller sets to a
// place of its own object's choosing, so such a stub is known only through the functions that call it.
import type { PltSection, PltStub } from "./plt.ts";

export const POWERPC_STUB_BYTES = 16;

/** The upper halves of instructions whose lower half is a number. */
const UPPER = {
  lisR11: 0x3d60,
  addisR11R30: 0x3d7e,
  lwzR11R11: 0x816b,
  lwzR11R30: 0x817e,
  addisR30R30: 0x3fde,
  addiR30R30: 0x3bde,
};
const MTCTR_R11 = 0x7d6903a6;
const BCTR = 0x4e800420;
/** `bcl 20,31,.+4` and `bl .+4`, by which code learns its own address. */
const READ_ADDRESS = [0x429f0005, 0x48000005];
const BRANCH_OPCODE = 18;

const lowHalf = (instruction: number) => instruction << 16 >> 16;

/** The stubs in a section of code. One whose callers disagree about r30 is left out. */
export function decodePowerPcStubs({ code, address, isLittleEndian }: PltSection): PltStub[] {
  const word = (at: number) => at >= 0 && at + 4 <= code.byteLength ? code.getUint32(at, isLittleEndian) : 0;
  const slots = new Map<number, number>();
  const fromR30 = new Map<number, number>();
  for (let at = 0; at < code.byteLength; at += 4) {
    if (word(at + 4) !== MTCTR_R11 || word(at + 8) !== BCTR) continue;
    const [before, load] = [word(at - 4), word(at)];
    const sum = (before << 16) + lowHalf(load);
    if (load >>> 16 === UPPER.lwzR11R30) fromR30.set(at, lowHalf(load));
    else if (load >>> 16 !== UPPER.lwzR11R11) continue;
    else if (before >>> 16 === UPPER.lisR11) slots.set(at - 4, sum >>> 0);
    else if (before >>> 16 === UPPER.addisR11R30) fromR30.set(at - 4, sum);
  }
  // `pending` is r30 while a prologue is still adding to it.
  for (let at = 0, r30 = NaN, pending = NaN; fromR30.size > 0 && at < code.byteLength; at += 4) {
    const instruction = word(at);
    if (READ_ADDRESS.includes(instruction)) [r30, pending] = [NaN, Number(address) + at + 4];
    else if (instruction >>> 16 === UPPER.addisR30R30) pending += instruction << 16;
    else if (instruction >>> 16 === UPPER.addiR30R30 && pending) {
      [r30, pending] = [pending + lowHalf(instruction), NaN];
    } else if (instruction >>> 26 === BRANCH_OPCODE && r30) {
      const stub = at + (instruction << 6 >> 8 << 2);
      if (!fromR30.has(stub)) continue;
      const slot = (r30 + fromR30.get(stub)!) >>> 0;
      slots.set(stub, (slots.get(stub) ?? slot) === slot ? slot : NaN);
    }
  }
  return [...slots].filter(([, slot]) => slot).map(([offset, slot]) => ({ offset, slot: BigInt(slot) }))
    .sort((a, b) => a.offset - b.offset);
}
