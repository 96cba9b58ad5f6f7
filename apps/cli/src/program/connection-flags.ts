import { Command, type Option } from "commander";
import { usageError } from "./errors.ts";
import { addCoordinatorOptions, addHubOptions } from "./options.ts";

/** The flags that say where the hub and the coordinator are. Each takes a value. */
export const CONNECTION_FLAGS: readonly Option[] = addCoordinatorOptions(
  addHubOptions(new Command()),
).options;

/**
 * Moves connection flags from before the command to just after it, as `kubectl` and `argocd` take them in
 * either place. One that the command has no use for is dropped, so that a shell alias can carry them all.
 */
export function withConnectionLast(program: Command, args: readonly string[]): string[] {
  const rest = [...args];
  const path: string[] = [];
  const flags: { readonly long: string; readonly value: string }[] = [];
  let command = program;
  for (let word = rest[0]; word !== undefined && command.commands.length > 0; word = rest[0]) {
    const child = childNamed(command, word);
    const [, name, joined] = /^(--[a-z-]+|-[a-z])(?:(?:=|(?<=^-.)(?=.))(.*))?$/s.exec(word) ?? [];
    const long = name && CONNECTION_FLAGS.find((flag) => flag.long === name || flag.short === name)?.long;
    if (!child && !long) break;
    rest.shift();
    if (child) {
      command = child;
      path.push(word);
    } else if (long) {
      const value = joined ?? rest.shift();
      if (value === undefined) throw usageError(`${name} needs a value`);
      flags.push({ long, value });
    }
  }
  const taken = flags.filter(({ long }) => command.options.some((option) => option.long === long));
  return [...path, ...taken.flatMap(({ long, value }) => [long, value]), ...rest];
}

export function childNamed(command: Command, word: string): Command | undefined {
  return command.commands.find((child) => child.name() === word || child.aliases().includes(word));
}
