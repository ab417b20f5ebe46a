export type NameTable = (value: number) => string | undefined;

/** Names numbered like a C enum: each is one more than the last, unless written `NUMBER=NAME`. */
export function nameTable(prefix: string, list: string): NameTable {
  let names: Map<number, string> | undefined;
  const parse = () => {
    let next = 0;
    return new Map(
      list.trim().split(/\s+/).map((word) => {
        const equals = word.indexOf("=");
        if (equals > 0) next = Number(word.slice(0, equals));
        return [next++, prefix + word.slice(equals + 1)];
      }),
    );
  };
  return (value) => (names ??= parse()).get(value);
}
