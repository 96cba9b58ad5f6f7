import type { Command, Option } from "commander";
import { CONNECTION_FLAGS, childNamed } from "../program/connection-flags.ts";
import { variableOf } from "../program/environment.ts";

/** The flags typed so far, or set by variables, by their names in camel case. */
export type Given = Readonly<Record<string, string | undefined>>;

/** The flags whose values complete as the argument of this name does. */
const NAMED_BY_FLAG: Readonly<Record<string, string>> = {
  cluster: "cluster",
  "dest-name": "cluster",
  project: "project",
  repo: "repo",
};

/** Names that only a server knows, for an argument called `app`, `cluster` or the like. */
export type LookUp = (argument: string, given: Given) => Promise<readonly string[]>;

/** What may follow `words`, the last of which is being typed. */
export async function complete(
  program: Command,
  words: readonly string[],
  lookUp: LookUp,
): Promise<string[]> {
  const current = words.at(-1) ?? "";
  // bash splits `--flag=value` into three words.
  const before = words.slice(0, -1).flatMap((one) => (one === "=" ? [] : one.split(/(?<=^--[a-z-]+)=/)));
  const { command, position, open, typed } = walk(program, before);
  const given: Given = Object.fromEntries(
    command.options.map((option) => [
      option.attributeName(),
      typed.get(option.attributeName()) ??
        (process.env[variableOf(option.long ?? "")] || option.defaultValue),
    ]),
  );
  const candidates = async (): Promise<readonly string[]> => {
    if (open) {
      const names = NAMED_BY_FLAG[open.name()];
      return open.argChoices ?? (names ? lookUp(names, given) : []);
    }
    const help = command.createHelp();
    if (current.startsWith("-")) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
    if (command.commands.length > 0) return help.visibleCommands(command).map((child) => child.name());
    if (command.name() === "help")
      return complete(program, words.toSpliced(words.indexOf("help"), 1), async () => []);
    const last = command.registeredArguments.at(-1);
    const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
    if (!argument) return [];
    return argument.argChoices ?? lookUp(argument.name(), given);
  };
  return (await candidates()).filter((candidate) => candidate.startsWith(current));
}

interface Place {
  command: Command;
  position: number;
  /** The flag whose value comes next. */
  open?: Option;
  readonly typed: Map<string, string>;
}

function walk(program: Command, words: readonly string[]): Place {
  const place: Place = { command: program, position: 0, typed: new Map() };
  for (const word of words) {
    const child = childNamed(place.command, word);
    if (place.open) {
      place.typed.set(place.open.attributeName(), word);
      place.open = undefined;
    } else if (word.startsWith("-")) {
      place.open = [...place.command.options, ...CONNECTION_FLAGS].find(
        ({ long, short, required }) => required && (long === word || short === word),
      );
    } else if (child) place.command = child;
    else place.position++;
  }
  return place;
}
