import { registerName } from "../../arch/registers.ts";
import type { Cursor } from "../../bytes/cursor.ts";
import { integerAt, type PieceSource } from "../../dso/data/computed.ts";
import { DW_AT } from "../../dwarf/die/codes.ts";
import type { Die } from "../../dwarf/die/die.ts";
import type { DieUnit } from "../../dwarf/die/unit.ts";
import {
  type Answer,
  computeValue,
  type ExpressionContext,
  locate,
  type Piece,
} from "../../dwarf/expr/expression.ts";
import { cursorIn, expressionAt, unitContext } from "../../dwarf/expr/locations.ts";
import type { ValueMemory } from "../../value/scope.ts";
import { CallGraph } from "./call_graph.ts";
import { CodePlace } from "./code_place.ts";
import type { UnwoundStack } from "./unwound.ts";

/** A call that entered a function, with the activation that made it. */
interface Call {
  readonly site: Die;
  readonly caller: Activation;
}

const FLOAT_REGISTER_BYTES = 16;

/** One running call of a function, against which DWARF expressions are evaluated. */
export class Activation implements PieceSource {
  readonly byteOrder = "little";
  #isFindingBase = false;

  private constructor(
    readonly stack: UnwoundStack,
    readonly index: number,
    readonly place: CodePlace,
    readonly graph: CallGraph,
    /** Only for a function that has left by a tail call, and so has no frame: the call that entered it. */
    readonly enteredBy?: Call,
  ) {}

  /** Undefined if the frame's code has no DWARF. The activation and its callers share one budget of calls to follow. */
  static of(
    stack: UnwoundStack,
    index: number,
    graph: CallGraph = new CallGraph(stack.context.space),
  ): Activation | undefined {
    const address = stack.address(index) - (stack.isAfterCall(index) ? 1n : 0n);
    const place = CodePlace.at(stack.context.space, address);
    return place && new Activation(stack, index, place, graph);
  }

  /** The same activation with a budget of its own. */
  renewed(): Activation {
    return new Activation(this.stack, this.index, this.place, new CallGraph(this.graph.space));
  }

  get memory(): ValueMemory {
    return this.stack.context.scope().memory;
  }

  register(number: number): Answer {
    if (this.enteredBy) return undefined;
    const { cpu } = this.stack;
    const { known, inherited } = this.stack.registers(this.index);
    const isScratch = !cpu.calleeSaved.includes(number) && number !== cpu.stackPointer;
    return known.get(number) ??
      (isScratch && this.place.knowsSparedRegisters ? inherited.get(number) : undefined) ??
      `not saved: it was in register ${registerName(cpu, number)}`;
  }

  registerBytes(number: number): number {
    return number < this.stack.cpu.names.length ? this.stack.cpu.wordBytes : FLOAT_REGISTER_BYTES;
  }

  /** Where an attribute of an entry places it at this address. Undefined if it has no location here. */
  locate(die: Die, code: number): Piece[] | undefined {
    const expression = this.#expression(die, code);
    return expression && locate(expression, this.#context(die.unit));
  }

  /** The number that an attribute's expression gives at this address. */
  compute(die: Die, code: number): Answer {
    const expression = this.#expression(die, code);
    return expression && computeValue(expression, this.#context(die.unit));
  }

  #expression(die: Die, code: number): Cursor | undefined {
    const { linkAddress, dwarfBias, bias } = this.place;
    const isEntry = !this.stack.isAfterCall(this.index) && this.place.entry === linkAddress + bias;
    return expressionAt(die, code, linkAddress + dwarfBias, isEntry);
  }

  #context(unit: DieUnit): ExpressionContext {
    return {
      ...unitContext(unit),
      bias: this.place.bias - this.place.dwarfBias,
      register: (number) => this.register(number),
      memory: (address, length) => integerAt(this, address, length),
      cfa: () =>
        this.enteredBy
          ? undefined
          : this.stack.cfa(this.index) ?? "not known: the frame could not be unwound",
      frameBase: () => this.#frameBase(),
      entryValue: (number) => this.#passed((parameter) => registerOf(parameter) === number),
      parameterValue: (position) =>
        this.#passed((parameter) =>
          unit.at(position).equals(
            parameter.reference(DW_AT.call_parameter) ?? parameter.reference(DW_AT.abstract_origin),
          )
        ),
    };
  }

  #frameBase(): Answer {
    const { function: die } = this.place.scope;
    if (this.#isFindingBase) die.fail("a frame base depends on itself");
    this.#isFindingBase = true;
    try {
      return this.compute(die, DW_AT.frame_base);
    } finally {
      this.#isFindingBase = false;
    }
  }

  /** The value that the caller passed for a parameter, by the caller's own description of the call. */
  #passed(isWanted: (parameter: Die) => boolean): Answer {
    const call = this.graph.spend() ? this.enteredBy ?? this.#findCall() : undefined;
    const parameter = call?.site.children().find(isWanted);
    if (!parameter) return undefined;
    const value = call!.caller.compute(
      parameter,
      parameter.has(DW_AT.call_value) ? DW_AT.call_value : DW_AT.GNU_call_site_value,
    );
    return typeof value === "string" ? undefined : value;
  }

  /** Tail calls leave no frames, so the call in the frame above need not be the one that entered this function. */
  #findCall(): Call | undefined {
    const { stack, index, graph, place } = this;
    const caller = stack.isAfterCall(index + 1) ? Activation.of(stack, index + 1, graph) : undefined;
    const site = caller?.place.calls.find(({ returnAddress }) =>
      returnAddress === caller.place.linkAddress + 1n
    )?.die;
    if (!caller || !site) return undefined;
    const computed = caller.compute(
      site,
      site.has(DW_AT.call_target) ? DW_AT.call_target : DW_AT.GNU_call_site_target,
    );
    return graph.pathOf(site, caller.place, place, typeof computed === "bigint" ? computed : undefined)
      ?.reduce<Call>(
        (call, jump) => ({ site: jump.site, caller: new Activation(stack, index, jump.place, graph, call) }),
        { site, caller },
      );
  }
}

/** The register in which a call passes a parameter. */
function registerOf(parameter: Die): number | undefined {
  const bytes = parameter.block(DW_AT.location);
  const nothing = () => undefined;
  const context = { ...unitContext(parameter.unit), bias: 0n, register: nothing, memory: nothing };
  const place = bytes?.length ? locate(cursorIn(parameter.unit, bytes), context)[0] : undefined;
  return place?.kind === "register" ? place.number : undefined;
}
