import { architectureNamed } from "../../arch/machines.ts";
import { tolerate, unlessUnreachable } from "../../bytes/error.ts";
import { type ByteSource, memorySource } from "../../bytes/source.ts";
import { Dso, internalsOf } from "../../dso/dso.ts";
import { type DsoKind, type DsoRequest, kindOfName, type SearchOptions } from "../../dso/search/request.ts";
import { type Evidence, refusalOf } from "../../dso/trust.ts";
import type { Host } from "../../host/host.ts";
import type {
  KeptJitMap,
  KernelSymbolEvent,
  MapEvent,
  RecordingFacts,
} from "../../recording/stream/events.ts";
import { DsoCache, type Image } from "../../space/dso_cache.ts";
import type { ZipMember } from "../../space/zip_members.ts";
import { Binary, type BinaryKey, keyText } from "./binary.ts";
import { ofHostKernel } from "./containers.ts";
import { MappedZips, placeInKey } from "./mapped_zips.ts";
import type { Identity, IdentityCheck } from "../identity/check.ts";
import { PACKED_KALLSYMS, type PackedBinary } from "../model/pack_manifest.ts";

/** Starts the `mappedAs` of a file that is known by its content. */
const CONTENT_KEY = "content:";

/** A 64-bit CPU also runs the programs of its 32-bit forerunner. */
function familyOf(machine: string): string {
  return machine.replace("X86_64", "386").replace("AARCH64", "ARM").replace(/(64|V9|32PLUS)$/, "");
}

/** The stored verdict holds only while the files in use are the pack's own, with none added from outside. */
function packEvidence(dso: Dso, packed: PackedBinary): Evidence {
  const internals = internalsOf(dso);
  const { runtime, symbols = runtime } = internals.found;
  const isInPack = [runtime, symbols].every((found) => !found || internals.isInOwnTree(found));
  const isAsPacked = isInPack && (packed.files.length === 0) === (dso.type === "not-found");
  return { isConfirmedByRecording: false, packedTrust: isAsPacked ? packed.trust : undefined };
}

interface Identified {
  readonly request: Identity;
  /** Whether the file that the search chose is a hard link to the one that was mapped. */
  isLinked?(dso: Dso): boolean;
}

