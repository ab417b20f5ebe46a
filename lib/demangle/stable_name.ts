/** What compilers append to a copy or a piece of a function. The numbers change from build to build. */
const CLONE =
  String.raw`\.(?:(?:llvm|isra|constprop|part|lto_priv|__uniq|__part|specialized|clone)\.[0-9A-F]+|` +
  String.raw`(?:cold|localalias|argprom|argelim)(?:\.\d+)?)`;

const UNSTABLE_PARTS = [
  // A clone suffix has three spellings: `f.cold` in C, `f() [clone .cold]` from c++filt, and `f() (.cold)`
  // from LLVM's demanglers.
  new RegExp(`(?:${CLONE}){1,16}$`),
  / \[clone \.[\w.]+\]/g,
  new RegExp(String.raw` \((?:${CLONE}){1,16}\)$`),
  // Rust's hash of a function, and of a crate.
  /::h[0-9a-f]{16}$/,
  /(?<=\w)\[[0-9a-f]{8,16}\](?=::)/g,
  // The hash of a BPF program's instructions.
  /(?<=^bpf_prog)_[0-9a-f]{16}(?=_)/,
  // The number and address of a Java lambda's class.
  /(?<=\$\$Lambda)(?:\$\d+)?[/.]0x[0-9a-f]+/g,
  // The tier of V8 that compiled a function, which depends on how hot the function has become.
  /(?<=^(?:JS|LazyCompile|Function|Script|Eval):)[~^+*]'?/,
];

/** A function's name without the parts that change when the same source is built or run again. */
export function stableName(name: string): string {
  return UNSTABLE_PARTS.reduce((text, part) => text.replace(part, ""), name) || name;
}
