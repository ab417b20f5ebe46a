import { type DebugSearch, type Dso, internalsOf } from "../../dso/dso.ts";
import type { Trust } from "../../dso/location.ts";
import type { DsoKind } from "../../dso/search/request.ts";
import type { DsoCache, Image } from "../../space/dso_cache.ts";
import type { PackedBinary } from "../model/pack_manifest.ts";

/** What tells one binary of a recording from another. Packs store this. */
export interface BinaryKey {
  readonly kind: DsoKind;
  readonly path: string;
  /** What its mapping record has: a build id, `major:minor:inode:generation`, `kernel` or nothing. */
  readonly mappedAs: string;
}

export function keyText({ kind, path, mappedAs }: BinaryKey): string {
  return `${kind} ${mappedAs} ${path}`;
}

/** One binary of a recording: a DSO, and what the recording adds to or takes from the trust in it. */
export class Binary {
  /** Every key that leads here. Those that perf reads from /proc, for one, have no generation. */
  readonly keys: BinaryKey[];
  #trust?: Trust;
  #isRenewed = false;

  /** `isConfirmed` says whether the identity that the DSO was asked for is known to be the right one. */
  constructor(
    readonly key: BinaryKey,
    public image: Image,
    readonly isConfirmed: (dso: Dso) => boolean,
    readonly packed?: PackedBinary,
  ) {
    this.keys = [key];
    image.trustOf = () => this.trust;
  }

  get dso(): Dso {
    return this.image.dso;
  }

  get isOpen(): boolean {
    return this.#isRenewed || this.image.isOpen;
  }

  get isKernelCode(): boolean {
    return !["user", "vdso", "jit"].includes(this.key.kind) || this.key.mappedAs === "kernel";
  }

  get trust(): Trust {
    return this.#trust ??= this.#judge();
  }

  /** An image keeps unwind tables, and so has to be made anew once a search has found more. */
  renew(cache: DsoCache): void {
    const { dso } = this;
    this.image = cache.adopt(this.key.path, () => dso);
    this.image.trustOf = () => this.trust;
    this.#isRenewed = true;
    this.#trust = undefined;
  }

  /** For a packed binary that still lacks symbols, the search that was made where it was packed. */
  search(): Pick<DebugSearch, "attempts" | "reason" | "explanation" | "advice"> {
    const own = this.dso.debugSearch();
    return own.reason !== null && this.packed?.search ? this.packed.search : own;
  }

  #judge(): Trust {
    const { dso, packed } = this;
    const internals = internalsOf(dso);
    const { found: { runtime, symbols = runtime }, request } = internals;
    const isAsPacked = [runtime, symbols].every((found) => !found || internals.isInOwnTree(found));
    if (packed && isAsPacked && (packed.files.length === 0) === (dso.type === "not-found")) {
      return packed.trust;
    }
    if (dso.trust === "mismatch") return "mismatch";
    // With no build id to ask for, the inode vouches for the file, and so for debug files that match it.
    const followsFile = request.buildId === undefined && request.kind === "user" && runtime &&
      (symbols === runtime || runtime.elf?.buildId);
    return (dso.trust === "verified" || followsFile) && this.isConfirmed(dso) ? "verified" : "unverified";
  }
}