/** The binaries of one recording, each made once however many processes map it. */
export class Binaries {
  readonly cache: DsoCache;
  readonly zips: MappedZips = new MappedZips(this);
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
    /** The DSOs that this and other recordings have opened from the same host, by what was asked for. */
    readonly sharedDsos = new Map<string, Dso>(),
  ) {
    this.cache = new DsoCache(options, host);
  }

  behind(image: Image | undefined): Binary | undefined {
    return image && this.#byImage.get(image);
  }

  all(): Iterable<Binary> {
    return new Set(this.#byImage.values());
  }

  /** Forgets what was read from the binaries, for when more of their files may have been fetched. */
  renew(): void {
    for (const binary of this.all()) {
      if (!binary.isOpen) continue;
      binary.renew(this.cache);
      this.#byImage.set(binary.image, binary);
    }
  }

  /** A program or library that perf saw mapped. `member` is the library, if the mapped file is a zip file. */
  mapped(map: MapEvent, member?: ZipMember): Binary {
    const { node } = map;
    const path = member?.path ?? map.path;
    const contentId = this.identity.contentIdOf(map);
    const mappedAs = contentId ? CONTENT_KEY + contentId : map.buildId ??
      (node ? [node.major, node.minor, node.inode, node.generation].join(":") : "");
    return this.#binary({ kind: "user", path, mappedAs: mappedAs + placeInKey(member) }, () => {
      // perf's cache holds hard links, so the file may be there with its inode after it has left its path.
      const isLinked = (dso: Dso) => {
        const { runtime } = internalsOf(dso).found;
        return runtime?.candidate !== undefined && this.identity.isUnchanged(map, runtime.path);
      };
      return { request: this.identity.of(map), isLinked };
    });
  }

  /** A kernel, module or vdso. These cannot be replaced while in use, so the build id that perf lists is right. */
  system(kind: DsoKind, path: string, mappedId: string | null): Binary {
    return this.#binary({ kind, path, mappedAs: mappedId ?? "" }, () => {
      const buildId = mappedId ?? this.#listedId(kind, path);
      return { request: { buildId, isConfirmed: buildId !== undefined || this.identity.isHere } };
    });
  }

  /** A file of which nothing is known but its path. */
  named(kind: DsoKind, path: string, isKernel = false): Binary {
    return this.#binary(
      { kind, path, mappedAs: isKernel ? "kernel" : "" },
      () => ({ request: { isConfirmed: false } }),
    );
  }

  /** The perf map in /tmp. One that is refused for the process that started at `startedAt` may be another's. */
  perfMap(path: string, startedAt: number, request: Identity): Binary {
    const refusedKey = { kind: "jit", path, mappedAs: `refused:${startedAt}` } as const;
    const isRefused = this.packed
      ? this.packed.has(keyText(refusedKey))
      : refusalOf(request.objections ?? {});
    return this.#binary(isRefused ? refusedKey : { kind: "jit", path, mappedAs: "" }, () => ({ request }));
  }

  /** The perf map of a process in a container, which is read from that container's own /tmp. */
  containerPerfMap(path: string, source: ByteSource): Binary {
    const key = { kind: "jit", path, mappedAs: "" } as const;
    const open = () => new Dso({ kind: "jit", path, source }, this.options, this.host);
    return this.#byKey.get(keyText(key)) ??
      this.#add(new Binary(key, this.cache.adopt(path, open, () => ({ isOwnJitMap: true }))));
  }

  /** A perf map that is kept in the recording. */
  keptPerfMap(path: string, { since, text }: KeptJitMap): Binary {
    const open = () =>
      new Dso({ kind: "jit", path, source: memorySource(text, path) }, this.options, this.host);
    const key = { kind: "jit", path, mappedAs: `kept:${since}` } as const;
    return this.#byKey.get(keyText(key)) ??
      this.#add(new Binary(key, this.cache.adopt(path, open, () => ({ isOwnJitMap: true }))));
  }

  /** A file of a hwpmc log. Old logs name the kernel and its modules without their folder. */
  image(path: string, isKernel: boolean): Binary {
    if (!isKernel) return this.named("user", path);
    const folders = path.startsWith("/") ? [""] : ["/boot/kernel/", "/boot/modules/"];
    const folder = folders.find((each) => unlessUnreachable(() => this.host.realPath(each + path))) ??
      folders[0];
    return this.named("user", folder + path, true);
  }

  /** Code that is in no file, such as a BPF program, with the symbols that the recording gives for it. */
  described(
    kind: DsoKind,
    path: string,
    symbols: NonNullable<DsoRequest["symbols"]>,
    isConfirmed: boolean,
    details?: () => Pick<DsoRequest, "lines" | "code"> | undefined,
  ): Binary {
    const key = { kind, path, mappedAs: `${symbols[0]?.address}+${symbols[0]?.size}` };
    const open = () => new Dso({ kind, path, symbols, ...details?.() }, this.options, this.host);
    return this.#byKey.get(keyText(key)) ??
      this.#add(
        new Binary(key, this.cache.adopt(path, open, () => ({ isConfirmedByRecording: isConfirmed }))),
      );
  }

  kernelSymbol(symbol: KernelSymbolEvent): Binary {
    const { name, start, size, isBpf } = symbol;
    const { bpfPrograms, warnings } = this.facts;
    const kind = !isBpf ? "ool" : kindOfName(name) === "bpf-image" ? "bpf-image" : "bpf-program";
    const details = () =>
      tolerate(warnings, () => ({ code: bpfPrograms.codeOf(symbol), lines: bpfPrograms.linesOf(symbol) }));
    return this.described(kind, name, [{ name, address: start, size }], true, details);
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
      const contentId = key.mappedAs.startsWith(CONTENT_KEY)
        ? key.mappedAs.slice(CONTENT_KEY.length)
        : undefined;
      const request = { kind: key.kind, path: key.path, buildId, contentId, staleBecause };
      const image = this.cache.adopt(
        key.path,
        () => new Dso(request, { ...this.options, patterns }, this.host),
        (dso) => packEvidence(dso, packed),
      );
      return this.#add(new Binary(key, image, packed));
    });
  }

  #identified(key: BinaryKey, { request, isLinked }: Identified): Binary {
    // A pack holds only what its samples need: a file at this path would be another binary's.
    const staleBecause = refusalOf({ ...request.objections, isMissingFromPack: this.packed !== undefined });
    const { buildId, contentId } = request;
    const whole = { kind: key.kind, path: key.path, buildId, contentId, staleBecause };
    return this.#byIdentity.getOrInsertComputed(JSON.stringify([whole, request.isConfirmed]), () => {
      const observe = (dso: Dso) => ({
        isConfirmedByRecording: request.isConfirmed || Boolean(isLinked?.(dso)),
        isOwnJitMap: key.kind === "jit" && request.isConfirmed,
      });
      return this.#add(new Binary(key, this.cache.adopt(key.path, () => this.#openShared(whole), observe)));
    });
  }

  #openShared(request: DsoRequest): Dso {
    if (this.packed) return this.#open(request);
    const key = JSON.stringify([request, this.options.release, this.options.arch]);
    return this.sharedDsos.getOrInsertComputed(key, () => this.#open(request));
  }

  /** With no build id to go by, a file for another CPU can still be told from the one that ran. */
  #open(request: DsoRequest): Dso {
    const dso = new Dso(request, this.options, this.host);
    if (request.kind !== "user") return ofHostKernel(dso, this.options) ?? dso;
    const { machine } = architectureNamed(this.options.arch ?? "");
    if (request.buildId || machine === "EM_NONE" || !dso.elf) return dso;
    if (familyOf(dso.elf.machine) === familyOf(machine)) return dso;
    const staleBecause = refusalOf({ otherMachine: { ofFile: dso.elf.machine, ofRecording: machine } });
    return new Dso({ ...request, staleBecause }, this.options, this.host);
  }

  #add(binary: Binary): Binary {
    this.#byKey.set(keyText(binary.key), binary);
    this.#byImage.set(binary.image, binary);
    return binary;
  }
}
