const OPTIONS = {
  "D": { dynamic: true },
  "C": { demangle: true },
  "S": { sizes: true },
  "n": { sort: "address" },
  "p": { sort: "none" },
  "r": { reverse: true },
  "g": { externalOnly: true },
  "u": { undefinedOnly: true },
  "--defined-only": { definedOnly: true },
  "a": { debugSymbols: true },
  "--size-sort": { sort: "size" },
  "--special-syms": { specialSymbols: true },
};

/** The options of `listSymbols` that nm's flags stand for. */
export function optionsOfFlags(flags) {
  const keys = flags.flatMap((flag) => flag.startsWith("--") ? [flag] : [...flag.slice(1)]);
  return Object.assign({}, ...keys.map((key) => OPTIONS[key]));
}

/** Each `nm FLAGS FILE` line of a fixture, with the lines after it. */
export function recordedRuns(text) {
  return text.split(/^nm /m).slice(1).map((run) => {
    const words = run.slice(0, run.indexOf("\n")).split(" ");
    return { file: words.pop(), flags: words, expected: run.slice(run.indexOf("\n") + 1) };
  });
}
