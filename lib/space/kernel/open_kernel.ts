import { type AddressLike, type AddressRange, compareBigints, toAddress } from "../../bytes/address.ts";
import { addWarning, ObjscopeError } from "../../bytes/error.ts";
import { kernelAddressAdvice } from "../../dso/diagnosis.ts";
import { isRoot } from "../../host/local_system.ts";
import { Dso, internalsOf } from "../../dso/dso.ts";
import { buildIdInNotes } from "../../dso/search/kernel.ts";
import { moduleName } from "../../dso/search/modules.ts";
import type { SearchOptions } from "../../dso/search/request.ts";
import { isSameBuildId } from "../../dso/search/search.ts";
import { pathInRoot } from "../../dso/search/scope.ts";
import type { Evidence } from "../../dso/trust.ts";
import { directoryName, type Host, openHost, textOf } from "../../host/host.ts";
import { CoreMemory } from "../core/memory.ts";
import { DsoCache, type Image } from "../dso_cache.ts";
import { SpaceState } from "../state.ts";
import { mapModule, type ModulePlace } from "./kernel.ts";
import { kernelRelease, slideBetween } from "./identity.ts";
import { imageRange, moduleSections, parseModules, symbolRuns } from "./tables.ts";
import { Space } from "../space.ts";

/** Options of `openKernel`. */
export interface KernelOptions extends SearchOptions {
  /** What KASLR added to the kernel's addresses, as an oops says in `Kernel Offset`. */
  readonly slide?: AddressLike;
  /** Where each module's code starts, by the module's name or the path of its file. */
  readonly modules?: Readonly<Record<string, AddressLike>>;
  /** It is a virtual machine's kernel, whose files, /proc included, are under `root`. */
  readonly guest?: boolean;
}

/** Where the run-time addresses of one boot come from. */
interface Boot {
  readonly host: Host;
  /** Its /proc and /sys are this kernel's. */
  readonly isRunning: boolean;
  readonly kallsyms: ModulePlace["kallsyms"];
}

const LIVE_KALLSYMS = "/proc/kallsyms";

/**
 * Opens the address space of the running kernel, with its KASLR slide, modules and BPF programs. Pass
 * `vmlinux`, `kallsyms` or `root` to open another kernel.
 *
 * @example
 * openKernel().findSymbol("schedule")
 */
export function openKernel(options: KernelOptions = {}): Space {
  const host = openHost(options.root);
  const [vmlinux, kallsyms] = [options.vmlinux, options.kallsyms].map((path) =>
    path && pathInRoot(path, options.root)
  );
  for (const path of [vmlinux, kallsyms]) if (path) host.open(path);
  const { guest } = options;
  const path = guest ? "[guest.kernel.kallsyms]" : "[kernel.kallsyms]";
  const open = (extra: SearchOptions) =>
    new Dso(
      { kind: "kernel", path, guest },
      { ...options, ...extra },
      host,
    );
  const main = open({});
  const release = options.release ?? kernelRelease(main) ??
    (host.isLocal ? undefined : internalsOf(main).release);
  const cache = new DsoCache({ ...options, release }, host);
  const space = new SpaceState(guest ? "guest kernel" : "kernel", cache);

  const isText = internalsOf(main).symbolList !== undefined;
  const isRunning = kallsyms
    ? kallsyms === LIVE_KALLSYMS
    : isRunningKernel(main, host, vmlinux !== undefined);
  const table = isText
    ? main
    : kallsyms || isRunning
    ? open({ vmlinux: undefined, kallsyms: kallsyms || LIVE_KALLSYMS })
    : undefined;
  const image = cache.adopt(path, () => main);
  const tableImage = table && internalsOf(table).namesPath !== undefined
    ? (isText ? image : cache.adopt(path, () => table))
    : undefined;
  // The /proc under another root may be a copy, so there the build id has to agree too.
  const evidence = { isRunningKernel: isRunning && (host.isLocal || main.trust === "verified") };
  const boot: Boot = { host, isRunning, kallsyms: tableImage && { image: tableImage, evidence } };
  const refusal = [main, table].map((dso) => dso?.debugSearch()).find((search) =>
    search?.reason === "restricted-kallsyms" || (search?.reason && !internalsOf(main).namesPath)
  );
  if (refusal && (options.slide === undefined || !internalsOf(main).namesPath)) {
    const remedy = internalsOf(main).namesPath
      ? `${kernelAddressAdvice(isRoot())}, or give the KASLR slide with --slide.`
      : refusal.advice;
    space.unmapped = { reason: refusal.reason!, explanation: refusal.explanation! };
    addWarning(space.warnings, `${refusal.explanation}. ${remedy}`);
  } else mapImage(space, image, boot, options.slide === undefined ? undefined : toAddress(options.slide));

  const list = kallsyms ? `${directoryName(kallsyms)}/modules` : isRunning ? "/proc/modules" : undefined;
  mapModules(space, cache, boot, parseModules((list && textOf(host, list)) ?? ""), options);
  const kcore = table && internalsOf(table).kernelMemory;
  if (kcore) space.memory = new CoreMemory(kcore);
  space.isRunning = isRunning;
  space.whyNoMemory =
    "unreadable: the kernel's memory is read from /proc/kcore, which takes root and CONFIG_PROC_KCORE";
  return new Space(space);
}

