import { halvesOf, hex } from "../../bytes/address.ts";
import { addWarning, ObjscopeError } from "../../bytes/error.ts";
import { printable } from "../../bytes/text.ts";
import { ByteWriter } from "../../bytes/writer.ts";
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
  /** The finished answer: a record, or a range of the batch's text. */
  json?: unknown;
  range?: [number, number];
}

/** Binaries that stay open. A server may be asked about thousands, and each holds its tables. */
const OPEN_BINARIES = 64;

/** Answers llvm-symbolizer's requests, about any number of binaries. */
export class LlvmSession {
  /** Takes each answer in the JSON style. */
  onJson = (answer: unknown): void => print(`${toJson(answer, this.style.isPretty ? 2 : undefined)}\n`);
  /** The least recently used comes first. */
  readonly #binaries = new Map<string, ToolBinary | ObjscopeError>();
  readonly #closedWarnings: string[] = [];
  readonly #text = new ByteWriter();
  readonly #sources = openSources();

  constructor(readonly style: Style, readonly options: SessionOptions) {}

  get warnings(): string[] {
    return [...this.#closedWarnings, ...[...this.#binaries.values()].flatMap(warningsOf)];
  }

  async open(module: string): Promise<ToolBinary> {
    const { debugDirs, downloads, index, packages } = this.options;
    const buildId = /^BUILDID:(.*)$/.exec(module)?.[1];
    const dso: Dso = openDso(buildId ?? module, { buildId, debugDirs, index, dwarfPackages: packages });
    if (downloads) await fetchMissing([dso]);
    const binary = new ToolBinary(dso, this.style);
    await dso.preload();
    this.#keep(module, binary);
    return binary;
  }

  async answer({ addresses, others, isWhole }: LineBatch): Promise<void> {
    const { module, adjustment } = this.options;
    const binary = module === undefined ? undefined : this.#binaries.get(module);
    if (binary instanceof ToolBinary && others.size === 0 && adjustment === 0n && !needsDetails(this.style)) {
      return this.#answerPlain(binary, addresses, isWhole);
    }
    const questions: Question[] = Array.from(
      addresses,
      (address, index) => parseRequest(others.get(index) ?? hex(address), module),
    );
    for (const [name, group] of Map.groupBy(questions, ({ module }) => module)) {
      await this.#resolve(name, group, isWhole);
      // The answers are made now, since the binary may be closed before their turn to be printed.
      for (const question of group) {
        const start = this.#text.length;
        if (this.style.format === "JSON") question.json = this.#json(question);
        else this.#write(question, this.#text);
        question.range = [start, this.#text.length];
        question.binary = undefined;
      }
    }
    const text = this.#text.written();
    for (const { json, range } of questions) {
      if (json) this.onJson(json);
      else stdout.bytes(text.subarray(...range!));
      flushIfFull();
    }
    this.#text.length = 0;
  }

  #keep(module: string, binary: ToolBinary | ObjscopeError): void {
    this.#binaries.delete(module);
    this.#binaries.set(module, binary);
    if (this.#binaries.size <= OPEN_BINARIES) return;
    const [[oldest, closed]] = this.#binaries;
    for (const warning of warningsOf(closed)) addWarning(this.#closedWarnings, warning);
    this.#binaries.delete(oldest);
  }

  #answerPlain(binary: ToolBinary, addresses: BigUint64Array, isWhole: boolean): void {
    const { style } = this;
    const halves = halvesOf(addresses);
    binary.resolve(addresses, isWhole);
    for (let index = 0; index < addresses.length; index++) {
      if (style.showsAddresses) writeAddress(stdout, style, halves[2 * index + 1], halves[2 * index], 1);
      writeFrames(stdout, binary.answers, index);
      endAnswer(stdout, style);
      flushIfFull();
    }
  }

  async #resolve(module: string, questions: Question[], isWhole: boolean): Promise<void> {
    if (!this.#binaries.has(module) && questions.some(({ address, name }) => address !== undefined || name)) {
      await this.open(module).catch((error) => {
        if (!(error instanceof ObjscopeError)) throw error;
        this.#keep(module, error);
        if (this.style.format !== "JSON") tell(error.message);
      });
    }
    const binary = this.#binaries.get(module);
    if (binary) this.#keep(module, binary);
    if (!(binary instanceof ToolBinary)) return;
    const addresses: bigint[] = [];
    for (const question of questions) {
      const { address, name } = question;
      const sought = address === undefined ? binary.addressOfName(name) : address - this.options.adjustment;
      if (sought === undefined) continue;
      question.binary = binary;
      question.index = addresses.push(BigInt.asUintN(64, sought)) - 1;
    }
    binary.resolve(BigUint64Array.from(addresses), isWhole);
  }

  #write(question: Question, out: ByteWriter): void {
    const { style } = this;
    const { kind, address, binary, index } = question;
    if (style.showsAddresses && address !== undefined) {
      out.text(hex(address) + (style.isPretty ? ": " : "\n"));
    }
    if (kind === "FRAME") out.text("??\n");
    else if (kind === "DATA") {
      const { name, start, size } = dataAt(question);
      const declared = binary?.answers.declarationOfVariable(index!) ?? "??:?";
      out.text(`${printable(name) || "??"}\n${start} ${size}\n${declared}\n`);
    } else if (binary && !needsDetails(style)) writeFrames(out, binary.answers, index!);
    else {out.text(
        formatDetailed(
          style,
          binary ? detailedFrames(binary.answers, index!, this.#sources) : [UNKNOWN_FRAME],
        ),
      );}
    endAnswer(out, style);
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

function warningsOf(binary: ToolBinary | ObjscopeError): readonly string[] {
  return binary instanceof ToolBinary ? binary.dso.warnings : [];
}

function dataAt({ binary, index }: Question): { name: string; start: bigint; size: number } {
  return binary?.answers.data(index!) ?? { name: "", start: 0n, size: 0 };
}
