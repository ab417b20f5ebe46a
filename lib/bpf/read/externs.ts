import type { BtfType } from "../../btf/type.ts";
import type { ObjectFile } from "./object_file.ts";

/** Something that the object declares and leaves for the loader to find. */
export interface BpfExtern {
  readonly name: string;
  /**
   * `kconfig` is a value of the kernel's configuration, `ksym` a kernel variable or address, `kfunc` a kernel
   * function. `undefined` is none of these: it must come from linking with another object.
   */
  readonly kind: "kconfig" | "ksym" | "kfunc" | "undefined";
  /** Whether the extern is weak. A weak extern may be missing, and is then zero. */
  readonly isWeak: boolean;
  /** A variable's type, which is `void` for a bare address, or a function's `func`. Null without BTF. */
  readonly type: BtfType | null;
}

export function readExterns(file: ObjectFile): BpfExtern[] {
  const kconfig = file.variablesOf(".kconfig");
  const ksyms = file.variablesOf(".ksyms");
  return file.symbols.filter(({ section, name }) => section === "UND" && name !== "").map(
    ({ name, binding }) => {
      const declared = kconfig.get(name) ?? ksyms.get(name) ??
        file.tolerate(() => file.btf?.findTypes(name, "func")[0] ?? file.btf?.findTypes(name, "var")[0]);
      const isFunction = declared?.kind === "func";
      const kind = kconfig.has(name)
        ? "kconfig"
        : !ksyms.has(name)
        ? "undefined"
        : isFunction
        ? "kfunc"
        : "ksym";
      const type = file.soundType(() => isFunction ? declared : declared?.target);
      return { name, kind, isWeak: binding === "WEAK", type };
    },
  );
}
