import { type DebugSearch, Dso } from "../dso/dso.ts";
import type { Trust } from "../dso/location.ts";
import { type DsoKind, type DsoRequest, kindOfName, type SearchOptions } from "../dso/request.ts";
import { unlessUnreachable } from "../dso/search_scope.ts";
import { identityOfFile } from "../host/file_identity.ts";
import type { Host } from "../host/host.ts";
import type { KernelSymbolEvent, MapEvent, RecordingFacts } from "../recording/events.ts";
import { DsoCache, type Image } from "../space/dso_cache.ts";
import type { Identity, IdentityCheck } from "./identity.ts";
import { PACKED_KALLSYMS, type PackedBinary } from "./pack_manifest.ts";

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

  /** `isConfirmed` says whether the identity that the DSO was asked for is known to be the right one. */
  constructor(
    readonly key: BinaryKey,
    readonly image: Image,
    readonly isConfirmed: (dso: Dso) => boolean,
    readonly packed?: PackedBinary,
  ) {
    this.keys = [key];
  }

  get dso(): Dso {
    return this.image.dso;
  }

  get isOpen(): boolean {
    return this.image.isOpen;
  }

  get isKernelCode(): boolean {
    return !["user", "vdso", "jit"].includes(this.key.kind) || this.key.mappedAs === "kernel";
  }

  get trust(): Trust {
    return this.#trust ??= this.#judge();
  }

  forgetTrust(): void {
    this.#trust = undefined;
  }

  /** For a packed binary that still lacks symbols, the search that was made where it was packed. */
  search(): Pick<DebugSearch, "attempts" | "reason" | "explanation" | "advice"> {
    const own = this.dso.debugSearch();
    return own.reason !== null && this.packed?.search ? this.packed.search : own;
  }

  #judge(): Trust {
    const { dso, packed } = this;
    if (packed && (packed.files.length === 0) === (dso.type === "not-found")) return packed.trust;
    if (dso.trust === "mismatch") return "mismatch";
    const { runtime, symbols = runtime } = dso.files.search;
    // With no build id to ask for, the inode vouches for the file, and so for debug files that match it.
    const followsFile = dso.request.buildId === undefined && dso.request.kind === "user" && runtime &&
      (symbols === runtime || runtime.elf?.buildId);
    return (dso.trust === "verified" || followsFile) && this.isConfirmed(dso) ? "verified" : "unverified";
  }
}

interface Identified {
  readonly request: Identity;
  /** A second chance to be verified, once the search has chosen a file. */
  isLinked?(dso: Dso): boolean;
}

/** The binaries of one recording, each made once however many processes map it. */
export class Binaries {
  readonly cache: DsoCache;
  readonly #byKey = new Map<string, Binary>();
  readonly #byImage = new Map<Image, Binary>();
  readonly #byIdentity = new Map<string, Binary>();
  readonly #byPacked = new Map<PackedBinary, Binary>();

  constructor(
    readonly facts: RecordingFacts,
    readonly options: SearchOptions,
    readonly host: Host,
    readonly identity: IdentityCheck,
    readonly packed?: ReadonlyMap<string, PackedBinary>,
  ) {
    this.cache = new DsoCache(options, host);
  }

  behind(image: Image | undefined): Binary | undefined {
    return image && this.#byImage.get(image);
  }

  all(): Iterable<Binary> {
    return this.#byImage.values();
  }

