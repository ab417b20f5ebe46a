/** The DW_TAG_* values that matter for finding code. */
export const TAG = {
  class: 0x02,
  enumeration: 0x04,
  lexicalBlock: 0x0b,
  compileUnit: 0x11,
  structure: 0x13,
  union: 0x17,
  inlinedSubroutine: 0x1d,
  module: 0x1e,
  withStatement: 0x22,
  catchBlock: 0x25,
  subprogram: 0x2e,
  tryBlock: 0x32,
  interface: 0x38,
  namespace: 0x39,
  partialUnit: 0x3c,
  skeletonUnit: 0x4a,
} as const;

/** Slots for the attributes that `EntryReader` keeps. These are not the DW_AT_* codes: `SLOTS` maps those. */
export const AT = {
  sibling: 1,
  name: 2,
  linkageName: 3,
  lowPc: 4,
  highPc: 5,
  ranges: 6,
  /** DW_AT_abstract_origin or DW_AT_specification: the entry that has the remaining attributes. */
  origin: 7,
  callFile: 8,
  callLine: 9,
  callColumn: 10,
  discriminator: 11,
  declFile: 12,
  declLine: 13,
  stmtList: 14,
  language: 15,
  compDir: 16,
  strOffsetsBase: 17,
  addrBase: 18,
  rnglistsBase: 19,
  gnuRangesBase: 20,
  dwoName: 21,
  gnuDwoId: 22,
} as const;

/** The `AT` slot of each DW_AT_* code, or 0. */
export const SLOTS: Uint8Array = new Uint8Array(0x2140);
for (
  const [slot, ...codes] of [
    [AT.sibling, 0x01],
    [AT.name, 0x03],
    [AT.linkageName, 0x6e, 0x2007],
    [AT.lowPc, 0x11],
    [AT.highPc, 0x12],
    [AT.ranges, 0x55],
    [AT.origin, 0x31, 0x47],
    [AT.callFile, 0x58],
    [AT.callLine, 0x59],
    [AT.callColumn, 0x57],
    [AT.discriminator, 0x2136],
    [AT.declFile, 0x3a],
    [AT.declLine, 0x3b],
    [AT.stmtList, 0x10],
    [AT.language, 0x13],
    [AT.compDir, 0x1b],
    [AT.strOffsetsBase, 0x72],
    [AT.addrBase, 0x73, 0x2133],
    [AT.rnglistsBase, 0x74],
    [AT.gnuRangesBase, 0x2132],
    [AT.dwoName, 0x76, 0x2130],
    [AT.gnuDwoId, 0x2131],
  ]
) for (const code of codes) SLOTS[code] = slot;
