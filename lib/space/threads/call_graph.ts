import { LIMITS } from "../../bytes/limits.ts";
import { internalsOf } from "../../dso/dso.ts";
import { entryOf } from "../../dwarf/data/locals.ts";
import { DW_AT } from "../../dwarf/die/codes.ts";
import type { Die } from "../../dwarf/die/die.ts";
import type { Space } from "../space.ts";
import { CodePlace } from "./code_place.ts";

/** One tail call, and the code around it. */
interface Jump {
  readonly site: Die;
  readonly place: CodePlace;
}

const paths = new WeakMap<CodePlace, Map<Die | bigint, Jump[] | undefined>>();

/** Follows the calls that the DWARF describes, to prove by which of them a function was entered. */
export class CallGraph {
  #callsLeft: number = LIMITS.entryValueCalls;

  constructor(readonly space: Space) {}

  /** Counts one call that is followed. False once there have been too many. */
  spend(): boolean {
    return this.#callsLeft-- > 0;
  }

  /** The tail calls by which a call in `home` came to `callee`. `computed` is the target of an indirect call. */
  pathOf(site: Die, home: CodePlace, callee: CodePlace, computed: bigint | undefined): Jump[] | undefined {
    return paths.getOrInsertComputed(callee, () => new Map()).getOrInsertComputed(
      computed ?? site,
      () => new CallGraph(this.space).#onlyPath(computed ?? this.#targetOf(site, home, callee), callee),
    );
  }

  /** The run-time address of the function that a direct call in `home` names. `likely` saves a search by name. */
  #targetOf(site: Die, home: CodePlace, likely: CodePlace): bigint | undefined {
    const origin = site.reference(DW_AT.call_origin) ?? site.reference(DW_AT.abstract_origin);
    if (!origin) return undefined;
    const entry = entryOf(origin);
    if (entry !== undefined) return entry + home.bias;
    const name = origin.linkageName ?? origin.name;
    if (name === "" || /[*?[!]/.test(name)) return undefined;
    const symbol = internalsOf(likely.dso).symbols.symbolAt(likely.linkAddress);
    if (symbol?.rawName === name) return symbol.address + likely.bias;
    for (const { dso, bias } of [home, likely]) {
      const addresses = new Set(
        dso.findSymbols(name, { exact: true }).filter(({ type, rawName }) =>
          type === "function" && !rawName.endsWith("@plt")
        )
          .map(({ address }) => address + bias),
      );
      if (addresses.size > 0) return addresses.size === 1 ? [...addresses][0] : undefined;
    }
    return this.space.findSymbols(name, { exact: true }).find(({ type, rawName }) =>
      type === "function" && !rawName.endsWith("@plt")
    )?.address;
  }

  /**
   * The tail calls that lead from the function at `start` to `callee`; none if that is the callee itself.
   * Undefined if there is more than one way, which includes a callee that may jump back to itself, or if a jump
   * leads to code that is not described.
   */
  #onlyPath(start: bigint | undefined, callee: CodePlace): Jump[] | undefined {
    const { entry } = callee;
    const found: Jump[][] = [];
    const visit = (address: bigint | undefined, path: Jump[], visited: bigint[]): boolean => {
      if (address === undefined || visited.includes(address) || !this.spend()) return false;
      const place = CodePlace.at(this.space, address);
      if (address === entry) found.push(path);
      return place !== undefined && place.calls.every(({ die, isTailCall, address: at }) => {
        if (!isTailCall) return true;
        const around = at === undefined ? undefined : CodePlace.at(this.space, at + place.bias);
        return visit(this.#targetOf(die, place, callee), [...path, { site: die, place: around ?? place }], [
          ...visited,
          address,
        ]);
      });
    };
    return visit(start, [], []) && found.length === 1 ? found[0] : undefined;
  }
}
