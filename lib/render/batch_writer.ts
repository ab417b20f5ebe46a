import { halvesOf } from "../bytes/address.ts";
import type { ByteWriter } from "../bytes/writer.ts";
import type { Location } from "../dso/location.ts";
import type { LocationColumns, Locations } from "../dso/locations.ts";
import { TextCache } from "./text_cache.ts";

/** Writes batches of one binary's locations from their columns. Only a miss is made into a record. */
export abstract class BatchWriter {
  protected columns!: LocationColumns;
  /** By extent. */
  protected readonly symbols: TextCache = new TextCache((extent, output) => this.writeSymbol(extent, output));

  constructor(readonly output: ByteWriter, readonly afterLine: () => void) {}

  write(locations: Locations): void {
    if (this.columns?.near) this.symbols.clear();
    const { addresses, extents } = this.columns = locations.columns;
    const halves = halvesOf(addresses);
    for (let index = 0; index < extents.length; index++) {
      if (extents[index] < 0) this.output.text(this.format(locations.at(index)!));
      else this.writeHit(index, extents[index], halves);
      this.afterLine();
    }
  }

  protected abstract format(location: Location): string;
  protected abstract writeSymbol(extent: number, output: ByteWriter): void;
  /** Writes what `format` would give. */
  protected abstract writeHit(index: number, extent: number, halves: Uint32Array): void;
}
