/** Returns `array` if it has `length` elements, or else a longer copy. The original is then unusable. */
export function withRoom<T extends Int32Array<ArrayBuffer> | Float64Array<ArrayBuffer>>(
  array: T,
  length: number,
): T {
  if (length <= array.length) return array;
  // Unlike a copy, a transfer frees the old memory at once.
  const bytes = array.BYTES_PER_ELEMENT * Math.max(length, array.length * 2);
  return new (array.constructor as new (buffer: ArrayBuffer) => T)(array.buffer.transferToFixedLength(bytes));
}
