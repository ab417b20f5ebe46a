// What a trivial method, such as most `what()`s, would return. Its code is read, never run.
import { type Definition, Definitions } from "../../../disasm/definitions.ts";
import { functionCode } from "../../threads/function_code.ts";
import type { UnwoundStack } from "../../threads/unwound.ts";

const MOST_INSTRUCTIONS = 16;
/** A thunk adjusts `this` and jumps to the method. */
const MOST_JUMPS = 2;

/**
 * The word that the method at an address returns for an object. Undefined unless the method is a straight run of
 * loads and additions from `this` or from a constant address.
 */
export function accessorResult(
  stack: UnwoundStack,
  method: bigint,
  self: bigint,
  jumps: number = 0,
): bigint | undefined {
  const { cpu: { firstArgument, names }, context: { space, machine } } = stack;
  const code = functionCode(space, method).filter(({ address }) => address >= method).slice(
    0,
    MOST_INSTRUCTIONS,
  );
  const last = code.findIndex(({ kind }) => kind !== "plain");
  if (!firstArgument || last < 0 || code[0].address !== method) return undefined;
  const definitions = new Definitions(code.slice(0, last + 1), machine);
  const sum = ({ position, address: { base, index, displacement, segment } }: Definition) => {
    const start = base === null ? 0n : valueOf(base, position);
    return start === undefined || index !== null || segment !== null ? undefined : start + displacement;
  };
  function valueOf(register: string, use: number): bigint | undefined {
    if (definitions.isUnchanged(register, use)) return register === firstArgument ? self : undefined;
    const definition = definitions.of(register, use);
    const address = definition && sum(definition);
    return address !== undefined && definition!.isLoad ? stack.wordAt(address) : address;
  }
  const { kind, target, isIndirect } = code[last];
  // On both CPUs, the result is in the register that DWARF numbers 0.
  if (kind === "return") return valueOf(names[0], last);
  const adjusted = kind === "jump" && !isIndirect && jumps < MOST_JUMPS
    ? valueOf(firstArgument, last)
    : undefined;
  return adjusted === undefined || target === null
    ? undefined
    : accessorResult(stack, target, adjusted, jumps + 1);
}
