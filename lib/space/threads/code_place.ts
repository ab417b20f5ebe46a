import { tolerate } from "../../bytes/error.ts";
import { type Dso, internalsOf } from "../../dso/dso.ts";
import { type CallEntry, callsIn, type CodeScope, entryOf, scopeAt } from "../../dwarf/data/locals.ts";
import { DW_AT } from "../../dwarf/die/codes.ts";
import { linkAddressIn } from "../regions.ts";
import { type Space, stateOf } from "../space.ts";
import { PerAddress } from "./per_address.ts";

const places = new PerAddress<CodePlace | undefined>();

/** A run-time address in a function that the DWARF describes. Many frames share one. */
export class CodePlace {
  #calls?: CallEntry[];
  #entry?: bigint;

  private constructor(
    readonly dso: Dso,
    readonly linkAddress: bigint,
    /** A run-time address minus its link address. */
    readonly bias: bigint,
    readonly scope: CodeScope,
  ) {}

  static at(space: Space, address: bigint): CodePlace | undefined {
    return places.get(space, address, () => {
      const { region } = stateOf(space).find(address);
      if (!region || region.isInert) return undefined;
      const { dso } = region.image;
      const { tree } = internalsOf(dso).data;
      const linkAddress = linkAddressIn(region, address);
      const scope = tree && tolerate(tree.warnings, () => scopeAt(tree, linkAddress));
      return scope && new CodePlace(dso, linkAddress, region.bias, scope);
    });
  }

  /** An address in the debug sections minus its link address. */
  get dwarfBias(): bigint {
    return internalsOf(this.dso).debugInfo!.bias;
  }

  /** The run-time address at which the function is entered. */
  get entry(): bigint | undefined {
    const entry = this.#entry ??= entryOf(this.scope.function);
    return entry === undefined ? undefined : entry + this.bias;
  }

  get calls(): CallEntry[] {
    return this.#calls ??= callsIn(this.scope.function);
  }

  /**
   * gcc ends a location before any call that may change its register, so one that lasts is known to be left
   * alone. LLVM ends it after the call.
   */
  get knowsSparedRegisters(): boolean {
    return this.scope.function.unit.root.string(DW_AT.producer)?.startsWith("GNU ") ?? false;
  }

  /** Whether the address still has the source position of the function's first instruction. */
  get isInPrologue(): boolean {
    const entry = entryOf(this.scope.function);
    if (entry === undefined || entry === this.linkAddress) return entry !== undefined;
    const [first, here] = [entry, this.linkAddress].map((address) => this.dso.symbolize(address).frames[0]);
    const declaredLine = this.scope.function.holderOf(DW_AT.decl_line)?.number(DW_AT.decl_line);
    // Without columns, the body of a function of one line would pass for its prologue.
    const isToldApart = Boolean(first?.column) || first?.line !== declaredLine;
    return isToldApart && first?.line === here?.line && first?.column === here?.column;
  }
}
