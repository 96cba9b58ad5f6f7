import { infoOf, type Operation } from "@flotilla/proto";

// Argo CD's CRD drops unknown fields, so what a sync must remember goes into the operation's `info`.

/** The words that `withInfo` has stored under `name`. */
export function infoWords(operation: Operation | undefined, name: string): string[] | undefined {
  return infoOf(operation, name)?.split(" ");
}

/** The operation with these words under `name`. Without any, the entry is removed. */
export function withInfo(operation: Operation, name: string, words: readonly string[]): Operation {
  if (words.length === 0 && !infoWords(operation, name)) return operation;
  const others = operation.info?.filter((entry) => entry.name !== name) ?? [];
  const info = words.length > 0 ? [...others, { name, value: words.join(" ") }] : others;
  return { ...operation, info: info.length > 0 ? info : undefined };
}
