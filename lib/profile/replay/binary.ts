import type { DebugSearch, Dso } from "../../dso/dso.ts";
import type { Trust } from "../../dso/location.ts";
import type { DsoKind } from "../../dso/search/request.ts";
import type { DsoCache, Image } from "../../space/dso_cache.ts";
import type { PackedBinary } from "../model/pack_manifest.ts";

/** What tells one binary of a recording from another. Packs store this. */
export interface BinaryKey {
  readonly kind: DsoKind;
  readonly path: string;
  /** What its mapping record has: a build id, `major:minor:inode:generation`, `content:HASH`, `kernel` or nothing. */
  readonly mappedAs: string;
}

export function keyText({ kind, path, mappedAs }: BinaryKey): string {
  return `${kind} ${mappedAs} ${path}`;
}

export type Runtime = "java" | "node" | "python";

const RUNTIME_FILES: readonly [RegExp, Runtime][] = [
  [/\/libjvm\.so$/, "java"],
  [/\/(node(js)?|libnode\.so[.\d]*)$/, "node"],
  [/\/(lib)?python3[^/]*$/, "python"],
];

/** The runtime that a mapped file is the main part of. */
export function runtimeOfFile(path: string): Runtime | undefined {
  return RUNTIME_FILES.find(([pattern]) => pattern.test(path))?.[1];
}

/** One binary of a recording: its image, and the keys by which the recording's mappings refer to it. */
export class Binary {
  /** One file can have several keys: a mapping that perf read from /proc, for example, has no generation. */
  readonly keys: BinaryKey[];
  /** For JIT code, the runtime that wrote it, if that is known. */
  runtime: Runtime | undefined;
  #isRenewed = false;

  constructor(readonly key: BinaryKey, public image: Image, readonly packed?: PackedBinary) {
    this.keys = [key];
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
    return this.image.trust();
  }

  /** Replaces the image, whose cached unwind tables are out of date once a search has found more files. */
  renew(cache: DsoCache): void {
    this.image = cache.renew(this.image);
    this.#isRenewed = true;
  }

  /** For a packed binary that still lacks symbols, the search that was made where it was packed. */
  search(): Pick<DebugSearch, "attempts" | "reason" | "explanation" | "advice"> {
    const own = this.dso.debugSearch();
    return own.reason !== null && this.packed?.search ? this.packed.search : own;
  }
}