function isRunningKernel(main: Dso, host: Host, isGiven: boolean): boolean {
  if (host.isLocal && !isGiven) return internalsOf(main).isThisKernel;
  const running = buildIdInNotes(host, "/sys/kernel/notes");
  // A copy of a machine's tree may have /proc and no /sys.
  return running && main.buildId ? isSameBuildId(running, main.buildId) : !host.isLocal;
}

/** Maps vmlinux at its slide, or kallsyms as it is. */
function mapImage(space: SpaceState, image: Image, { kallsyms }: Boot, givenSlide: bigint | undefined): void {
  const map = (source: Image, bias: bigint, evidence: Evidence) => {
    const range = imageRange(source.dso);
    if (!range) return;
    const [start, end] = [range.start, range.end].map((address) => BigInt.asUintN(64, address + bias));
    space.map({
      start,
      end,
      path: image.path,
      image: source,
      place: () => [{ start, end, image: source, bias, evidence }],
    });
  };
  const file = internalsOf(image.dso).namesPath!;
  if (givenSlide !== undefined) return map(image, givenSlide, { slide: "assumed" });
  if (kallsyms?.image === image) return map(image, 0n, kallsyms.evidence);
  if (!kallsyms) {
    const cause = `${file} is not known to be running, so it is taken not to have moved`;
    addWarning(
      space.warnings,
      `${cause}; give its kallsyms with --kallsyms, or its KASLR slide with --slide`,
    );
    return map(image, 0n, { slide: "assumed" });
  }
  const slide = slideBetween(image.dso, kallsyms.image.dso);
  if (slide !== undefined) return map(image, slide, { ...kallsyms.evidence, slide: "kallsyms" });
  addWarning(
    space.warnings,
    `${file} is not the kernel of ${internalsOf(kallsyms.image.dso).namesPath!}, and is not used`,
  );
  map(kallsyms.image, 0n, kallsyms.evidence);
}

function mapModules(
  space: SpaceState,
  cache: DsoCache,
  { host, isRunning, kallsyms }: Boot,
  listed: Map<string, AddressRange>,
  { modules = {}, guest, root }: KernelOptions,
): void {
  const imageOf = (name: string, path = `[${name}]`) => {
    const notes = `/sys/module/${name}/notes/.note.gnu.build-id`;
    return cache.image({
      kind: "module",
      path,
      guest,
      buildId: isRunning ? buildIdInNotes(host, notes) : undefined,
    });
  };
  const map = (name: string, range: AddressRange, base: bigint) => {
    const sections = isRunning ? () => moduleSections(host, name) : undefined;
    mapModule(space, imageOf(name), `[${name}]`, { ...range, base, sections, kallsyms });
  };
  const runs = kallsyms ? symbolRuns(kallsyms.image.dso) : [];
  const owners = Map.groupBy(runs, ({ owner }) => owner);
  // Since Linux 6.4 a module's size includes data that lies elsewhere, so a later module must trim an earlier.
  for (const [name, range] of [...listed].sort(([, a], [, b]) => compareBigints(a.start, b.start))) {
    if (!owners.has(name)) map(name, range, range.start);
  }
  for (const { start, end, owner, program } of runs) {
    if (owner && !program && !owner.startsWith("__builtin__")) {
      map(owner, { start, end }, listed.get(owner)?.start ?? owners.get(owner)![0].start & ~0xfffn);
      continue;
    }
    const name = program ?? `[${owner ?? "kernel.kallsyms"}]`;
    const place = () => [{ start, end, bias: 0n, name, ...kallsyms! }];
    space.map({ start, end, path: name, image: kallsyms!.image, place });
  }
  const given = Object.entries(modules).map(([file, address]) => ({ file, start: toAddress(address) }));
  for (const { file, start } of given.sort((a, b) => compareBigints(a.start, b.start))) {
    const name = moduleName(file);
    const image = imageOf(name, /\/|\.ko/.test(file) ? pathInRoot(file, root) : undefined);
    const { spans, diagnosis } = internalsOf(image.dso);
    if (spans.length === 0) {
      throw new ObjscopeError("not-found", `${diagnosis?.explanation}. ${diagnosis?.advice}`);
    }
    const size = spans.reduce((sum, { memorySize }) => sum + BigInt(memorySize), 0n);
    mapModule(space, image, `[${name}]`, { start, end: start + size, kallsyms });
  }
}
