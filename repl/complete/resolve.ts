import * as library from "../../lib/mod.ts";
import { className } from "../api/help.ts";
import { type Api, membersOf } from "../api/model.ts";
import { RUNTIME } from "../evaluate/rewrite.ts";
import type { Scope } from "../evaluate/session.ts";
import { isLookup } from "./names.ts";
import { attempt } from "./paths.ts";
import type { Step } from "./scan.ts";

/**
 * What is known of an expression without running it: its value or, past a call, its declared type. No code
 * of the user's runs here, be it a getter or a proxy. Of ours, only getters, `open...("path")` and
 * look-ups by name do, which read files and change nothing.
 */
export type Known = { readonly value: unknown } | { readonly type: string } | undefined;

const KEEPS_LIST = /^(filter|slice|toSorted|toReversed|sort|reverse|take|drop)$/;
const GIVES_ITEM = /^(at|find|findLast)$/;
const PROTOTYPES: Readonly<Record<string, object>> = {
  string: String.prototype,
  number: Number.prototype,
  bigint: BigInt.prototype,
  Uint8Array: Uint8Array.prototype,
  Map: Map.prototype,
  Promise: Promise.prototype,
  IteratorObject: Iterator.prototype,
  Generator: Iterator.prototype,
  IterableIterator: Iterator.prototype,
};

export class Resolver {
  readonly #types = process.getBuiltinModule("node:util").types;

  constructor(readonly api: Api, readonly scope: Scope) {}

  /** `start` stands for the chain's first name, if that is not a variable of the prompt. */
  chain([first, ...steps]: Step[], start?: Known): Known {
    if (first?.kind !== "name") return undefined;
    let known = start ??
      this.#member({ value: first.name in this.scope ? this.scope : globalThis }, first.name);
    for (let index = 0; index < steps.length; index++) {
      const [step, next] = steps.slice(index);
      if (step.kind !== "name") {
        known = step.kind === "call" ? this.#call(known, step.inside) : this.#index(known, step.inside);
      } else if (next?.kind === "call") {
        known = this.#result(known, step.name, next.inside);
        index++;
      } else {
        known = this.#member(known, step.name);
      }
    }
    return known;
  }

  /** A handle's members come from the API, which leaves out the internal ones. */
  memberNames(known: Known): string[] {
    const typeName = this.typeName(known);
    const declared = membersOf(this.api, typeName ?? "").map(({ name }) => name);
    if (!known || declared.length > 0) return declared;
    if ("value" in known) return known.value == null ? [] : this.#propertyNames(Object(known.value));
    const prototype = typeName?.endsWith("[]") ? Array.prototype : PROTOTYPES[typeName!.replace(/<.*/, "")];
    return prototype ? this.#propertyNames(prototype) : [];
  }

  typeName(known: Known): string | undefined {
    if (!known) return undefined;
    if ("type" in known) return known.type.replace(/readonly | \| (null|undefined)/g, "");
    const { value } = known;
    const isPlainToSee = Object(value) === value &&
      this.#prototypeChain(value as object).at(-1) === Object.prototype;
    return isPlainToSee ? className(this.api, value as object) : undefined;
  }

  item(known: Known): Known {
    if (known && "value" in known) return this.#member(known, "0");
    const type = /^(\w+)\[\]$|^(?:Iter\w+|Generator)<(\w+)/.exec(this.typeName(known) ?? "");
    return type ? { type: type[1] ?? type[2] } : undefined;
  }

  #member(owner: Known, name: string): Known {
    if (!owner) return undefined;
    const declared = membersOf(this.api, this.typeName(owner) ?? "").find((member) => member.name === name);
    if ("type" in owner) return declared && !declared.isCallable ? { type: declared.type } : undefined;
    if (owner.value == null) return undefined;
    const holder = this.#prototypeChain(Object(owner.value)).find((each) => Object.hasOwn(each, name));
    const property = holder && Object.getOwnPropertyDescriptor(holder, name);
    if (!property?.get) return property && { value: property.value };
    const isOurs = (declared || holder === globalThis) && isLibraryCode(property.get);
    return isOurs ? attempt(() => ({ value: property.get!.call(owner.value) })) : undefined;
  }

  #index(owner: Known, inside: string): Known {
    const key = /^\d+$/.test(inside) ? inside : stringLiteral(inside);
    return owner && "value" in owner && key !== undefined ? this.#member(owner, key) : this.item(owner);
  }

  #result(owner: Known, method: string, inside: string): Known {
    const name = stringLiteral(inside);
    const original = this.#member(owner, method);
    if (
      owner && "value" in owner && original && "value" in original && name !== undefined &&
      isLookup(this.typeName(owner) ?? "", method) && isLibraryCode(original.value)
    ) {
      const found = attempt(() => Reflect.apply(original.value as () => unknown, owner.value, [name]));
      if (found) return { value: found };
    }
    const declared = membersOf(this.api, this.typeName(owner) ?? "").find(({ name }) => name === method);
    if (declared) return { type: declared.type };
    if (!this.item(owner)) return undefined;
    if (method === "toArray") return { type: `${this.typeName(this.item(owner))}[]` };
    return KEEPS_LIST.test(method) ? owner : GIVES_ITEM.test(method) ? this.item(owner) : undefined;
  }

  #call(callee: Known, inside: string): Known {
    const value = callee && "value" in callee ? callee.value : undefined;
    const [name, open] = Object.entries(library).find(([, each]) => each === value) ?? [];
    const declared = this.api.find((each) => each.name === name);
    if (!declared) return undefined;
    const path = stringLiteral(inside);
    // Reading a FIFO or standard input would use it up.
    const isFile = path !== undefined && path !== "-" && attempt(() => Deno.statSync(path).isFile);
    const opened = declared.name.startsWith("open") && (isFile || inside === "") &&
      attempt(() => ({ value: (open as (path?: string) => unknown)(path) }));
    return opened || { type: declared.type };
  }

  /** The object and its prototypes, up to the first proxy. */
  #prototypeChain(object: object | null): object[] {
    return object === null || this.#types.isProxy(object)
      ? []
      : [object, ...this.#prototypeChain(Object.getPrototypeOf(object))];
  }

  #propertyNames(object: object): string[] {
    return this.#prototypeChain(object).filter((each) => each !== Object.prototype).flatMap((each) =>
      // Listing a million indexes would be slow, and none is a name.
      !Object.hasOwn(each, "constructor") &&
        (Array.isArray(each) || ArrayBuffer.isView(each) || this.#types.isStringObject(each))
        ? []
        : Object.getOwnPropertyNames(each)
    ).filter((name) => name !== "constructor");
  }
}

/** Every function typed at the prompt has been rewritten to mention the runtime. */
function isLibraryCode(value: unknown): boolean {
  return typeof value === "function" && !Function.prototype.toString.call(value).includes(RUNTIME);
}

function stringLiteral(text: string): string | undefined {
  return /^(["'])([^"'\\]*)\1$/.exec(text)?.[2];
}
