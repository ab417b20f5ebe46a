import { halvesOf, hex } from "../bytes/address.ts";
import { printable } from "../bytes/text.ts";
import { ByteWriter } from "../bytes/writer.ts";
import type { Location } from "../dso/location.ts";
import type { LocationColumns, Locations } from "../dso/locations.ts";

/** `name+0x12`; for a miss, the made-up name or `??`, and why. */
export function describeLocation({ symbol, offset, bounds, reason, explanation }: Location): string {
  if (symbol) return printable(`${symbol.name}+${hex(offset!)}`);
  const name = bounds ? `${bounds.name}+${hex(offset!)}  (made-up name; ` : "??  (";
  return printable(`${name}${reason}: ${explanation})`);
}

/** Writes a line for each address. Each name is encoded once, however often it comes up. */
export class LocationWriter {
  readonly #names = new ByteWriter();
  /** For each extent, where its name starts and ends in `#names`. */
  #nameRanges = new Uint32Array(0);

  constructor(readonly output: ByteWriter, readonly afterLine: () => void) {}

  write(locations: Locations): void {
    const { output } = this;
    const { addresses, extents, symbols } = locations.columns;
    const halves = halvesOf(addresses);
    if (this.#nameRanges.length === 0) this.#nameRanges = new Uint32Array(2 * symbols.count);
    const { starts } = symbols;
    for (let index = 0; index < extents.length; index++) {
      const extent = extents[index];
      const low = halves[2 * index];
      const high = halves[2 * index + 1];
      output.text("0x");
      output.hex64(high, low);
      if (extent < 0) output.text(`  ${describeLocation(locations.at(index)!)}`);
      else {
        this.#writeName(symbols, extent);
        output.hex64(
          high - starts[2 * extent + 1] - +(low < starts[2 * extent]),
          (low - starts[2 * extent]) >>> 0,
        );
      }
      output.byte(10);
      this.afterLine();
    }
  }

  #writeName(symbols: LocationColumns["symbols"], extent: number): void {
    const ranges = this.#nameRanges;
    if (ranges[2 * extent + 1] === 0) {
      ranges[2 * extent] = this.#names.length;
      this.#names.text(`  ${printable(symbols.name(extent))}+0x`);
      ranges[2 * extent + 1] = this.#names.length;
    }
    const { output } = this;
    const end = ranges[2 * extent + 1];
    output.reserve(end - ranges[2 * extent]);
    const from = this.#names.buffer;
    const to = output.buffer;
    let length = output.length;
    for (let at = ranges[2 * extent]; at < end; at++) to[length++] = from[at];
    output.length = length;
  }
}
