import { innermost, type Node, operand } from "./tree.ts";
import { Budget, checkLength, refuse } from "../reader.ts";

/** The arguments of the function template being printed, and of those around it. */
interface Scope {
  readonly items: readonly Node[];
  readonly outer: Scope | undefined;
}

const WHOLE_PACK = -1;
const LEADING_QUALIFIERS = /^(?: const| volatile| restrict)*/;

/** Prints a parsed name with the spacing and parentheses of GNU's tools. */
export class Printer {
  readonly #budget = new Budget();
  #scope: Scope | undefined;
  /** The innermost template whose name is being printed: a conversion's type refers ahead to its arguments. */
  #template: Node | undefined;
  #closure: Node | undefined;
  #packIndex = 0;
  /**
   * How often printing has depended on the enclosing templates. If printing a node does not raise this count,
   * the node's text is the same everywhere, and is cached.
   */
  #contextUses = 0;
  /** Whether the latest list ended in an empty pack. */
  #endedEmpty = false;
  #firstScopes?: Map<Node, Scope | undefined>;
  readonly #openParameters: Node[] = [];

  /** With `keepsFirstScopes`, a repeated `T&` is read in the template where it was first met, as by c++filt. */
  constructor(readonly keepsFirstScopes: boolean) {}

  print(node: Node): string {
    if (node.text !== undefined) return node.text;
    this.#budget.enter();
    const uses = this.#contextUses;
    const text = checkLength(this.#compose(node));
    if (uses === this.#contextUses && node.kind !== "pack") node.text = text;
    this.#budget.leave();
    return text;
  }

  #compose(node: Node): string {
    switch (node.kind) {
      case "template":
        return this.#instance(node);
      case "sequence": {
        let text = "";
        for (const item of node.items) text = checkLength(text + this.print(item));
        return text;
      }
      case "encoding":
        return this.#encoding(node);
      case "list":
      case "pack":
        return this.#list(node.items);
      case "local":
        return this.print(node.other!) + "::" + this.print(node.child!);
      case "expansion":
        return this.#expansion(node.child!);
      case "closure":
        return this.#closureSignature(node);
      case "conversion": {
        const outer = this.#scope;
        if (this.#template) this.#scope = { items: this.#template.items, outer };
        const type = this.print(node.child!);
        this.#scope = outer;
        return "operator " + type;
      }
      case "fold": {
        const outer = this.#packIndex;
        this.#packIndex = WHOLE_PACK;
        const text = this.print(node.child!);
        this.#packIndex = outer;
        return text;
      }
      case "count": {
        const size = (item: Node) =>
          item.kind === "expansion" ? this.#findPack(item.child!)?.items.length ?? 0 : 1;
        return String(node.items.reduce((sum, item) => sum + size(item), 0));
      }
    }
    return this.#declare(node, "", "");
  }

  /**
   * Joins items with commas. As in c++filt, an empty pack still gets its comma, unless only empty packs
   * follow it.
   */
  #list(items: readonly Node[]): string {
    let text = "";
    let commas = "";
    let endedEmpty = false;
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      const part = this.print(item);
      if (index > 0) commas += ", ";
      endedEmpty = part === "" ? index > 0 : item.kind === "pack" && this.#endedEmpty;
      if (part === "") continue;
      text = checkLength(text + commas + part);
      commas = "";
    }
    this.#endedEmpty = endedEmpty;
    return text;
  }

