export type YamlErrorCode = "syntax" | "encoding" | "limit" | "unrepresentable";

/** Reads `origin:line: reason`. It never quotes a line of the input, which may hold a secret. */
export class YamlError extends Error {
  override readonly name = "YamlError";

  constructor(
    readonly code: YamlErrorCode,
    readonly reason: string,
    readonly origin?: string,
    readonly line?: number,
  ) {
    super(`${describePlace(origin, line)}${reason}`);
  }
}

function describePlace(origin: string | undefined, line: number | undefined): string {
  if (origin === undefined) return line === undefined ? "" : `line ${line}: `;
  return line === undefined ? `${origin}: ` : `${origin}:${line}: `;
}

/** How many line feeds `text` has from `start` up to `end`. */
export function countLines(text: string, start: number, end: number): number {
  let count = 0;
  for (let at = text.indexOf("\n", start); at !== -1 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
