/** Replaces control characters, so that text from a cluster or a repository cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\t]/gu, "\uFFFD");
}

export function oneLine(text: string): string {
  return printable(text.trim().replace(/\s*[\r\n]\s*/g, " "));
}
