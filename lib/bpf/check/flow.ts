import { checkInterrupt } from "../../bytes/interrupt.ts";
import { LIMITS } from "../../bytes/limits.ts";
import {
  afterCall,
  type Choice,
  entryState,
  execute,
  mergeStates,
  operand,
  type State,
  store,
  withRegister,
} from "./state.ts";
import { CONTEXT, decide, RUN_TIME, type Value } from "./values.ts";
import { helperName } from "../abi/kernel_names.ts";
import { CLASS, kindOf, OPCODE, PSEUDO, type Slots } from "../isa/slots.ts";

/** A linked program after its CO-RE relocations. */
export interface FlowInput {
  readonly slots: Slots;
  /** For each instruction that the loader patches, the value that it then loads into its register. */
  readonly loaded: ReadonlyMap<number, Value>;
  /** For each instruction that loads a function's address, that function. */
  readonly callbacks: ReadonlyMap<number, number>;
  /** By call of a kfunc or a global function: the size of what each parameter points to, where it has one. */
  readonly pointees: ReadonlyMap<number, readonly (number | null)[]>;
  /** The functions that the verifier checks apart from their callers. */
  readonly globalFunctions: ReadonlySet<number>;
  /** The functions that the verifier checks whether or not they are called. */
  readonly roots: readonly number[];
  readonly tableTargets: readonly number[];
}

/** An instruction that can be reached, in one chain of calls. */
export interface FlowNode {
  readonly instruction: number;
  /** What is known before the instruction. */
  readonly state: State;
  readonly successors: Set<FlowNode>;
  /** For a jump that goes one way only, but which way is decided at load time: what decides it. */
  setting?: string;
}

export interface Flow {
  /** The first node is the entry, from which all the others can be reached. */
  readonly nodes: readonly FlowNode[];
  /** False if the program was too intricate to follow to the end. */
  readonly isComplete: boolean;
}

interface Node extends FlowNode {
  state: State;
  /** For a jump on a setting: falling through, and jumping. */
  choices?: readonly [Choice, Choice];
  /** For a call: by first instruction, the functions that it runs. */
  callees?: Map<number, Activation>;
}

/** One function in one chain of calls. */
interface Activation {
  readonly start: number;
  readonly depth: number;
  readonly nodes: Map<number, Node>;
  /** The node in which all the function's exits meet. */
  exit?: Node;
}

/** By helper: the register of its callback, that of the context for it, and the context's place among its parameters. */
const CALLBACK_HELPERS: Readonly<
  Record<string, [callback: number, context: number, parameter: number] | undefined>
> = {
  bpf_loop: [2, 3, 1],
  bpf_for_each_map_elem: [2, 3, 3],
  bpf_find_vma: [3, 4, 2],
  bpf_user_ringbuf_drain: [2, 3, 1],
};

/** These helpers take a pointer to a key or a value, with no size argument after it. */
const READING_HELPERS =
  /^bpf_(map_(lookup|update|delete|push)|.*_storage_get|sock_.*_update|.*_redirect_hash)/;

const NO_INSTRUCTION = -1;

