import { LIMITS } from "../../bytes/limits.ts";
import { isDigit, isLower, refuse } from "../reader.ts";

// The parameters of RFC 3492, section 5.
const BASE = 36;
const MIN_THRESHOLD = 1;
const MAX_THRESHOLD = 26;

/** Decodes Punycode as Rust writes it, with an underscore for the hyphen. */
export function decodePunycode(text: string): string {
  // Each insertion moves the characters after it, so the work is quadratic and the length is capped.
  if (text.length ** 2 > LIMITS.demangledLength * 16) refuse();
  const split = text.lastIndexOf("_");
  const characters = [...text.slice(0, Math.max(split, 0))];
  let codePoint = 0x80;
  let bias = 72;
  for (let at = split + 1, position = 0; at < text.length; position++) {
    let delta = 0;
    for (let weight = 1, step = BASE;; step += BASE) {
      const digit = digitValue(text[at++] ?? "");
      delta += digit * weight;
      const threshold = Math.min(Math.max(step - bias, MIN_THRESHOLD), MAX_THRESHOLD);
      if (digit < threshold) break;
      weight *= BASE - threshold;
    }
    const places = characters.length + 1;
    const isFirst = codePoint === 0x80 && position === 0;
    codePoint += Math.floor((position + delta) / places);
    if (!(codePoint <= 0x10ffff)) refuse();
    position = (position + delta) % places;
    characters.splice(position, 0, String.fromCodePoint(codePoint));
    bias = adaptBias(delta, places, isFirst);
  }
  return characters.join("");
}

function digitValue(character: string): number {
  return isLower(character)
    ? character.charCodeAt(0) - 97
    : isDigit(character)
    ? Number(character) + 26
    : refuse();
}

function adaptBias(delta: number, count: number, isFirst: boolean): number {
  let scaled = Math.floor(delta / (isFirst ? 700 : 2));
  scaled += Math.floor(scaled / count);
  let bias = 0;
  for (; scaled > ((BASE - MIN_THRESHOLD) * MAX_THRESHOLD) >> 1; bias += BASE) {
    scaled = Math.floor(scaled / (BASE - MIN_THRESHOLD));
  }
  return bias + Math.floor(BASE * scaled / (scaled + 38));
}
