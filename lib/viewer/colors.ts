import type { FunctionKind } from "./schema.ts";

/** The first hue, the range of hues and the saturation of each kind of code. */
const TONES: Record<FunctionKind, readonly [hue: number, range: number, saturation: number]> = {
  user: [16, 30, 88],
  inlined: [268, 28, 62],
  kernel: [196, 26, 72],
  jit: [118, 44, 48],
  unnamed: [220, 0, 8],
  omitted: [220, 0, 0],
};

export const KIND_NAMES: Record<FunctionKind, string> = {
  user: "Native",
  inlined: "Inlined",
  kernel: "Kernel",
  jit: "JIT",
  unnamed: "No name",
  omitted: "Left out",
};

/** Every fill below has a contrast of at least 4.5 to 1 with this. */
export function inkColor(isDark: boolean): string {
  return isDark ? "#f6f7f9" : "#16181d";
}

function hsl(hue: number, saturation: number, lightness: number): string {
  return `hsl(${Math.round(hue)},${Math.round(saturation)}%,${Math.round(lightness)}%)`;
}

/** The kind chooses the hue and the name varies it, so that neighbours differ and a function keeps its colour. */
export function functionColor(kind: FunctionKind, name: string, isDark: boolean): string {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  const [hue, range, saturation] = TONES[kind];
  const [first, second] = [(hash >>> 8 & 255) / 255, (hash >>> 16 & 255) / 255];
  return isDark
    ? hsl(hue + range * first, 0.68 * saturation, 26 + 5 * second)
    : hsl(hue + range * first, saturation, 72 + 9 * second);
}

/** `change` runs from -1, for what has gone, to 1, for what is new. Red and blue are apart for colour-blind eyes too. */
export function changeColor(change: number, isDark: boolean): string {
  const strength = Math.min(1, 1.5 * Math.abs(change));
  const hue = change > 0 ? 4 : 212;
  return isDark
    ? hsl(hue, 4 + 62 * strength, 24 + 16 * strength)
    : hsl(hue, 8 + 82 * Math.sqrt(strength), 89 - 19 * strength);
}

export function matchColor(isDark: boolean): string {
  return isDark ? hsl(312, 66, 40) : hsl(312, 92, 78);
}

/** For the frames that a search does not match. */
export function fadedColor(isDark: boolean): string {
  return isDark ? hsl(222, 9, 21) : hsl(222, 14, 91);
}