/** Follows a program as the verifier would, leaving out the sides of jumps that constants rule out. */
export function followConstants(input: FlowInput): Flow {
  const { slots } = input;
  const ranks = reversePostorder(input);
  const nodes: Node[] = [];
  /** A function's address, as a value that stays itself while it is moved about. */
  const addresses = new Map(
    [...input.callbacks.values()].map((start) => [start, { ...RUN_TIME, offset: start }]),
  );
  const independent = new Map<number, Activation>();
  let stepsLeft = Math.min(100_000 + slots.count * 40, LIMITS.bpfCheckSteps);

  function newNode(instruction: number, state: State): Node {
    const node = { instruction, state, successors: new Set<FlowNode>() };
    nodes.push(node);
    return node;
  }

  /** Follows a function's paths until the known values stop changing (a fixed point). */
  function run(activation: Activation, caller: Node, entry: State): void {
    const pending: Node[] = [];
    const reach = (from: Node, instruction: number, state: State) => {
      if (!(instruction >= 0 && instruction < slots.count)) return;
      let node = activation.nodes.get(instruction);
      const before = node?.state;
      const closesLoop = from !== caller && ranks[instruction] <= ranks[from.instruction];
      if (!node) activation.nodes.set(instruction, node = newNode(instruction, state));
      else node.state = mergeStates(node.state, state, closesLoop);
      from.successors.add(node);
      if (node.state === before) return;
      // In reverse postorder, paths have met before what follows them is looked at.
      let position = pending.length;
      while (position > 0 && ranks[pending[position - 1].instruction] < ranks[instruction]) position--;
      stepsLeft -= (pending.length - position) >> 4;
      if (pending[position - 1] !== node) pending.splice(position, 0, node);
    };
    reach(caller, activation.start, entry);
    for (let node; (node = pending.pop()) && stepsLeft-- > 0;) {
      if (stepsLeft % 4096 === 0) checkInterrupt();
      step(activation, node, reach);
    }
  }

  type Reach = (from: Node, instruction: number, state: State) => void;

  function step(activation: Activation, node: Node, reach: Reach): void {
    const { instruction: index, state } = node;
    const kind = kindOf(slots.opcode(index));
    if (kind === "call") return call(activation, node, reach);
    if (kind === "jump") return jump(node, reach);
    if (kind === "exit") {
      const exit = activation.exit ??= newNode(NO_INSTRUCTION, state);
      exit.state = mergeStates(exit.state, state, false);
      return void node.successors.add(exit);
    }
    if (kind === "unknown") return reach(node, index + 1, afterCall(state, RUN_TIME));
    const callback = input.callbacks.get(index);
    const loaded = kind === "store" ? undefined : input.loaded.get(index) ?? addresses.get(callback!);
    stepsLeft -= state.stack.size >> 4;
    reach(
      node,
      slots.next(index),
      loaded ? withRegister(state, slots.destination(index), loaded) : execute(state, slots, index),
    );
  }

  function jump(node: Node, reach: Reach): void {
    const { instruction: index, state } = node;
    const opcode = slots.opcode(index);
    if (opcode === OPCODE.GOTOX) {
      stepsLeft -= input.tableTargets.length;
      return input.tableTargets.forEach((target) => reach(node, target, state));
    }
    if (opcode >> 4 === 0) return reach(node, slots.jumpTarget(index)!, state);
    const bits = (opcode & 7) === CLASS.JMP32 ? 32 : 64;
    const decision = decide(
      opcode >> 4,
      bits,
      state.registers[slots.destination(index)],
      operand(state, slots, index),
    );
    const setting = node.setting = typeof decision === "string" ? decision : undefined;
    const chosen = (side: number): State => {
      if (setting === undefined) return state;
      const choice = (node.choices ??= [{ setting }, { setting }])[side];
      return {
        ...state,
        choices: [...state.choices.filter((each) => each !== choice).slice(-LIMITS.bpfCheckChoices), choice],
      };
    };
    if (decision !== true) reach(node, index + 1, chosen(0));
    if (decision !== false) reach(node, slots.jumpTarget(index)!, chosen(1));
  }

  function call(activation: Activation, node: Node, reach: Reach): void {
    const { instruction: index, state } = node;
    const parameters = state.registers.slice(1, 6);
    const source = slots.source(index);
    const start = index + 1 + slots.immediate(index);
    if (source === PSEUDO.CALL && !input.globalFunctions.has(start)) {
      const back = runCallee(activation, node, start, parameters);
      if (back) reach(back.exit, index + 1, afterCall(back.state, back.exit.state.registers[0]));
      return;
    }
    if (source === PSEUDO.CALL) runAlone(node, start);
    const helper = source === PSEUDO.HELPER ? helperName(slots.immediate(index)) : undefined;
    const [callbackRegister, contextRegister, position] = CALLBACK_HELPERS[helper!] ?? [];
    for (const [register, value] of parameters.entries()) {
      if (addresses.get(value.offset!) !== value) continue;
      if (register + 1 !== callbackRegister) {
        runAlone(node, value.offset!);
        continue;
      }
      // The callback may run any number of times, and write to its caller's stack.
      const given = [RUN_TIME, RUN_TIME, RUN_TIME, RUN_TIME].with(
        position!,
        state.registers[contextRegister!],
      );
      const back = runCallee(activation, node, value.offset!, given);
      if (back) reach(node, index, back.state);
    }
    const onlyReads = callbackRegister !== undefined || READING_HELPERS.test(helper ?? "");
    const after = onlyReads ? state : afterWrites(state, parameters, input.pointees.get(index));
    reach(node, index + 1, afterCall(after, RUN_TIME));
  }

  /** Returns the callee's exit, if it has one, and the caller's state after it. */
  function runCallee(caller: Activation, node: Node, start: number, parameters: readonly Value[]) {
    const depth = caller.depth + 1;
    if (depth > LIMITS.bpfCheckCallDepth) return void (stepsLeft = 0);
    let callee = (node.callees ??= new Map()).get(start);
    if (!callee) node.callees.set(start, callee = { start, depth, nodes: new Map() });
    run(callee, node, entryState(depth, parameters, node.state));
    const exit: Node | undefined = callee.exit;
    if (!exit) return undefined;
    const { stack, choices } = store(exit.state, exit.state.registers[10], -512, 512);
    return { exit, state: { registers: node.state.registers, stack, choices } };
  }

  const waiting: [Node, number][] = [];

  /** A function that starts knowing nothing. It is put off, so that a chain of them needs no deep recursion. */
  function runAlone(from: Node, start: number): void {
    waiting.push([from, start]);
  }

  const root = newNode(NO_INSTRUCTION, entryState(0));
  for (const start of [0, ...input.roots]) runAlone(root, start);
  for (let next; (next = waiting.pop());) {
    const [from, start] = next;
    if (!independent.has(start)) independent.set(start, { start, depth: 0, nodes: new Map() });
    run(independent.get(start)!, from, start === 0 ? entryState(0, [CONTEXT]) : root.state);
  }
  return { nodes, isComplete: stepsLeft > 0 };
}

