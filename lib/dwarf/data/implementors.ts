// The type behind a Rust `dyn` pointer. rustc describes each vtable as a variable, `<Type as Trait>::{vtable}`.
import type { Implementor } from "../../ctype/records.ts";
import { DW_AT } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import type { DwarfTypes } from "./types.ts";
import type { VariablesByAddress } from "./variables.ts";

export class Implementors {
  readonly #known = new Map<bigint, Implementor | undefined>();
  #displaced?: Map<string | undefined, Die[]>;

  constructor(readonly variables: VariablesByAddress, readonly types: DwarfTypes) {}

  /** Undefined if no vtable is described at this link address, or if it may be that of several types. */
  at(vtable: bigint): Implementor | undefined {
    return this.#known.getOrInsertComputed(vtable, () => {
      const variable = this.variables.at(vtable);
      const [type, trait] = variable ? [this.#typeOf(variable), traitOf(variable)] : [];
      if (!type || !trait) return undefined;
      // LLVM merges equal vtables, and a vtable holds its type's size.
      const rivals = (this.#displaced ??= Map.groupBy(this.variables.displacedVtables(), traitOf)).get(trait);
      const isShared = rivals?.map((each) => this.#typeOf(each))
        .some((other) => other?.size === type.size && String(other) !== String(type));
      return isShared ? undefined : { type, trait };
    });
  }

  #typeOf(vtable: Die) {
    const owner = vtable.reference(DW_AT.type)?.reference(DW_AT.containing_type);
    return owner && this.types.typeAt(owner);
  }
}

/** Undefined for a marker trait such as `Send`, which is written `_`. Its vtables have nothing to tell them apart. */
function traitOf({ name }: Die): string | undefined {
  const trait = /^<.* as (.*)>::\{vtable\}$/s.exec(name)?.[1];
  return trait === "_" ? undefined : trait;
}
