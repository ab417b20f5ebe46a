/** Shortens a label to `room` characters. The end of a scoped name says the most, so the outer scopes go first. */
export function fitted(label: string, room: number): string {
  if (label.length <= room) return label;
  if (room < 3) return "";
  const scopes = /^(?:(?:\w+|\(anonymous namespace\))(?:<…>)?::)+/.exec(label)?.[0].split("::") ?? [];
  let text = label;
  for (let count = 1, at = 0; count < scopes.length && text.length > room; count++) {
    text = `…${label.slice(at += scopes[count - 1].length + 2)}`;
  }
  return text.length <= room ? text : `${text.slice(0, room - 1)}…`;
}
