import { internalsOf } from "../../dso/dso.ts";
import { moduleName } from "../../dso/search/modules.ts";
import { MODE } from "../../recording/stream/events.ts";
import type { Binary } from "./binary.ts";
import { MISSES } from "../model/misses.ts";
import type { Sites } from "../model/sites.ts";
import type { SystemState } from "./system_state.ts";
import type { Process } from "./tasks.ts";

/** How far a hwpmc image is taken to reach when its file is not there to say. */
const UNPLACED_BYTES = 1n << 28n;

/** Finds what a run-time address belongs to, in the system as it is at the moment. */
export class SiteFinder {
  constructor(readonly state: SystemState, readonly sites: Sites) {}

  siteOf(sampled: Process, mode: number, address: bigint, time: number): number {
    const { sites, state } = this;
    if (mode >= MODE.hypervisor) {
      return sites.missing(
        mode === MODE.hypervisor ? "[hypervisor]" : "[guest]",
        MISSES.otherMachine,
        "kernel",
      );
    }
    const process = mode === MODE.kernel ? state.kernel : sampled;
    const { mapping, image, linkAddress } = process.space.locate(address);
    const binary = state.binaries.behind(image ?? mapping?.image);
    const special = !mapping || binary?.key.kind === "jit"
      ? this.#inJitCode(process, address, time, mapping && binary)
      : binary?.key.kind === "module" && (linkAddress === undefined || !internalsOf(binary.dso).namesPath)
      ? this.#inKallsyms(binary, address)
      : undefined;
    if (special !== undefined) return special;
    if (binary) {
      return linkAddress === undefined ? sites.outside(binary) : sites.inBinary(binary, linkAddress);
    }
    if (mapping?.mayExecute) return sites.missing(mapping.path, MISSES.noFile, "user");
    return this.#unmapped(process, address);
  }

  /**
   * Tries the jitdump, the process's own perf map, and that of the mapping, which after a fork is the parent's.
   * Undefined leaves the address to the mapping's image.
   */
  #inJitCode(
    process: Process,
    address: bigint,
    time: number,
    mapped: Binary | undefined,
  ): number | undefined {
    const { sites } = this;
    const { jit, lostJitDump } = process;
    const found = process.jitCodeAt(address, time);
    if (found?.code === "ambiguous") return sites.missing(found.source.binary, MISSES.ambiguousJit, "jit");
    if (found) return sites.inJitCode(found.source, found.code, address);
    if (!mapped) return undefined;
    const site = this.#inPerfMap(this.state.jitSources.perfMaps.of(process, time), address, time);
    if (site !== undefined) return site;
    if (lostJitDump) return sites.missing(lostJitDump, MISSES.noJitDump, "jit");
    return jit
      ? sites.missing(jit.binary, MISSES.notInJitDump, "jit")
      : this.#inPerfMap(mapped, address, time);
  }

  #inPerfMap(map: Binary, address: bigint, time: number): number | undefined {
    if (!internalsOf(map.dso).symbols.symbolAt(address)) return undefined;
    const reused = this.state.jitSources.perfMaps.reusedCode(map);
    // A runtime may list a function only after it has run, as Java does at exit.
    const code = reused.history.find(address, time) ?? reused.history.findAtAnyTime(address);
    if (code === "ambiguous") return this.sites.missing(map, MISSES.ambiguousPerfMap, "jit");
    return code ? this.sites.inJitCode(reused, code, address) : this.sites.inBinary(map, address);
  }

  /** kallsyms can name a module's code only if it is of the recorded boot, which a slide of zero indicates. */
  #inKallsyms(module: Binary, address: bigint): number | undefined {
    const { kernelImage: kernel, kernel: { space } } = this.state;
    if (!kernel || space.locate(kernel.address).linkAddress !== kernel.address) return undefined;
    const owner = internalsOf(kernel.binary.dso).symbols.symbolAt(address)?.module;
    return owner === moduleName(module.key.path) ? this.sites.inBinary(kernel.binary, address) : undefined;
  }

  #unmapped(process: Process, address: bigint): number {
    const { sites, state } = this;
    const near = process.unplaced.filter(({ start }) => start <= address && address - start < UNPLACED_BYTES);
    if (near.length > 0) return sites.outside(near.reduce((a, b) => b.start > a.start ? b : a).binary);
    if (process !== state.kernel) return sites.missing("[unknown]", MISSES.unmapped, "user");
    if (state.hasKernelImage) return sites.missing("[unknown]", MISSES.unmappedKernel, "kernel");
    return sites.missing("[kernel.kallsyms]", MISSES.hiddenKernel, "kernel");
  }
}
