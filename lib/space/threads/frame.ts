import { ObjscopeError } from "../../bytes/error.ts";
import { listed } from "../../symbol/typed_name.ts";
import type { UnwindMethod } from "../../unwind/unwind.ts";
import { evaluateIn, type Value } from "../../value/value.ts";
import type { SpaceLocation } from "../records.ts";
import { PerAddress } from "./per_address.ts";
import type { UnwoundStack } from "./unwound.ts";
import { type FrameVariable, valueSeenIn, variablesOf } from "./variables.ts";

/** One machine frame of a stack. The calls that were inlined at it are its `frames`. */
export interface StackFrame extends SpaceLocation {
  readonly foundBy: UnwindMethod;
  /** The trampoline that a signal handler returns to. The next frame is the one that was interrupted. */
  readonly isSignalFrame: boolean;
  /** The general registers whose values in this frame are known. Those that a call may change are left out. */
  readonly registers: Readonly<Record<string, bigint>>;
  /**
   * The arguments and locals that are in scope, starting with those of the innermost inlined call. It is empty
   * for code without DWARF.
   *
   * @example
   * openCore("core.4121").threads()[0].stack()[2].variables()
   */
  variables(): FrameVariable[];
  /** The innermost argument or local with this name. Throws `not-found`, with the names in scope, if there is none. */
  variable(name: string): Value;
  /** The argument or local with this name, as `variable` finds it, or undefined if there is none. */
  findVariable(name: string): Value | undefined;
  /**
   * The value of a path in C's syntax. Its first name means what it does in the frame's source: a variable of the
   * frame, a member of `this`, a static of its file or namespace, or else any global or thread-local.
   *
   * @example
   * openCore("core.4121").threads()[0].stack()[1].evaluate("order->items[0].price")
   */
  evaluate(path: string): Value;
}

/** Hands its argument to a subclass as `this`, which gives a plain record private fields. */
class Adopting {
  constructor(record: object) {
    return record;
  }
}

/** A frame stays a plain record, to print, compare and serialize, so its methods are not enumerable. */
class Placed extends Adopting {
  readonly #stack: UnwoundStack;
  readonly #index: number;

  constructor(record: object, stack: UnwoundStack, index: number) {
    super(record);
    this.#stack = stack;
    this.#index = index;
  }

  static of(frame: object): [UnwoundStack, number] {
    if (frame && #stack in frame) return [frame.#stack, frame.#index];
    throw new ObjscopeError("usage", "Cannot use a frame's method apart from its frame");
  }
}

const MEMBERS: PropertyDescriptorMap & ThisType<StackFrame> = {
  registers: {
    get(this: StackFrame) {
      const [stack, index] = Placed.of(this);
      const { known } = stack.registers(index);
      return Object.fromEntries(
        stack.cpu.names.flatMap((name, number) => known.has(number) ? [[name, known.get(number)]] : []),
      );
    },
  },
  variables: {
    value(this: StackFrame) {
      return variablesOf(...Placed.of(this));
    },
  },
  findVariable: {
    value(this: StackFrame, name: string) {
      return variablesOf(...Placed.of(this), String(name))[0]?.value;
    },
  },
  variable: {
    value(this: StackFrame, name: string) {
      const [stack, index] = Placed.of(this);
      const value = this.findVariable(name);
      if (value) return value;
      const names = [...new Set(this.variables().map((each) => each.name))];
      const others = names.length > 0
        ? `it has ${listed(names)}`
        : this.frames.length > 0
        ? "it has none"
        : "its code has no debug information";
      throw new ObjscopeError("not-found", `frame ${index} has no variable named "${name}"; ${others}`, {
        path: stack.context.space.name,
      });
    },
  },
  evaluate: {
    value(this: StackFrame, path: string) {
      const [stack, index] = Placed.of(this);
      const options = { thread: stack.thread.id };
      return evaluateIn(stack.context.scope(), path, options, (name) => valueSeenIn(stack, index, name));
    },
  },
};

/** One for each way to look an address up. Recursion and thread pools repeat a few addresses. */
const LOCATIONS = Array.from({ length: 4 }, () => new PerAddress<SpaceLocation>());

/** The innermost `count` frames of a stack, symbolized. */
export function framesOf(
  stack: UnwoundStack,
  symbolsOnly: boolean | undefined,
  count: number = stack.length,
): StackFrame[] {
  const { space } = stack.context;
  return stack.methods.slice(0, count).map((foundBy, index) => {
    const [address, returnAddress] = [stack.address(index), stack.isAfterCall(index)];
    const location = LOCATIONS[2 * Number(returnAddress) + Number(Boolean(symbolsOnly))]
      .get(space, address, () => space.symbolize(address, { returnAddress, symbolsOnly }));
    const record = { ...location, foundBy, isSignalFrame: stack.isSignalFrame(index) };
    return Object.defineProperties(new Placed(record, stack, index), MEMBERS) as unknown as StackFrame;
  });
}
