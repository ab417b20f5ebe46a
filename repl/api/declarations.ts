import type { Api, Documented } from "./model.ts";

/** The text of a .d.ts file for the module "objscope". */
export function declarationsText(api: Api, heading = "The API of objscope."): string {
  const blocks = api.map((declaration) => {
    const { isExported, signature, members } = declaration;
    const isType = /^(interface|type) /.test(signature);
    const head = `${comment(declaration, "")}${isExported ? "export " : ""}${
      isType ? "" : "declare "
    }${signature}`;
    if (!members) return `${head};\n`;
    return `${head} {\n${
      members.map((member) => `${comment(member, "  ")}  ${member.signature};\n`).join("")
    }}\n`;
  });
  // Without the empty export, a .d.ts file exports all that it declares.
  const preface = `// ${heading}\n// deno-lint-ignore-file\n`;
  return [`${preface}// deno-fmt-ignore-file\nexport {};\n`, ...blocks].join("\n");
}

function comment({ doc, examples }: Documented, indent: string): string {
  const text = [doc, ...examples.map((example) => `@example\n${example}`)].filter(Boolean).join("\n\n");
  if (!text.includes("\n")) return text && `${indent}/** ${text} */\n`;
  const lines = text.split("\n").map((line) => `${indent} * ${line}`.trimEnd());
  return `${indent}/**\n${lines.join("\n")}\n${indent} */\n`;
}
