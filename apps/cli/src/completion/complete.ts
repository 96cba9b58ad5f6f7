import type { Command, Option } from "commander";
import { variableOf } from "../program/environment.ts";

/** The flags typed so far, or set by variables, by their names in camel case. */
export type Given = Readonly<Record<string, string | undefined>>;

/** Names that only a server knows, for an argument called `app` or `shard`. */
export type LookUp = (argument: string, given: Given) => Promise<readonly string[]>;

/** What may follow `words`, the last of which is being typed. */
export async function complete(
  program: Command,
  words: readonly string[],
  lookUp: LookUp,
): Promise<string[]> {
  const current = words.at(-1) ?? "";
  const { command, position, open, typed } = walk(program, words.slice(0, -1));
  const candidates = async (): Promise<readonly string[]> => {
    if (open) return open.argChoices ?? [];
    const help = command.createHelp();
    if (current.startsWith("-")) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
    if (command.commands.length > 0) return help.visibleCommands(command).map((child) => child.name());
    const last = command.registeredArguments.at(-1);
    const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
    if (!argument) return [];
    const given = command.options.map((option) => [
      option.attributeName(),
      typed.get(option) ?? (process.env[variableOf(option.long ?? "")] || option.defaultValue),
    ]);
    return argument.argChoices ?? lookUp(argument.name(), Object.fromEntries(given));
  };
  return (await candidates()).filter((candidate) => candidate.startsWith(current));
}

interface Place {
  command: Command;
  position: number;
  /** The flag whose value comes next. */
  open?: Option;
  readonly typed: Map<Option, string>;
}

function walk(program: Command, words: readonly string[]): Place {
  const place: Place = { command: program, position: 0, typed: new Map() };
  // bash splits `--flag=value` into three words.
  for (const word of words.flatMap((one) => (one === "=" ? [] : one.split(/(?<=^--[a-z-]+)=/)))) {
    const child = place.command.commands.find((one) => one.name() === word || one.aliases().includes(word));
    if (place.open) {
      place.typed.set(place.open, word);
      place.open = undefined;
    } else if (word.startsWith("-")) {
      place.open = place.command.options.find(
        ({ long, short, required }) => required && (long === word || short === word),
      );
    } else if (child) place.command = child;
    else place.position++;
  }
  return place;
}