  /** A program or library that perf saw mapped. */
  mapped(map: MapEvent): Binary {
    const { path, node } = map;
    const mappedAs = map.buildId ??
      (node ? [node.major, node.minor, node.inode, node.generation].join(":") : "");
    return this.#binary({ kind: "user", path, mappedAs }, () => {
      // perf's cache holds hard links, so the file may be there with its inode after it has left its path.
      const isLinked = ({ files }: Dso) => {
        const file = files.search.runtime?.candidate && identityOfFile(files.search.runtime.path);
        return file !== undefined && this.identity.isUnchanged(map, file);
      };
      return { request: this.identity.of(map), isLinked };
    });
  }

  /** A kernel, module or vdso. None can be replaced while it runs, so the id read at the end holds. */
  system(kind: DsoKind, path: string, mappedId: string | null): Binary {
    return this.#binary({ kind, path, mappedAs: mappedId ?? "" }, () => {
      const buildId = mappedId ?? this.#listedId(kind, path);
      return { request: { buildId, isVerified: buildId !== undefined || this.identity.isHere } };
    });
  }

  /** A file of which nothing is known but its path. */
  named(kind: DsoKind, path: string, isKernel = false): Binary {
    return this.#binary(
      { kind, path, mappedAs: isKernel ? "kernel" : "" },
      () => ({ request: { isVerified: false } }),
    );
  }

  /** A file of a hwpmc log. Old logs name the kernel and its modules without their folder. */
  image(path: string, isKernel: boolean): Binary {
    if (!isKernel) return this.named("user", path);
    const folders = path.startsWith("/") ? [""] : ["/boot/kernel/", "/boot/modules/"];
    const folder = folders.find((each) => unlessUnreachable(() => this.host.realPath(each + path))) ??
      folders[0];
    return this.named("user", folder + path, true);
  }

  /** Code that is in no file, whose symbols are at hand. */
  described(
    kind: DsoKind,
    path: string,
    symbols: NonNullable<DsoRequest["symbols"]>,
    isVerified: boolean,
  ): Binary {
    const key = { kind, path, mappedAs: `${symbols[0]?.address}+${symbols[0]?.size}` };
    return this.#byKey.get(keyText(key)) ??
      this.#add(new Binary(key, this.cache.image({ kind, path, symbols }), () => isVerified));
  }

  kernelSymbol({ name, start, size, isBpf }: KernelSymbolEvent): Binary {
    const kind = !isBpf ? "ool" : kindOfName(name) === "bpf-image" ? "bpf-image" : "bpf-program";
    return this.described(kind, name, [{ name, address: start, size }], true);
  }

  #listedId(kind: DsoKind, path: string): string | undefined {
    const { buildIds } = this.facts;
    const own = buildIds.get(path)?.[0].id;
    if (own || kind !== "kernel") return own;
    // Where perf found a vmlinux, it lists the kernel under that file's path.
    return [...buildIds].find(([name, [{ mode }]]) => mode === 1 && kindOfName(name) !== "module")?.[1][0].id;
  }

  #binary(key: BinaryKey, identify: () => Identified): Binary {
    const known = this.#byKey.get(keyText(key));
    if (known) return known;
    const packed = this.packed?.get(keyText(key));
    const binary = packed ? this.#unpacked(key, packed) : this.#identified(key, identify());
    if (binary.key !== key) binary.keys.push(key);
    this.#byKey.set(keyText(key), binary);
    return binary;
  }

  #unpacked(key: BinaryKey, packed: PackedBinary): Binary {
    return this.#byPacked.getOrInsertComputed(packed, () => {
      const { buildId, staleBecause, files } = packed;
      const vmlinux = files.filter((path) => path !== PACKED_KALLSYMS);
      const patterns = { debug: files, vmlinux, vdso: files, module: files };
      const request = { kind: key.kind, path: key.path, buildId, staleBecause };
      const image = this.cache.adopt(
        key.path,
        () => new Dso(request, { ...this.options, patterns }, this.host),
      );
      return this.#add(new Binary(key, image, () => false, packed));
    });
  }

  #identified(key: BinaryKey, { request, isLinked }: Identified): Binary {
    // A pack holds only what its samples need: a file at this path would be another binary's.
    const staleBecause = request.staleBecause ?? (this.packed && "the pack does not hold this binary");
    const whole = { kind: key.kind, path: key.path, buildId: request.buildId, staleBecause };
    return this.#byIdentity.getOrInsertComputed(JSON.stringify([whole, request.isVerified]), () => {
      const image = this.cache.adopt(key.path, () => new Dso(whole, this.options, this.host));
      return this.#add(new Binary(key, image, (dso) => request.isVerified || Boolean(isLinked?.(dso))));
    });
  }

  #add(binary: Binary): Binary {
    this.#byKey.set(keyText(binary.key), binary);
    this.#byImage.set(binary.image, binary);
    return binary;
  }
}
