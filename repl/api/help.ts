import { ObjscopeError } from "../../lib/bytes/error.ts";
import { didYouMean } from "../../lib/commands/cli/suggest.ts";
import { isRecord } from "../../lib/render/show/inline.ts";
import { type Layout, shorten, wrapped } from "../../lib/render/show/layout.ts";
import { type Api, type Declaration, type Documented, membersOf, publicNames } from "./model.ts";

const PROMPT_HELP = `At the prompt:
  help(x)         Describe a function, a handle, a method, a record or a name: help(openElf), help("Section")
  show(x)         Print all of a value; page(x) or .page [CODE] does so in $PAGER
  _, _error       The last value, and the last error
  .edit           Edit the last input in $EDITOR; Ctrl-X Ctrl-E edits the one being typed
  .load FILE      Run a file here
  .save FILE      Write the inputs that worked as a script for "objscope run"
  .exit           Leave, as Ctrl-D does
  Tab completes, Ctrl-R searches the history, Ctrl-_ undoes, Alt-Enter adds a line, Ctrl-C stops.`;

/** Every function in a line, every type by name, and the prompt's own commands. */
export function overviewText(api: Api, { columns, paint }: Layout): string {
  const exported = [
    ...new Map(api.filter(({ isExported }) => isExported).map((each) => [each.name, each])).values(),
  ];
  const values = exported.filter(({ isValue }) => isValue).sort((a, b) =>
    Number(b.name.startsWith("open")) - Number(a.name.startsWith("open")) || (a.name < b.name ? -1 : 1)
  );
  const width = Math.max(...values.map(({ name }) => name.length)) + 2;
  const types = exported.filter(({ isValue }) => !isValue).map(({ name }) => name).sort().join(" ");
  return [
    "Functions:",
    ...values.map(({ name, doc }) =>
      `  ${paint("bold", name.padEnd(width))}${shorten(firstSentence(doc), columns - width - 2)}`
    ),
    "\nTypes:",
    ...wrapped(types, Math.min(columns, 100) - 3).map((line) => `  ${line}`),
    `\n${PROMPT_HELP}`,
  ].join("\n");
}

/**
 * Describes a name or a value. A method does not know its class, so it is looked for on `handles` first,
 * and then by its name alone.
 */
export function topicText(api: Api, topic: unknown, handles: readonly unknown[], layout: Layout): string {
  const names = typeof topic === "string"
    ? [topic.trim().replace(/\(\)$/, "")]
    : namesOf(api, topic, handles);
  const texts = names.flatMap((name) => textsOf(api, name, layout));
  if (texts.length > 0) return texts.join("\n\n");
  const cause = typeof topic === "string"
    ? `no help on "${topic}"${didYouMean(topic, publicNames(api))}`
    : "no help on that value: it is not one of objscope's functions, handles or records";
  throw new ObjscopeError("not-found", `${cause} (help() lists them)`);
}

function namesOf(api: Api, value: unknown, handles: readonly unknown[]): string[] {
  if (typeof value === "function") {
    const owner = handles.find((each) =>
      Object(each) === each && methodOf(each as object, value.name) === value
    );
    return [owner && className(api, owner) ? `${className(api, owner)}.${value.name}` : value.name];
  }
  if (Array.isArray(value)) return value.length > 0 ? namesOf(api, value[0], handles) : [];
  if (typeof value !== "object" || value === null) return [];
  const name = className(api, value);
  if (name || !isRecord(value)) return name ? [name] : [];
  const keys = Object.keys(value);
  const fits = ({ name, members }: Declaration) => {
    const all = members ? membersOf(api, name) : [];
    return keys.length > 0 && keys.every((key) => all.some((member) => member.name === key)) &&
      all.every((member) => keys.includes(member.name) || member.signature.includes(`${member.name}?`));
  };
  return api.filter(fits).map(({ name }) => name);
}

/** The documented class that an object belongs to. A bundler may put `_` before a name, or a number after. */
export function className(api: Api, value: object): string | undefined {
  for (
    let prototype = Object.getPrototypeOf(value);
    prototype;
    prototype = Object.getPrototypeOf(prototype)
  ) {
    const name = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value?.name;
    if (typeof name !== "string") continue;
    const plain = name.replace(/^_|\d+$/g, "");
    if (api.some((each) => each.name === plain && each.members)) return plain;
  }
  return undefined;
}

function methodOf(object: object | null, name: string): unknown {
  if (object === null) return undefined;
  return Object.getOwnPropertyDescriptor(object, name)?.value ??
    methodOf(Object.getPrototypeOf(object), name);
}

function textsOf(api: Api, name: string, layout: Layout): string[] {
  const declarations = api.filter((each) => each.name === name);
  if (declarations.length > 0) return declarations.map((each) => declarationText(api, each, layout));
  const [member, owner] = name.split(".").reverse();
  return api.filter((each) => owner ? each.name.toLowerCase() === owner.toLowerCase() : each.isExported)
    .flatMap((
      { name },
    ) =>
      membersOf(api, name).filter((each) => each.name === member).map((each) =>
        entryText({ ...each, signature: `${name}.${memberSignature(each)}` }, layout)
      )
    );
}

function entryText({ signature, doc, examples }: Documented, { paint, columns }: Layout): string {
  const indented = (text: string) => text.replace(/^(?=.)/gm, "  ");
  return [
    paint("bold", signature) + (doc && `\n${indented(refilled(doc, columns - 2))}`),
    ...examples.map((example) => `  Example:\n${paint("cyan", indented(indented(example)))}`),
  ].join("\n\n");
}

function declarationText(api: Api, declaration: Declaration, layout: Layout): string {
  const { paint, columns } = layout;
  const lines = membersOf(api, declaration.name).map((member) => {
    const signature = memberSignature(member);
    const summary = firstSentence(member.doc);
    const below = wrapped(summary, columns - 6).map((line) => `\n      ${paint("dim", line)}`).join("");
    const isBeside = signature.length <= 40 && summary.length + 44 <= Math.min(columns, 120);
    if (summary === "") return `  ${signature}`;
    return `  ${isBeside ? signature.padEnd(42) + paint("dim", summary) : signature + below}`;
  });
  return entryText(declaration, layout) + (lines.length > 0 ? `\n\n${lines.join("\n")}` : "");
}

/** A comment's lines were broken for the source's width. Paragraphs and list items stay apart. */
function refilled(doc: string, width: number): string {
  if (width === Infinity) return doc;
  const paragraphs = doc.replace(/(?<=.)\n(?!\n| *- ) */g, " ").split("\n");
  return paragraphs.map((text) => wrapped(text, Math.min(width, 110)).join("\n")).join("\n");
}

function memberSignature({ signature }: Documented): string {
  return signature.replace(/\breadonly /g, "");
}

function firstSentence(doc: string): string {
  return doc.replace(/\s+/g, " ").split(/(?<=[^.]\.) (?=[A-Z`.])/)[0];
}
