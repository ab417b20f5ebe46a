// States the API's signatures as lines, so that an addition only adds lines and a break contradicts one:
//
//   api openDso(1) may be DsoOptions          the second argument accepts this type
//   api openDso takes 1                       a call with one argument is allowed
//   api Location.reason may be "unmapped"     a value of a union
//   api Dso.findSymbol() gives only A | B     no other type comes back
//   api FetchOptions needs only nothing       no other option is required
//
// A type that is not exported has no name here: its members are listed under each place that uses it.
import { publicNames } from "../../repl/api/model.ts";
import { alternatives, parseMember } from "./type_shapes.ts";

const opposite = (direction) => direction === "in" ? "out" : "in";
const listed = (items) => [...new Set(items)].sort().join(" | ") || "nothing";

class Facts {
  lines = new Set();
  /** For "PATH gives only" and "PATH needs only": one list for each overload, of the names each item goes by. */
  bounds = new Map();
  /** The exported types that the library hands out. */
  returned = new Set();

  /** `promisedOwners` are the paths whose members are to be listed even if their type now has a public name. */
  constructor(readonly api, readonly promisedOwners = undefined) {
    const exported = api.filter(({ isExported }) => isExported);
    for (const name of publicNames(api)) {
      if (this.#isExported(name.split(".")[0])) this.lines.add(`api ${name}`);
    }
    for (const { name, signature, type, members, isValue, isCallable } of exported) {
      if (isValue) this.lines.add(`api ${name} is a value`);
      if (members) continue;
      if (isCallable) this.#slot(name, parseMember(signature).type, "out");
      else this.#slot(name, type, isValue ? "out" : "in");
    }
    const types = exported.filter(({ members }) => members);
    const describe = (name, direction) => this.#members(name, alternatives(api, name)[0].members, direction);
    for (const { name, isValue } of types) if (isValue) this.returned.add(name);
    for (const name of this.returned) describe(name, "out");
    // Only a type that callers alone build, such as a set of options, is barred from gaining required members.
    for (const { name } of types) {
      if (promisedOwners) describe(name, "out");
      if (promisedOwners || !this.returned.has(name)) describe(name, "in");
    }
    for (const name of this.returned) describe(name, "out");
  }

  #slot(path, type, direction, enclosing = []) {
    const shapes = alternatives(this.api, type);
    // That a method is a function goes without saying.
    const isMethod = shapes.length === 1 && shapes[0].kind === "function";
    if (direction === "out" && !isMethod) {
      this.#bound(`${path} gives only`, shapes.map((shape) => this.#namesOf(shape, direction)));
    }
    for (const shape of shapes) {
      const { kind, name, literal, parts = [], members } = shape;
      if (literal || (direction === "in" && !isMethod)) {
        const names = literal ? [literal] : this.promisedOwners ? this.#namesOf(shape, direction) : [kind];
        for (const each of names) this.lines.add(`api ${path} may be ${each}`);
      }
      parts.forEach((part, index) => {
        this.#slot(path + (kind === "array" ? `[${index || ""}]` : `<${index}>`), part, direction, enclosing);
      });
      if (kind === "function") this.#call(path, shape, direction, enclosing);
      if (!members) continue;
      if (kind !== "object" && direction === "out") {
        for (const each of [name, ...this.#basesOf(name)]) {
          if (this.#isExported(each)) this.returned.add(each);
        }
      }
      const isListedHere = kind === "object" && !(name && enclosing.includes(name));
      if (isListedHere || this.promisedOwners?.has(path)) {
        this.#members(path, members, direction, [...enclosing, name]);
      }
    }
  }

  #members(path, members, direction, enclosing = []) {
    if (direction === "in") {
      const required = members.filter(({ isOptional }) => !isOptional);
      this.#bound(`${path} needs only`, required.map(({ name }) => [name]));
    }
    for (const { name, type, isOptional } of members) {
      const full = isOptional && direction === "out" ? `(${type}) | undefined` : type;
      this.#slot(`${path}.${name}`, full, direction, enclosing);
    }
  }

  #call(path, { parameters, result }, direction, enclosing) {
    const required = parameters.filter(({ name, isOptional }) => !isOptional && !name.startsWith("..."));
    if (direction === "out") {
      for (let count = required.length; count <= parameters.length; count++) {
        this.lines.add(`api ${path} takes ${count}`);
      }
    }
    parameters.forEach(({ type }, at) => this.#slot(`${path}(${at})`, type, opposite(direction), enclosing));
    // No caller can depend on the lack of a result.
    if (result !== "void") this.#slot(`${path}()`, result, direction, enclosing);
  }

  #bound(key, items) {
    this.lines.add(`api ${key} ${listed(items.map(([name]) => name))}`);
    this.bounds.set(key, [...this.bounds.get(key) ?? [], items]);
  }

  #isExported(type) {
    return this.api.some(({ name, isExported }) => name === type && isExported);
  }

  #basesOf(type) {
    const bases = this.api.find(({ name }) => name === type)?.bases ?? [];
    return bases.flatMap((base) => [base, ...this.#basesOf(base)]);
  }

  /** A type can stand in for each type that it extends, unless callers would have to supply more. */
  #namesOf({ kind, name, members }, direction) {
    if (!members) return [kind];
    const countRequired = (list = []) => list.filter(({ isOptional }) => !isOptional).length;
    const bases = this.#basesOf(name).filter((base) =>
      direction === "out" || countRequired(alternatives(this.api, base)[0].members) === countRequired(members)
    );
    return [kind, ...bases, "object"];
  }
}

/** The lines that describe `api`. */
export function apiFacts(api) {
  return [...new Facts(api).lines];
}

/** Those of the `promised` lines that are no longer true of `api`. */
export function brokenFacts(api, promised) {
  const owners = promised.flatMap((line) => {
    const path = line.split(" ")[1];
    return [...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index));
  });
  const { lines, bounds } = new Facts(api, new Set(owners));
  return promised.filter((line) => {
    const [, key, limit] = line.match(/^api (\S+ \w+ only) (.*)$/) ?? [];
    if (!key) return !lines.has(line);
    const isAllowed = (names) => names.some((name) => limit.split(" | ").includes(name));
    return !bounds.get(key)?.some((items) => items.every(isAllowed));
  });
}
