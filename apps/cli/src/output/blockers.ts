import type { ApiBlocker } from "@flotilla/proto";
import { paint } from "./colour.ts";
import { oneLine } from "./text.ts";

/** Each cause, with its remedy below it. */
export function blockerLines(blockers: readonly ApiBlocker[]): string[] {
  return blockers.flatMap(({ message, hint }) => [
    `- ${oneLine(message)}`,
    ...(hint ? [paint("dim", `  ${oneLine(hint)}`)] : []),
  ]);
}
