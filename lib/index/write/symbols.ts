import { checkInterrupt } from "../../bytes/interrupt.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { SymbolIndex } from "../../symbol/symbol_index.ts";
import { BINDING, TYPE } from "../../symbol/symbol_list.ts";
import { SymbolField, SymbolFlag } from "../format.ts";
import type { Parts } from "./file.ts";

/** The tables that `StoredSymbols` reads. */
export function symbolParts(symbols: SymbolIndex): Parts {
  const records = new Int32Array(symbols.count * SymbolField.Count);
  const sizes = new Float64Array(records.buffer);
  const names = new ByteWriter();
  for (let extent = 0; extent < symbols.count; extent++) {
    if (extent % 4096 === 0) checkInterrupt();
    const start = names.length;
    const raw = symbols.writePlainName(extent, names) ? undefined : symbols.rawSymbol(extent);
    if (raw) names.text([raw.rawName, raw.version ?? "", ...raw.aliases].join("\0"));
    checkLimit("indexBytes", names.length, "the size of the symbols' names");
    const { size, type, binding } = raw ?? symbols.shape(extent);
    const isSizeInferred = raw?.isSizeInferred ?? symbols.isSizeInferred(extent);
    sizes[2 * extent] = size;
    records[extent * SymbolField.Count + SymbolField.NamesAt] = start;
    records[extent * SymbolField.Count + SymbolField.Flags] = names.length - start << SymbolFlag.Bits |
      TYPE[type] | BINDING[binding] << SymbolFlag.BindingShift | (raw ? 0 : SymbolFlag.IsPlain) |
      (isSizeInferred ? SymbolFlag.IsSizeInferred : 0);
  }
  const { bounds, owners, count } = symbols.intervals();
  return {
    symbolBounds: bounds.subarray(0, 2 * count),
    symbolOwners: owners.subarray(0, count),
    symbolStarts: symbols.starts.subarray(0, 2 * symbols.count),
    symbolRecords: records,
    symbolNames: names.written(),
  };
}
