import type { BtfMember } from "./type.ts";

/** Bits of a struct or union that no member uses. */
export interface BtfHole {
  /** From the start of the outermost struct. */
  readonly bitOffset: number;
  readonly bitSize: number;
}

/** A member in a layout, with offsets from the start of the outermost struct. */
export interface BtfLayoutMember extends BtfMember {
  /** The unused bits between it and the next member, or the end; else null. */
  readonly hole: BtfHole | null;
  /** For a member of an anonymous struct or union type, that type's layout; else null. */
  readonly layout: BtfLayout | null;
}

/** Where each member of a struct or union lies, and what is left unused. */
export interface BtfLayout {
  readonly size: number;
  readonly members: readonly BtfLayoutMember[];
  /** The gaps before and between its own members. */
  readonly holes: readonly BtfHole[];
  /** The gap at its end, or null. */
  readonly padding: BtfHole | null;
}