/**
 * Forgets the stack that a callee may write. `pointees` has the sizes that a function's prototype gives. Without
 * one, a buffer is followed by its size, as the helpers' are.
 */
function afterWrites(
  state: State,
  parameters: readonly Value[],
  pointees?: readonly (number | null)[],
): State {
  return parameters.slice(0, pointees?.length).reduce((after, address, position) => {
    const next = parameters[position + 1];
    const stated = next && next.region === undefined ? Number(next.ones | next.unknown) : 0;
    return store(after, address, 0, pointees?.[position] ?? (stated || 8));
  }, state);
}

/** By instruction: its place in an order in which, loops aside, each comes after all that lead to it. */
function reversePostorder({ slots, callbacks, roots, tableTargets }: FlowInput): Int32Array {
  const ranks = new Int32Array(slots.count);
  const isSeen = new Uint8Array(slots.count);
  let rank = slots.count;
  // An instruction's complement on the stack marks where all that follows it is done.
  const stack = [...tableTargets, ...callbacks.values(), ...roots, 0];
  for (let index; (index = stack.pop()) !== undefined;) {
    if (index < 0) ranks[~index] = rank--;
    if (index < 0 || isSeen[index] !== 0) continue;
    isSeen[index] = 1;
    const opcode = slots.opcode(index);
    const target = slots.isLocalCall(index) ? index + 1 + slots.immediate(index) : slots.jumpTarget(index);
    stack.push(~index);
    if (opcode !== OPCODE.EXIT && opcode !== OPCODE.GOTO && opcode !== OPCODE.GOTOL) {
      stack.push(slots.next(index));
    }
    if (target !== undefined && target >= 0) stack.push(target);
  }
  return ranks;
}
