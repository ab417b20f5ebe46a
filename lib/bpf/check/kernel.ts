import type { Btf } from "../../btf/btf.ts";
import { storeOf, tableOf } from "../../btf/store.ts";
import { type BtfKind, FUNC, HEAD_WORDS } from "../../btf/table/kinds.ts";
import type { BtfType } from "../../btf/type.ts";
import { memberNamed } from "../../ctype/parts.ts";
import { encodeText } from "../../bytes/text.ts";
import { fails, type Fault, mayFail } from "./fault.ts";
import { releaseOf } from "./release.ts";
import type { Feature } from "../code/features.ts";
import { essentialName, typesAreCompatible } from "../co_re/types.ts";
import type { BpfExtern } from "../read/externs.ts";
import { kfuncVersionIn } from "../abi/kfuncs_by_type.ts";
import { helperVersionIn } from "../abi/helpers_by_type.ts";
import { compareVersions, kfuncVersion, MAP_FLAGS } from "../abi/kernel_versions.ts";
import { IMPLIED_ATTACH_TYPES } from "../abi/section_names.ts";
import { helperName } from "../abi/kernel_names.ts";
import type { BpfMap } from "../read/map_records.ts";
import type { BpfProgram } from "../program.ts";
import type { BpfStructOps } from "../read/struct_ops.ts";

/** What a kernel has for an extern. */
export interface ExternStatus {
  /** Undefined if BTF cannot tell. */
  readonly isPresent: boolean | undefined;
  /** A problem that stops the loader, even if the code that uses the extern is dead. */
  readonly fault?: Fault;
  /** A problem that stops the verifier, but only if a call of the extern can be reached. */
  readonly callFault?: Fault;
}

/** For the other program types, the kernel looks at the attach type only when the program is attached. */
const TYPES_BOUND_AT_LOAD = /^(tracing|lsm|cgroup_sock(_addr|opt)?|sk_reuseport)$/;

const RESERVED = encodeText("__");

/** An enum's values but for its count, such as `__BPF_FUNC_MAX_ID`. Decoding every name would cost a millisecond. */
function offeredValues({ btf, id }: BtfType): number[] {
  const table = tableOf(btf);
  const values = [];
  for (let at = HEAD_WORDS, left = table.count(id); left > 0; left--, at += 2) {
    if (!table.startsWith(table.word(id, at), RESERVED)) values.push(table.word(id, at + 1));
  }
  return values;
}

/** What a kernel offers to BPF programs, as far as its BTF and its modules' show. */
export class TargetKernel {
  /** What could not be checked. */
  readonly notes: string[] = [];
  readonly #enums = new Map<string, Set<number> | undefined>();
  readonly #externs = new Map<BpfExtern, ExternStatus>();

  readonly release: string | null;

