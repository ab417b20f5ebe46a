import { halvesOf, hex } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { printable } from "../../bytes/text.ts";
import { type Dso, openDso } from "../../dso/mod.ts";
import { openSources } from "../../open/sources.ts";
import {
  detailedFrames,
  formatDetailed,
  needsDetails,
  UNKNOWN_FRAME,
} from "../../render/front_end/details.ts";
import type { Style } from "../../render/front_end/style.ts";
import { endAnswer, writeAddress, writeFrames } from "../../render/front_end/text.ts";
import { toJson } from "../../render/json.ts";
import type { LineBatch } from "../cli/address_input.ts";
import { flushIfFull, print, stdout, tell } from "../cli/output.ts";
import { fetchMissing } from "../cli/search_flags.ts";
import { ToolBinary } from "./binary.ts";
import { parseRequest, type Request } from "./llvm_requests.ts";

export interface SessionOptions {
  /** The one module that every request is about. */
  module?: string;
  adjustment: bigint;
  readonly debugDirs: string[];
  readonly packages: string[];
  downloads: boolean;
  index: boolean;
}

/** A request, and where its answer is in its binary's latest batch. */
interface Question extends Request {
  binary?: ToolBinary;
  index?: number;
}

/** Answers llvm-symbolizer's requests, about any number of binaries. */
export class LlvmSession {
  /** Takes each answer in the JSON style. */
  onJson = (answer: unknown): void => print(`${toJson(answer, this.style.isPretty ? 2 : undefined)}\n`);
  readonly #binaries = new Map<string, ToolBinary | ObjscopeError>();
  readonly #sources = openSources();

  constructor(readonly style: Style, readonly options: SessionOptions) {}

  get warnings(): string[] {
    return [...this.#binaries.values()].flatMap((each) =>
      each instanceof ToolBinary ? each.dso.warnings : []
    );
  }

  async open(module: string): Promise<ToolBinary> {
    const { debugDirs, downloads, index, packages } = this.options;
    const buildId = /^BUILDID:(.*)$/.exec(module)?.[1];
    const dso: Dso = openDso(buildId ?? module, { buildId, debugDirs, index, dwarfPackages: packages });
    if (downloads) await fetchMissing([dso]);
    const binary = new ToolBinary(dso, this.style);
    await dso.preload();
    this.#binaries.set(module, binary);
    return binary;
  }

  async answer({ addresses, others }: LineBatch): Promise<void> {
    const { module, adjustment } = this.options;
    const binary = module === undefined ? undefined : this.#binaries.get(module);
    if (binary instanceof ToolBinary && others.size === 0 && adjustment === 0n && !needsDetails(this.style)) {
      return this.#answerPlain(binary, addresses);
    }
    const questions: Question[] = Array.from(
      addresses,
      (address, index) => parseRequest(others.get(index) ?? hex(address), module),
    );
    for (const [name, group] of Map.groupBy(questions, ({ module }) => module)) {
      await this.#resolve(name, group);
    }
    for (const question of questions) {
      if (this.style.format === "JSON") this.onJson(this.#json(question));
      else this.#print(question);
    }
  }

  #answerPlain(binary: ToolBinary, addresses: BigUint64Array): void {
    const { style } = this;
    const halves = halvesOf(addresses);
    binary.resolve(addresses);
    for (let index = 0; index < addresses.length; index++) {
      if (style.showsAddresses) writeAddress(stdout, style, halves[2 * index + 1], halves[2 * index], 1);
      writeFrames(stdout, binary.answers, index);
      endAnswer(stdout, style);
      flushIfFull();
    }
  }

  async #resolve(module: string, questions: Question[]): Promise<void> {
    if (!this.#binaries.has(module) && questions.some(({ address, name }) => address !== undefined || name)) {
      await this.open(module).catch((error) => {
        if (!(error instanceof ObjscopeError)) throw error;
        this.#binaries.set(module, error);
        if (this.style.format !== "JSON") tell(error.message);
      });
    }
    const binary = this.#binaries.get(module);
    if (!(binary instanceof ToolBinary)) return;
    const addresses: bigint[] = [];
    for (const question of questions) {
      const { address, name } = question;
      const sought = address === undefined ? binary.addressOfName(name) : address - this.options.adjustment;
      if (sought === undefined) continue;
      question.binary = binary;
      question.index = addresses.push(BigInt.asUintN(64, sought)) - 1;
    }
    binary.resolve(BigUint64Array.from(addresses));
  }

  #print(question: Question): void {
    const { style } = this;
    const { kind, address, binary, index } = question;
    if (style.showsAddresses && address !== undefined) print(hex(address) + (style.isPretty ? ": " : "\n"));
    if (kind === "FRAME") print("??\n");
    else if (kind === "DATA") {
      const { name, start, size } = dataAt(question);
      const declared = binary?.answers.declarationOfVariable(index!) ?? "??:?";
      print(`${printable(name) || "??"}\n${start} ${size}\n${declared}\n`);
    } else if (binary && !needsDetails(style)) writeFrames(stdout, binary.answers, index!);
    else {print(
        formatDetailed(
          style,
          binary ? detailedFrames(binary.answers, index!, this.#sources) : [UNKNOWN_FRAME],
        ),
      );}
    endAnswer(stdout, style);
    flushIfFull();
  }

  #json(question: Question): unknown {
    const { kind, address, name, binary, index, module: ModuleName } = question;
    const Address = address === undefined ? undefined : hex(address);
    const failure = this.#binaries.get(ModuleName);
    if (failure instanceof ObjscopeError) return { Address, Error: { Message: failure.message }, ModuleName };
    if (kind === "FRAME") return { Address, Frame: [], ModuleName };
    if (kind === "DATA") {
      const data = dataAt(question);
      return { Address, Data: { Name: data.name, Size: hex(data.size), Start: hex(data.start) }, ModuleName };
    }
    const frames = binary && detailedFrames(binary.answers, index!, this.#sources);
    if (name) return { Loc: frames ?? [], ModuleName, SymName: name };
    return { Address, ModuleName, Symbol: frames ?? [UNKNOWN_FRAME] };
  }
}

function dataAt({ binary, index }: Question): { name: string; start: bigint; size: number } {
  return binary?.answers.data(index!) ?? { name: "", start: 0n, size: 0 };
}
