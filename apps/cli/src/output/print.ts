import type { Format } from "../program/options.ts";

export function print(lines: readonly string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${lines.join("\n")}\n`);
}

/** A remark for people, kept out of what a pipe reads. */
export function note(line: string): void {
  print([line], process.stderr);
}

export function isData(format: Format | undefined): boolean {
  return format === "json" || format === "yaml";
}

/** Prints `data` as JSON or YAML if that was asked for, else the lines for people. */
export async function present(
  format: Format | undefined,
  data: unknown,
  lines: () => string[],
): Promise<void> {
  if (!isData(format)) return print(lines());
  const json = JSON.stringify(data, undefined, 2);
  if (format === "json") return print([json]);
  const { dumpYaml } = await import("@flotilla/yaml");
  process.stdout.write(dumpYaml(JSON.parse(json)));
}

/** Joins the blocks that are not empty, with a blank line between them. */
export function sections(...blocks: (readonly string[])[]): string[] {
  return blocks
    .filter((block) => block.length > 0)
    .flatMap((block, index) => (index > 0 ? ["", ...block] : block));
}
