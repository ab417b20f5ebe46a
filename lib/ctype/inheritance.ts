// Where in a C++ class an inherited member or a base lies, by the language's rules of hiding and ambiguity.
import { ObjscopeError } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import { ambiguity, TypedName } from "../symbol/typed_name.ts";
import type { BaseClass } from "./records.ts";
import type { Type } from "./type.ts";

/** The bases that lead from a class to one part of it, the direct base first. */
export type Route = readonly BaseClass[];

const nameOf = ({ type }: BaseClass) => type.resolved.name;

/** The route to each distinct base for which `isWanted` holds. A base that another of them hides is left out. */
function routesTo(root: Type, isWanted: (base: Type) => boolean): Route[] {
  const found: Route[] = [];
  const entered = new Set<string>();
  const hidden = new Set<string>();
  let steps = 0;
  function search(route: Route, owner: Type, isBelowMatch: boolean): void {
    for (const base of owner.bases()) {
      if (route.length > LIMITS.depth || ++steps > LIMITS.freeValues) {
        throw new ObjscopeError("limit", `${root} has too many bases`, { path: root.origin.path });
      }
      // The whole object has a virtual base once, however many routes lead to it.
      const seen = isBelowMatch ? hidden : entered;
      if (base.isVirtual && seen.size === seen.add(nameOf(base)).size) continue;
      const longer = [...route, base];
      const isMatch = !isBelowMatch && isWanted(base.type);
      if (isMatch) found.push(longer);
      search(longer, base.type, isBelowMatch || isMatch);
    }
  }
  search([], root, false);
  return found.filter((route) => !route.some((base) => base.isVirtual && hidden.has(nameOf(base))));
}

/**
 * The route to the one base for which `isWanted` holds, or undefined if there is none. If there are several, it
 * throws, and shows how to say which of them `typed` is in.
 */
export function routeTo(root: Type, isWanted: (base: Type) => boolean, typed: string): Route | undefined {
  const routes = routesTo(root, isWanted);
  if (routes.length <= 1) return routes[0];
  const fork = routes[0].findIndex((base, step) => routes.some((other) => other[step]?.type !== base.type));
  const choices = routes.map((route) => `${nameOf(route[fork] ?? route.at(-1)!)}::${typed}`);
  throw ambiguity(typed, choices, root.origin.path);
}

/** Whether a class itself has this member, perhaps within an anonymous one. */
function declares(type: Type, name: string, seen = new Set<Type>()): boolean {
  if (seen.size === seen.add(type.resolved).size || seen.size > LIMITS.depth) return false;
  return type.members().some((each) =>
    each.name === name || (each.name === "" && declares(each.type, name, seen))
  );
}

/** The route to the class whose member a name means. It is empty if that is `root` itself. */
export function routeToMember(root: Type, name: string): Route | undefined {
  return declares(root, name) ? [] : routeTo(root, (base) => declares(base, name), name);
}

/** The route to the base that a qualifier such as `Left` or `Outer::Left` names. It is empty for `root` itself. */
export function routeToClass(root: Type, qualifier: string): Route | undefined {
  const typed = new TypedName(qualifier);
  const isNamed = (type: Type) => typed.abbreviates(type.resolved.name);
  if (isNamed(root)) return [];
  const direct = root.bases().filter(({ type }) => isNamed(type));
  return direct.length === 1 ? direct : routeTo(root, isNamed, qualifier);
}
