import { moduleName } from "../../dso/search/modules.ts";
import { kindOfName } from "../../dso/search/request.ts";
import {
  type ImageEvent,
  KERNEL_PID,
  type KernelSymbolEvent,
  type MapEvent,
  MODE,
  type RawSample,
  type RecordedEvent,
} from "../../recording/stream/events.ts";
import { isJitDumpPath } from "../../recording/jitdump.ts";
import { mapKernel, mapModule } from "../../space/kernel/kernel.ts";
import { requestOfReported } from "../../space/mapping_kind.ts";
import { SpaceState } from "../../space/state.ts";
import type { Binaries } from "./binaries.ts";
import { type Binary, runtimeOfFile } from "./binary.ts";
import { placeImages } from "./image_placement.ts";
import type { JitSources } from "./jit_code.ts";
import { Process, Tasks } from "./tasks.ts";

/** More libraries than a program has, so that a damaged log cannot make the list long. */
const UNPLACED_KEPT = 1000;

/** The recorded system at one moment: its kernel, processes and threads, as the events so far leave them. */
export class SystemState {
  readonly tasks: Tasks;
  readonly kernel: Process;
  readonly lost = { records: 0, samples: 0 };
  /** Some JIT address may have had several functions, so that a sample's own time matters. */
  hasJitDump = false;
  hasKernelImage = false;
  /** perf's mapping of the kernel itself, and an address in it. */
  kernelImage?: { readonly binary: Binary; readonly address: bigint };

  constructor(readonly binaries: Binaries, readonly jitSources: JitSources) {
    this.tasks = new Tasks(binaries.cache);
    this.kernel = new Process(KERNEL_PID, "kernel", new SpaceState("kernel", binaries.cache));
    for (const symbol of binaries.facts.bpfPrograms.symbols) this.#kernelSymbol(symbol);
  }

  apply(event: Exclude<RecordedEvent, RawSample>): void {
    switch (event.kind) {
      case "map":
        if (event.mode === MODE.kernel) this.#mapKernelCode(event);
        else if (event.mode < MODE.hypervisor) this.#mapUserCode(event);
        return;
      case "image":
        return this.#placeImage(event);
      case "unmap":
        return this.#changing(event.pid).space.unmap(event.start, event.end);
      case "kernel-symbol":
        return this.#kernelSymbol(event);
      case "fork":
        return this.tasks.fork(event);
      case "name":
        return this.tasks.rename(event);
      case "exit":
        return this.tasks.exit(event.tid);
      case "lost":
        this.lost[event.what] += event.count;
    }
  }

  #changing(pid: number): Process {
    const process = pid === KERNEL_PID ? this.kernel : this.tasks.process(pid);
    process.context = 0;
    return process;
  }

  #mapKernelCode({ path, start, end, fileOffset, buildId }: MapEvent): void {
    const { space } = this.#changing(KERNEL_PID);
    const name = /^\[kernel\.kallsyms(?:\](.*)|.*)$/s.exec(path);
    if (!name) {
      if (kindOfName(path) !== "module") return;
      return mapModule(space, this.binaries.system("module", path, buildId).image, `[${moduleName(path)}]`, {
        start,
        end,
      });
    }
    // Under kptr_restrict, perf records the kernel at address zero.
    if (start === 0n && fileOffset === 0n) return;
    this.hasKernelImage = true;
    const binary = this.binaries.system("kernel", "[kernel.kallsyms]", buildId);
    this.kernelImage = { binary, address: fileOffset || start };
    const reference = fileOffset === 0n ? undefined : { name: name[1] || "_text", address: fileOffset };
    // Old versions of perf start the mapping below the kernel, and let its end wrap around.
    const isBelow = reference !== undefined && start < fileOffset;
    mapKernel(space, binary.image, {
      start: isBelow ? fileOffset : start,
      end: isBelow ? 2n ** 64n - 1n : end,
      reference,
    });
  }

  #mapUserCode(map: MapEvent): void {
    const { pid, path, end } = map;
    const process = this.#changing(pid);
    if (isJitDumpPath(path)) {
      process.jit = this.jitSources.at(path, process);
      process.lostJitDump = process.jit ? undefined : path;
      if (process.jit) process.jit.binary.runtime = process.runtime;
      return this.#followJit(process, process.jit?.history.times ?? []);
    }
    process.runtime ??= runtimeOfFile(path);
    const { binaries } = this;
    const member = binaries.zips.memberOf(map);
    // The recorder hashes only ELF files, so a hash tells a program in a memfd from a JIT's memory.
    const buildId = map.buildId ?? (path.startsWith("/memfd:") && binaries.identity.contentIdOf(map) || null);
    const request = requestOfReported(buildId === map.buildId ? map : { ...map, buildId }, {
      file: () => binaries.mapped(map, member).image,
      jit: () => (process.jit?.binary ?? this.#mapPerfMap(process, map.time)).image,
      vdso: () => {
        const is32Bit = end <= 2n ** 32n && /64|390x/.test(binaries.facts.arch ?? "");
        return binaries.system("vdso", is32Bit ? "[vdso32]" : path, null).image;
      },
    });
    process.space.map({ ...request, imageOffset: member?.offset });
  }

  #mapPerfMap(process: Process, time: number): Binary {
    const { perfMaps } = this.jitSources;
    const binary = perfMaps.of(process, time);
    binary.runtime = process.runtime;
    this.#followJit(process, perfMaps.timesOf(binary));
    return binary;
  }

  #followJit(process: Process, times: readonly number[]): void {
    if (times === process.jitTimes) return;
    process.jitTimes = times;
    process.jitArrivals = 0;
    this.hasJitDump ||= times.length > 0;
  }

  #kernelSymbol(event: KernelSymbolEvent): void {
    const { space } = this.#changing(KERNEL_PID);
    const { start, name: path } = event;
    const end = start + BigInt(event.size);
    if (event.isRemoved) space.unmap(start, end);
    else if (start !== 0n) {
      space.map({ start, end, path, image: this.binaries.kernelSymbol(event).image, bias: 0n });
    }
  }

  #placeImage(event: ImageEvent): void {
    const process = this.#changing(event.pid);
    const isKernel = event.pid === KERNEL_PID;
    this.hasKernelImage ||= isKernel;
    const binaryAt = (path: string) => this.binaries.image(path, isKernel);
    const elfAt = (path: string) => binaryAt(path).dso.elf ?? undefined;
    const elf = elfAt(event.path);
    if (elf) {
      for (const placed of placeImages(event, elf, elfAt)) {
        process.space.map({ ...placed, permissions: "r-x", image: binaryAt(placed.path).image });
      }
      return;
    }
    // With no file there are no names, but `why` can still say which file to fetch.
    const { placement, path } = event;
    const start = "start" in placement
      ? placement.start
      : "programBase" in placement
      ? placement.programBase
      : 0n;
    process.unplaced = [{ start, binary: binaryAt(path) }, ...process.unplaced.slice(0, UNPLACED_KEPT)];
  }
}
