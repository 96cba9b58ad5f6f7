/** Text for `addHelpText("after", ...)`: each example is a comment and a command line. */
export function examples(...entries: readonly (readonly [comment: string, line: string])[]): string {
  return `\nExamples:\n${entries.map(([comment, line]) => `  # ${comment}\n  ${line}`).join("\n\n")}`;
}
