import { openDso } from "../../../../lib/mod.ts";
import { fixture } from "../../../support/run.ts";

export function seeds() {
  const bytes = Deno.readFileSync(fixture("gsym/app.gsym"));
  const addresses = openDso(bytes).symbols().flatMap((
    { address, size },
  ) => [address, address + BigInt(size >> 1)]);
  return [{ bytes, addresses }];
}

export function walk(bytes, { addresses }) {
  const dso = openDso(bytes);
  dso.symbolizeMany(addresses).toArray();
  dso.findLine("app.c", 5);
  dso.findSymbols("main");
}