  #instance(node: Node): string {
    const outer = this.#template;
    this.#template = node;
    const name = this.print(node.child!);
    const items = this.#list(node.items);
    this.#template = outer;
    const close = !this.#endedEmpty && items.endsWith(">") ? " >" : ">";
    return name + (name.endsWith("<") ? " <" : "<") + items + close;
  }

  #encoding(node: Node): string {
    const outer = this.#scope;
    const entity = innermost(node.child!);
    const inner = entity.kind === "template" ? { items: entity.items, outer } : outer;
    const returnType = node.other;
    this.#scope = inner;
    // The return type is printed first because it comes first in the text: a `T&` that it shares with the
    // name is resolved where it is first met.
    if (returnType) this.print(returnType);
    this.#scope = outer;
    const name = this.print(node.child!);
    this.#scope = inner;
    let text = name + "(" + this.#list(node.items) + ")" + node.label;
    if (returnType) text = this.#declare(returnType, "", text);
    this.#scope = outer;
    return text;
  }

  /**
   * A type is written inside out. `modifiers` are the pointers, references and qualifiers met since the last
   * function or array, and `core` is the declarator that they apply to.
   */
  #declare(type: Node, modifiers: string, core: string): string {
    this.#budget.enter();
    const text = this.#declareKind(type, modifiers, core);
    this.#budget.leave();
    return text;
  }

  #declareKind(type: Node, modifiers: string, core: string): string {
    const child = type.child!;
    switch (type.kind) {
      case "modifier":
        return this.#declare(child, (type.other ? this.print(type.other) : type.label) + modifiers, core);
      case "reference":
        return this.#reference(type, modifiers, core);
      case "qualifier": {
        const isRepeated = modifiers[0] === " " &&
          LEADING_QUALIFIERS.exec(modifiers)![0].includes(type.label);
        return this.#declare(child, isRepeated ? modifiers : type.label + modifiers, core);
      }
      case "parameter":
        return this.#parameter(type, modifiers, core);
      case "function": {
        const signature = `(${this.#list(type.items)})${this.print(type.other!)}`;
        if (modifiers === "") return this.#declare(child, "", core + signature);
        return this.#declare(
          child,
          "",
          (modifiers[0] === " " ? " " : "\0") + wrap(modifiers, core) + signature,
        );
      }
      case "array": {
        // A qualified array is an array of qualified elements.
        const qualifiers = LEADING_QUALIFIERS.exec(modifiers)![0];
        const rest = modifiers.slice(qualifiers.length);
        const inner = rest ? ` ${wrap(rest, core)} ` : core.endsWith("]") ? core : core ? ` (${core}) ` : " ";
        return this.#declare(child, qualifiers, `${inner}[${this.print(type.other!)}]`);
      }
    }
    const text = this.print(type) + modifiers;
    return core === ""
      ? text
      : text + (core[0] === " " ? core : " " + (core[0] === "\0" ? core.slice(1) : core));
  }

  #parameter(node: Node, modifiers: string, core: string): string {
    this.#contextUses++;
    if (this.#closure) {
      const stem = this.#closure.items[node.index]?.label;
      const name = stem ? stem + node.index : `auto:${node.index + 1}`;
      return name + modifiers + (core && " " + core.replace(/^[ \0]/, ""));
    }
    const scope = this.#scope;
    const argument = this.#argument(node);
    this.#scope = scope!.outer;
    this.#openParameters.push(node);
    const text = this.#declare(argument, modifiers, core);
    this.#openParameters.pop();
    this.#scope = scope;
    return text;
  }

  #argument(parameter: Node): Node {
    const argument = this.#scope?.items[parameter.index] ?? refuse();
    if (argument.kind !== "pack" || this.#packIndex === WHOLE_PACK) return argument;
    return argument.items[this.#packIndex] ?? refuse();
  }

  #reference(node: Node, modifiers: string, core: string): string {
    const outer = this.#scope;
    const child = node.child!;
    let target = child;
    if (child.kind === "parameter" && !this.#closure) {
      this.#contextUses++;

      const scopes = this.#firstScopes ??= new Map();
      if (!scopes.has(child)) scopes.set(child, outer);
      else if (this.keepsFirstScopes && !this.#openParameters.includes(child)) {
        this.#scope = scopes.get(child);
      }
      target = this.#argument(child);
    }
    const text = target.kind === "reference"
      ? this.#declare(target.child!, (node.label === "&" ? "&" : target.label) + modifiers, core)
      : this.#declare(child, node.label + modifiers, core);
    this.#scope = outer;
    return text;
  }

  #expansion(pattern: Node): string {
    const pack = this.#findPack(pattern);
    if (!pack) return this.print(operand(pattern)) + "...";
    let text = "";
    for (let index = 0; index < pack.items.length; index++) {
      this.#packIndex = index;
      text = checkLength(text + (index > 0 ? ", " : "") + this.print(pattern));
    }
    return text;
  }

  #findPack(node: Node | undefined): Node | undefined {
    if (!node || node.text !== undefined || node.kind === "closure" || node.kind === "expansion") {
      return undefined;
    }
    if (node.kind === "parameter") {
      this.#contextUses++;
      const argument = this.#closure ? undefined : this.#scope?.items[node.index];
      return argument?.kind === "pack" ? argument : undefined;
    }
    this.#budget.enter();
    let pack = this.#findPack(node.child) ?? this.#findPack(node.other);
    for (let index = 0; !pack && index < node.items.length; index++) pack = this.#findPack(node.items[index]);
    this.#budget.leave();
    return pack;
  }

  #closureSignature(node: Node): string {
    const outer = this.#closure;
    this.#closure = node;
    const head = node.items.map((item, index) => `${this.print(item)} ${item.label}${index}`).join(", ");
    const text = `${head && `<${head}>`}(${this.print(node.child!)})`;
    this.#closure = outer;
    return text;
  }
}

/**
 * Puts a declarator in parentheses, as in `void (*f)(int)`. A NUL at the start of `core` stands for a space
 * that is left out after a star.
 */
function wrap(modifiers: string, core: string): string {
  if (core[0] === "\0") core = (modifiers.endsWith("*") ? "" : " ") + core.slice(1);
  const isMemberPointer = modifiers[0] === " " && LEADING_QUALIFIERS.exec(modifiers)![0] === "";
  return `(${isMemberPointer ? modifiers.slice(1) : modifiers}${core})`;
}
