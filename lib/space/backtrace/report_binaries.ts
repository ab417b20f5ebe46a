import { unlessUnreachable } from "../../bytes/error.ts";
import { Dso, internalsOf } from "../../dso/dso.ts";
import { spanWithAddress } from "../../dso/tables/file_layout.ts";
import { moduleName } from "../../dso/search/modules.ts";
import { loadedLibraries } from "../../dso/search/needed.ts";
import type { DsoRequest, SearchOptions } from "../../dso/search/request.ts";
import { isSameBuildId } from "../../dso/search/search.ts";
import { pathInRoot } from "../../dso/search/scope.ts";
import { refusalOf } from "../../dso/trust.ts";
import { baseName, directoryName, type Host, hostAt } from "../../host/host.ts";
import type { FrameText, KernelIdentity } from "./frame_text.ts";
import { LIBRARY_NAME } from "../image_names.ts";
import { kernelRelease } from "../kernel/identity.ts";
import { type Space, stateOf } from "../space.ts";
import { ZipMembers } from "../zip_members.ts";

/** A log can mention any number of paths. */
const CACHED_BINARIES = 2000;

const isModule = (dso: Dso) => (dso.elf ?? dso.debugElf)?.header.type === "REL";
const isUserCode = (dso: Dso | undefined): dso is Dso =>
  dso !== undefined && internalsOf(dso).request.kind === "user";
const isFound = (dso: Dso) => internalsOf(dso).namesPath !== undefined;
const shortName = (path: string) => baseName(path).replace(/\.(debug|dbg|unstripped)$/, "");

/** Finds the binary that a frame of a report is in. */
export class ReportBinaries {
  /** What the report has said of its kernel so far. */
  kernelIdentity: KernelIdentity | undefined;
  readonly #host: Host;
  readonly #given: Dso | undefined;
  readonly #space: Space | undefined;
  readonly #opened = new Map<string, Dso>();
  readonly #releases = new WeakMap<Dso, string | undefined>();
  #needed?: ReadonlyMap<string, string>;
  #go?: [Dso | undefined];

  constructor(target: Dso | Space | undefined, readonly options: SearchOptions) {
    this.#host = hostAt(options.root);
    if (target instanceof Dso) this.#given = target;
    else this.#space = target;
  }

