import { callFramesOf } from "../dso/tables/call_frames.ts";
import { Dso, internalsOf } from "../dso/dso.ts";
import { debugShift } from "../dso/tables/elf_symbols.ts";
import type { Trust } from "../dso/location.ts";
import type { DsoRequest, SearchOptions } from "../dso/search/request.ts";
import { type Evidence, judgeTrust } from "../dso/trust.ts";
import type { CallFrames } from "../dwarf/cfi/call_frames.ts";
import type { UnwindRow } from "../dwarf/cfi/rows.ts";
import type { Elf } from "../elf/elf.ts";
import type { Host } from "../host/host.ts";

/** A long profile of a large program meets fewer addresses than this in one binary. */
const CACHED_ROWS = 200_000;

/** Go's signal handler pushes the interrupted instruction's address, and resumes in one of these. */
const GO_INJECTED = /^runtime\.(sigpanic0?|asyncPreempt)(\.abi0)?$/;

/** Each file's unwind tables, read once even if it is an image of many merged recordings. */
const TABLES = new WeakMap<Elf, Map<string, CallFrames | undefined>>();

/** Gathers the facts that a source, such as a recording, can add once the search has chosen the files. */
export type Observer = (dso: Dso) => Evidence;

/** A binary that spaces map. Nothing is opened until `dso` is asked for. */
export class Image {
  readonly #open: () => Dso;
  readonly #rows = new Map<number, UnwindRow | null>();
  #dso?: Dso;
  #judged?: { readonly search: Evidence; readonly placement?: Evidence; readonly trust: Trust };

  constructor(readonly path: string, open: () => Dso, readonly observe?: Observer) {
    this.#open = open;
  }

  get dso(): Dso {
    return this.#dso ??= this.#open();
  }

  get isOpen(): boolean {
    return this.#dso !== undefined;
  }

  /** The verdict on the search's evidence, the source's, and that of the region where the image is placed. */
  trust(placement?: Evidence): Trust {
    const search = internalsOf(this.dso).evidence;
    // A download starts a new search, which has new evidence.
    if (this.#judged?.search !== search || this.#judged.placement !== placement) {
      const { trust } = judgeTrust({ ...search, ...this.observe?.(this.dso), ...placement });
      this.#judged = { search, placement, trust };
    }
    return this.#judged.trust;
  }

  /** How to unwind from a link address. */
  rowAt(address: number): UnwindRow | undefined {
    let row = this.#rows.get(address);
    if (row === undefined) {
      if (this.#rows.size >= CACHED_ROWS) this.#rows.clear();
      this.#rows.set(address, row = this.#findRow(BigInt(address)) ?? null);
    }
    return row ?? undefined;
  }

  #findRow(address: bigint): UnwindRow | undefined {
    const row = this.#callFrameRow(address) ?? internalsOf(this.dso).goRowAt(address);
    return row && this.#isInjected(address) ? { ...row, isInjected: true } : row;
  }

  #callFrameRow(address: bigint): UnwindRow | undefined {
    const { elf, debugElf } = this.dso;
    const places = [[elf, ".eh_frame"], [elf, ".debug_frame"], [debugElf, ".debug_frame"]] as const;
    for (const [index, [file, name]] of places.entries()) {
      if (!file || (index === 2 && file === elf)) continue;
      const table = TABLES.getOrInsertComputed(file, () => new Map())
        .getOrInsertComputed(name, () => callFramesOf(file, name, internalsOf(this.dso).warnings));
      const row = table?.rowAt(address - debugShift(elf ?? undefined, file));
      if (row) return row;
    }
  }

  #isInjected(address: bigint): boolean {
    const internals = internalsOf(this.dso);
    return internals.isGo && GO_INJECTED.test(internals.symbols.symbolAt(address)?.rawName ?? "");
  }
}

/** The binaries of one system, shared by all its spaces so that each is searched for and read once. */
export class DsoCache {
  readonly #byRequest = new Map<string, Image>();
  readonly #all: Image[] = [];

  constructor(readonly options: SearchOptions, readonly host: Host) {}

  /** The same image for equal requests, unless they bring their own bytes or symbols. */
  image(request: DsoRequest): Image {
    const { kind, path, buildId, guest, staleBecause, source, symbols } = request;
    const create = () => this.adopt(path, () => new Dso(request, this.options, this.host));
    if (source || symbols) return create();
    const key = [kind, buildId, guest, staleBecause, path].join("\0");
    if (!this.#byRequest.has(key)) this.#byRequest.set(key, create());
    return this.#byRequest.get(key)!;
  }

  /** An image that the caller opens in its own way. */
  adopt(path: string, open: () => Dso, observe?: Observer): Image {
    const image = new Image(path, open, observe);
    this.#all.push(image);
    return image;
  }

  /** A new image of the same DSO, with nothing cached. */
  renew({ path, dso, observe }: Image): Image {
    return this.adopt(path, () => dso, observe);
  }

  opened(): Dso[] {
    return this.#all.filter(({ isOpen }) => isOpen).map(({ dso }) => dso);
  }
}