  constructor(readonly name: string, readonly btf: Btf, readonly modules: readonly Btf[]) {
    this.release = releaseOf(btf, (enumName) => this.#offered(enumName) ?? []);
    if (!this.release) {
      this.notes.push("the verifier's features are not checked: the BTF does not show its release");
    }
  }

  /** Whether the kernel is known to be older than a release. */
  isBefore(release: string): boolean {
    return this.release !== null && compareVersions(this.release, release) < 0;
  }

  /** For what BTF does not list, the kernel's release decides. */
  featureFault([name, since]: Feature): Fault | undefined {
    if (since === null) return fails("feature", `no known kernel takes ${name}`);
    if (!this.isBefore(since)) return undefined;
    return fails(
      "feature",
      `support for ${name} came with Linux ${since}, and this BTF shows ${this.release}`,
    );
  }

  /** Before Linux 6.8, global subprograms were verified even if no call to them could be reached. */
  get verifiesUncalledFunctions(): boolean {
    const [record] = this.btf.findTypes("bpf_func_info_aux", "struct");
    return record !== undefined && !memberNamed(record, "called");
  }

  helperFault(id: number, type: string | null): Fault | undefined {
    const name = helperName(id);
    if (this.#lacks("bpf_func_id", id, "helpers")) {
      return fails("helper", `the kernel has no helper ${name ?? `number ${id}`}`);
    }
    if (!type || !name || id === 0) return undefined;
    const fault = this.featureFault([`${name} in ${type} programs`, helperVersionIn(type, id)]);
    return fault && { ...fault, kind: "helper" };
  }

  kfuncTypeFault(flavoured: string, type: string | null): Fault | undefined {
    const name = essentialName(flavoured);
    if (!type || !this.release || !kfuncVersion(name)) return undefined;
    const fault = this.featureFault([`${name} in ${type} programs`, kfuncVersionIn(type, name)]);
    if (fault) return { ...fault, kind: "kfunc" };
    if (!name.startsWith("bpf_xdp_metadata_")) return undefined;
    return mayFail("kfunc", `${name} needs the application to bind the program to a device`);
  }

  mapFault(map: BpfMap): Fault | undefined {
    const lacking = [map, map.inner].find((each) =>
      each && this.#lacks("bpf_map_type", each.typeId, "map types")
    );
    if (lacking) return fails("map", `the kernel has no map type ${lacking.type}, which ${map.name} needs`);
    const flags = map.flags | (map.inner?.flags ?? 0);
    const [late] = Object.entries(MAP_FLAGS).filter(([bit, [, since]]) =>
      flags & 1 << Number(bit) && this.isBefore(since)
    );
    return late &&
      { ...this.featureFault([`${late[1][0]}, which ${map.name} has,`, late[1][1]])!, kind: "map" };
  }

  programFault({ type, typeId, attachType, attachTypeId }: BpfProgram): Fault | undefined {
    if (type === null) return undefined;
    if (this.#lacks("bpf_prog_type", typeId, "program types")) {
      return fails("program-type", `the kernel has no program type ${type}`);
    }
    const isNeeded = attachType && !IMPLIED_ATTACH_TYPES.includes(attachType);
    if (!isNeeded || !this.#lacks("bpf_attach_type", attachTypeId, "attach types")) return undefined;
    const effect = TYPES_BOUND_AT_LOAD.test(type)
      ? ""
      : ", so the program cannot be attached as its section says";
    return fails("program-type", `the kernel has no attach type ${attachType}${effect}`);
  }

  /** Whether some function's name fits a pattern with `*` and `?`. */
  hasFunctionLike(pattern: string): boolean {
    if (!/[*?]/.test(pattern)) return this.find(pattern, "func") !== undefined;
    // Each piece between two stars is taken at its first place, which keeps the match from backtracking.
    const pieces = pattern.split("*").map((piece) => piece.split("?").map(RegExp.escape).join("."));
    const middle = pieces.slice(1, -1).map((piece, index) => `(?=(.*?${piece}))\\${index + 1}`).join("");
    const matcher = new RegExp(`^${pieces[0]}${middle}${pieces.length > 1 ? `.*${pieces.at(-1)}` : ""}$`);
    return [this.btf, ...this.modules].some((btf) =>
      tableOf(btf).idsOfKind(FUNC).some((id) => matcher.test(tableOf(btf).name(id)))
    );
  }

  /** With a member, the fault of the program that is that callback. */
  structOpsFault({ type }: BpfStructOps, member?: string | null): Fault | undefined {
    const name = essentialName(type?.resolved.name ?? "");
    if (name === "") return undefined;
    const kernelType = this.find(`bpf_struct_ops_${name}`, "struct") && this.find(name, "struct");
    if (!kernelType) return fails("attach-target", `the kernel has no struct_ops ${name}`);
    if (!member || memberNamed(kernelType, member)) return undefined;
    return fails("attach-target", `struct ${name} has no callback ${member}`);
  }

  statusOf(extern: BpfExtern): ExternStatus {
    let status = this.#externs.get(extern);
    if (!status) {
      this.#externs.set(extern, status = extern.kind === "kfunc" ? this.#kfunc(extern) : this.#ksym(extern));
    }
    return status;
  }

  #kfunc({ name: flavoured, type, isWeak }: BpfExtern): ExternStatus {
    const name = essentialName(flavoured);
    if (!type) {
      return { isPresent: false, fault: fails("kfunc", `the object's declaration of ${name} is damaged`) };
    }
    const found = this.find(name, "func");
    if (found && typesAreCompatible(type.target!, found.target!)) {
      // From Linux 6.9, with a pahole that can, kfuncs are marked. Any function's address may be taken.
      const isCallable = found.tags().includes("bpf_kfunc") || !storeOf(found.btf).hasTag("bpf_kfunc");
      // Without the marks, the function may be older than the permission to call it.
      const callFault = isCallable
        ? this.featureFault([`calls of ${name}`, kfuncVersion(name) ?? "5.13"])
        : fails("kfunc", `${name} is not a kfunc`);
      return { isPresent: true, callFault };
    }
    const cause = found
      ? `the kernel has ${found}, but the object declares ${type}`
      : `the kernel has no kfunc ${name}`;
    return { isPresent: false, [isWeak ? "callFault" : "fault"]: fails("kfunc", cause) };
  }

  #ksym({ name, type, isWeak }: BpfExtern): ExternStatus {
    const found = this.find(name, "var");
    if (!type || type.resolved.kind === "void") {
      if (found || this.find(name, "func")) return { isPresent: true };
      const cause = `${name} has no type, so the loader looks for it in kallsyms; the kernel's BTF lacks it`;
      return {
        isPresent: undefined,
        fault: isWeak ? undefined : { kind: "ksym", cause, verdict: "unknown" },
      };
    }
    if (!found) {
      return {
        isPresent: false,
        fault: isWeak ? undefined : fails("ksym", `the kernel's BTF has no variable ${name}`),
      };
    }
    if (typesAreCompatible(type, found.target!)) return { isPresent: true };
    return {
      isPresent: true,
      fault: fails("ksym", `the kernel has ${found}, but the object declares ${type.declare(name)}`),
    };
  }

  find(name: string, kind: BtfKind): BtfType | undefined {
    for (const btf of [this.btf, ...this.modules]) {
      const [found] = btf.findTypes(name, kind);
      if (found) return found;
    }
  }

  /** Whether one of the enums of <linux/bpf.h> is known not to have a value. */
  #lacks(enumName: string, value: number, what: string): boolean {
    const offered = this.#offered(enumName);
    const note = `${what} are not checked: the BTF has no enum ${enumName}`;
    if (!offered && !this.notes.includes(note)) this.notes.push(note);
    return offered?.has(value) === false;
  }

  #offered(enumName: string): Set<number> | undefined {
    if (!this.#enums.has(enumName)) {
      const real = this.btf.findTypes(enumName, "enum").flatMap(offeredValues);
      this.#enums.set(enumName, real.length > 0 ? new Set(real) : undefined);
    }
    return this.#enums.get(enumName);
  }
}