  get hasTarget(): boolean {
    return (this.#given ?? this.#space) !== undefined;
  }

  /** The binary that a frame is in. Undefined if the text only looks like a frame. */
  of(frame: FrameText): Dso | undefined {
    if (frame.format === "go") return this.#goProgram();
    if (frame.format !== "kernel") {
      return frame.paths.length > 0 ? this.#userBinary(frame) : this.#fixedProgramWith(frame.offset);
    }
    return frame.module ? this.#module(frame.module, frame.buildId) : this.#kernel();
  }

  /** The target's binary that has this symbol, for a bare `name+0x10`. */
  withSymbol(name: string): Dso | undefined {
    const { vmlinux, kallsyms } = this.options;
    const binaries = this.#space?.dsos() ??
      (this.#given ? [this.#given] : vmlinux ?? kallsyms ? [this.#kernel()] : []);
    return /^[\w.$]+$/.test(name) ? binaries.find((dso) => dso.findSymbol(name, { exact: true })) : undefined;
  }

  releaseOf(kernel: Dso): string | undefined {
    if (!this.#releases.has(kernel)) this.#releases.set(kernel, kernelRelease(kernel));
    return this.#releases.get(kernel);
  }

  #kernel(): Dso {
    if (this.#given && !isModule(this.#given)) return this.#given;
    const { vmlinux, kallsyms, release = this.kernelIdentity?.release } = this.options;
    const request = { kind: "kernel", path: "[kernel.kallsyms]" } as const;
    if (vmlinux ?? kallsyms) return this.#open(request);
    return this.#open({ ...request, buildId: this.kernelIdentity?.buildId }, release);
  }

  #module(name: string, buildId: string | undefined): Dso {
    const given = this.#given;
    if (given && isModule(given) && moduleName(given.path) === moduleName(name)) return given;
    const vmlinux = given && !isModule(given) ? given.path : this.options.vmlinux;
    const release = this.options.release ?? (vmlinux && this.releaseOf(this.#kernel())) ??
      this.kernelIdentity?.release;
    const request = { kind: "module", path: `[${name}]`, buildId } as const;
    const installed = this.#open(request, release);
    if (installed.debugSearch().dwarfFile) return installed;
    // In a build tree the modules lie below vmlinux; in an unpacked package, beside its /boot.
    const home = directoryName(vmlinux ?? given?.path ?? "/");
    const packaged = release && baseName(home) === "boot" ? [`${home}/../lib/modules/${release}`] : [];
    const folders = [...this.options.debugDirs ?? [], home, ...packaged]
      .map((folder) => pathInRoot(folder, this.options.root)).filter((folder) => !/^\/$|[{}]/.test(folder));
    const built = folders.length > 0 ? this.#open(request, release, folders) : installed;
    return built.debugSearch().dwarfFile || (isFound(built) && !isFound(installed)) ? built : installed;
  }

  /** A Go traceback names no file. */
  #goProgram(): Dso | undefined {
    return (this.#go ??= [this.#given ?? this.#space?.dsos().find((dso) => internalsOf(dso).isGo)])[0];
  }

  /** The path of a library that the given program needs, by its base name. */
  #neededPath(name: string): string | undefined {
    const elf = isUserCode(this.#given) && !name.includes("/") ? this.#given.elf : null;
    return elf ? (this.#needed ??= loadedLibraries(elf, this.#given!.path, this.#host)).get(name) : undefined;
  }

  /** A bare run-time address can be looked up only in a non-PIE program, where it is the link address. */
  #fixedProgramWith(address: bigint): Dso | undefined {
    const dso = this.#given ?? (this.#space && stateOf(this.#space).locate(address).image?.dso);
    const isFixed = isUserCode(dso) && (dso.elf ?? dso.debugElf)?.header.type === "EXEC";
    return isFixed && spanWithAddress(internalsOf(dso).spans, address) ? dso : undefined;
  }

  #userBinary({ paths, buildId, format, wasDeleted, zip }: FrameText): Dso | undefined {
    const given = this.#given;
    const isGivenBuild = (id: string | null | undefined) =>
      id && given?.buildId && isSameBuildId(id, given.buildId);
    if (isGivenBuild(buildId)) return given;
    const isNamesake = given && paths.some((path) => shortName(path) === shortName(given.path));
    if (isNamesake) return given;
    const mapped = paths.flatMap((path) => [path, baseName(path)]).flatMap((name) =>
      this.#space?.dsos(name) ?? []
    );
    if (mapped.length > 0) return mapped[0];
    // Any word may stand before "+0x10", so one that is no path must at least be a file.
    const likely = paths.filter((path) =>
      format !== "offset" || path.includes("/") || LIBRARY_NAME.test(path) ||
      unlessUnreachable(() => this.#host.open(path))
    );
    const staleBecause = refusalOf({ wasDeleted });
    const member = zip && ZipMembers.of(zip.path, () => this.#host.open(zip.path))?.at(zip.offset);
    const tried = [
      ...member ? [member.path] : [],
      ...likely.flatMap((name) => this.#neededPath(name) ?? []),
      ...likely,
    ]
      .map((path) => this.#open({ kind: "user", path, buildId, staleBecause }));
    const found = tried.find(isFound) ?? tried.find(({ trust }) => trust === "mismatch");
    if (found) return isGivenBuild(found.buildId) ? given : found;
    // A backtrace has one program, so a given one stands for whichever is missing.
    const isProgram = format !== "offset" && !LIBRARY_NAME.test(paths[0]) && !paths[0].startsWith("[");
    const standsIn = isProgram && isUserCode(given) && !isModule(given) && !given.elf?.soname;
    return standsIn ? given : tried.find(({ path }) => path.startsWith("/")) ?? tried[0];
  }

  #open(request: DsoRequest, release = this.options.release, moduleFolders: string[] = []): Dso {
    const key = [
      request.kind,
      request.buildId,
      request.staleBecause,
      release,
      moduleFolders.length,
      request.path,
    ].join("\0");
    let dso = this.#opened.get(key);
    if (!dso) {
      if (this.#opened.size >= CACHED_BINARIES) this.#opened.clear();
      const patterns = {
        ...this.options.patterns,
        module: [...this.options.patterns?.module ?? [], ...moduleFolders],
      };
      this.#opened.set(key, dso = new Dso(request, { ...this.options, release, patterns }, this.#host));
    }
    return dso;
  }
}
