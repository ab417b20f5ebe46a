/** What one doc comment documents. */
export interface Documented {
  readonly name: string;
  /** As a .d.ts file has it, without a body or a final semicolon. */
  readonly signature: string;
  readonly doc: string;
  readonly examples: readonly string[];
  /** The type of the value, or of the call's result. Empty for a class, interface or constructor. */
  readonly type: string;
  readonly isCallable: boolean;
}

/** A function, constant, class, interface or type alias. An overloaded function has one for each overload. */
export interface Declaration extends Documented {
  /** False for a type that has no public name, but that a public signature mentions. */
  readonly isExported: boolean;
  /** Whether it can be imported at run time, and not only as a type. */
  readonly isValue: boolean;
  /** Null unless it is a class or an interface. `@internal` members are left out. */
  readonly members: readonly Documented[] | null;
  /** The types that it extends. */
  readonly bases: readonly string[];
}

export type Api = readonly Declaration[];

/** A type's own members and then its inherited ones. */
export function membersOf(api: Api, typeName: string): Documented[] {
  const declaration = api.find(({ name, members }) => name === typeName && members);
  if (!declaration) return [];
  const own = declaration.members!;
  const inherited = declaration.bases.flatMap((base) => membersOf(api, base.replace(/^Omit<(\w+),.*/, "$1")));
  return [...own, ...inherited.filter(({ name }) => !own.some((member) => member.name === name))];
}

/** `name` for each export and `Type.member` for each public member, sorted. */
export function publicNames(api: Api): string[] {
  const names = api.flatMap(({ name, isExported }) => [
    ...isExported ? [name] : [],
    ...membersOf(api, name).map((member) => `${name}.${member.name}`),
  ]);
  return [...new Set(names)].sort();
}
