import type { Command } from "commander";
import { version } from "../../../../package.json";
import { present } from "../output/print.ts";
import { didYouMean } from "../output/suggest.ts";
import { childNamed } from "../program/connection-flags.ts";
import { usageError } from "../program/errors.ts";
import { type OutputOptions, outputOption } from "../program/options.ts";

export function register(program: Command): void {
  program
    .command("version")
    .description("Print the version of this program")
    .addOption(outputOption())
    .action(({ output }: OutputOptions) => present(output, { version }, () => [version]));
  // Commander's own help command reads only the first word.
  program
    .helpCommand(false)
    .command("help")
    .description("Show a command's help")
    .argument("[command...]", "such as: app sync")
    .action((words: string[]) => words.reduce(descend, program).outputHelp());
}

function descend(command: Command, word: string): Command {
  if (command.commands.length === 0) return command;
  const child = childNamed(command, word);
  if (child) return child;
  const names = command
    .createHelp()
    .visibleCommands(command)
    .map((one) => one.name());
  throw usageError(`${command.name()} has no command "${word}"${didYouMean(word, names)}`);
}
