import { type Command, type Flag, flagSpellings, takesValue } from "./command.ts";

type Commands = readonly (readonly [name: string, command: Command])[];
type Described = readonly [word: string, description: string];

/** Each shell's completion script. It is static, so that pressing Tab does not start objscope. */
export const COMPLETION_SCRIPTS: Readonly<Record<string, (commands: Commands) => string>> = {
  bash,
  zsh,
  fish,
};

const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The words that may follow each unfinished command name; the empty name comes first. */
function menus(commands: Commands): Map<string, Described[]> {
  const top = new Map<string, string>();
  const groups = new Map<string, Described[]>();
  for (const [name, { summary }] of commands) {
    const [first, second] = name.split(" ");
    if (second) groups.set(first, [...groups.get(first) ?? [], [second, summary]]);
    top.set(first, second ? `${first} ${groups.get(first)!.map(([word]) => word).join(", ")}` : summary);
  }
  const shells = Object.keys(COMPLETION_SCRIPTS).map((shell): Described => [shell, `For ${shell}`]);
  const own: Described[] = [["help", "Describe a command"], ["--help", "List the commands"], [
    "--version",
    "Print the version",
  ], ["--licenses", "Print the licence notices"]];
  return new Map([["", [...top, ...own]], ["help", [...top]], ["completions", shells], ...groups]);
}

function flagsOf({ flags }: Command): { spellings: string[]; flag: Flag }[] {
  return Object.entries<Flag>({ ...flags, help: { help: "Print help", short: "h" } })
    .map(([key, flag]) => ({ spellings: flagSpellings(key, flag), flag }));
}

function valueKind({ value = "", choices }: Flag): "choices" | "folder" | "file" | "other" {
  return choices
    ? "choices"
    : value === "DIR"
    ? "folder"
    : /FILE|PATH|OBJECT|BTF/.test(value)
    ? "file"
    : "other";
}

/** A `case` pattern for `"FIRST SECOND"`. */
const namePattern = (name: string) => name.includes(" ") ? quote(name) : `${quote(`${name} `)}*`;

function bash(commands: Commands): string {
  const menuCases = [...menus(commands)].map(([name, words]) =>
    `    ${quote(name)}) words=${quote(words.map(([word]) => word).join(" "))} ;;`
  );
  const commandCases = commands.map(([name, command]) => {
    const flags = flagsOf(command);
    const values = flags.filter(({ flag }) => flag.choices).map(({ spellings, flag }) =>
      `${spellings.join("|")}) words=${quote(flag.choices!.join(" "))} ;; `
    );
    const all = quote(flags.flatMap(({ spellings }) => spellings).join(" "));
    return `    ${namePattern(name)}) flags=${all}; case $previous in ${values.join("")}esac ;;`;
  });
  return `_objscope() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} words= flags= IFS=' '
  # Bash splits --flag=value into three words.
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD-2]}
  case "\${COMP_WORDS[*]:1:COMP_CWORD-1}" in
${menuCases.join("\n")}
  esac
  [[ $words ]] || case "\${COMP_WORDS[1]} \${COMP_WORDS[2]}" in
${commandCases.join("\n")}
  esac
  [[ -z $words && $current == -* ]] && words=$flags
  # With no reply, bash completes file names.
  IFS=$' \\n'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _objscope objscope
`;
}

function zsh(commands: Commands): string {
  const menuCases = [...menus(commands)].map(([name, words]) =>
    `    ${quote(name)}) menu=(${words.map((each) => quote(each.join(":"))).join(" ")}) ;;`
  );
  const commandCases = commands.map(([name, command]) => {
    const specifications = flagsOf(command).flatMap(({ spellings, flag }) => {
      const action = {
        choices: `(${flag.choices?.join(" ")})`,
        folder: "_files -/",
        file: "_files",
        other: " ",
      };
      const value = takesValue(flag)
        ? `:${(flag.value ?? "value").replaceAll(":", "\\:")}:${action[valueKind(flag)]}`
        : "";
      return spellings.map((spelling) => {
        const joiner = value && (spelling.startsWith("--") ? "=" : "+");
        return quote(
          `${flag.repeats ? "*" : ""}${spelling}${joiner}[${flag.help.replace(/[[\]\\]/g, "\\$&")}]${value}`,
        );
      });
    });
    return `    ${namePattern(name)}) depth=${name.split(" ").length} flags=(\n      ${
      specifications.join("\n      ")
    }) ;;`;
  });
  return `#compdef objscope
_objscope() {
  local -a menu flags
  local depth=1
  case "\${(j: :)words[2,CURRENT-1]}" in
${menuCases.join("\n")}
  esac
  (( $#menu )) && { _describe command menu; return }
  case "$words[2] $words[3]" in
${commandCases.join("\n")}
  esac
  shift $depth words
  (( CURRENT -= depth ))
  _arguments -s -S $flags '*:file:_files'
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _objscope "$@"; else compdef _objscope objscope; fi
`;
}

function fish(commands: Commands): string {
  const text = (each: string) => `'${each.replace(/['\\]/g, "\\$&")}'`;
  const menuLines = [...menus(commands)].flatMap(([name, words]) =>
    words.map(([word, description]) =>
      `complete -c objscope -f -n ${text(`__objscope_after "${name}"`)} -a ${text(word)} -d ${
        text(description)
      }`
    )
  );
  const flagLines = commands.flatMap(([name, command]) =>
    flagsOf(command).map(({ spellings, flag }) => {
      const names = spellings.map((each) => each.startsWith("--") ? `-l ${each.slice(2)}` : `-s ${each[1]}`);
      const values = {
        choices: `-x -a ${text(flag.choices?.join(" ") ?? "")}`,
        folder: "-x -a '(__fish_complete_directories (commandline -ct))'",
        file: "-r",
        other: "-x",
      };
      const parts = [...names, ...takesValue(flag) ? [values[valueKind(flag)]] : []];
      return `complete -c objscope -n ${text(`__objscope_within "${name}"`)} ${parts.join(" ")} -d ${
        text(flag.help)
      }`;
    })
  );
  return `function __objscope_after
    set -l words (commandline -opc)
    test "$words[2..]" = "$argv"
end
function __objscope_within
    set -l words (commandline -opc)
    string match -q -- "$argv *" "$words[2..] "
end
${[...menuLines, ...flagLines].join("\n")}
`;
}
