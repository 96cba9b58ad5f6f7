import { Argument, type Command } from "commander";
import { complete } from "../completion/complete.ts";
import { COMPLETION_SCRIPTS } from "../completion/scripts.ts";
import { print } from "../output/print.ts";
import { ExitCode } from "../program/errors.ts";
import { examples } from "../program/help.ts";

export function register(program: Command): void {
  program
    .command("completion")
    .description("Print a shell's completion script")
    .addArgument(new Argument("<shell>").choices(Object.keys(COMPLETION_SCRIPTS)))
    .addHelpText(
      "after",
      examples(
        ["In ~/.bashrc or ~/.zshrc", 'eval "$(flotilla completion bash)"'],
        ["For fish", "flotilla completion fish > ~/.config/fish/completions/flotilla.fish"],
      ),
    )
    .action((shell: keyof typeof COMPLETION_SCRIPTS) => print([COMPLETION_SCRIPTS[shell]]));

  program
    .command("__complete", { hidden: true })
    .argument("[words...]")
    .action(async (words: string[]) => {
      const found = await complete(program, words, async (argument, given) =>
        (await import("../completion/look-up.ts")).lookUp(argument, given),
      );
      print(found);
      if (found.length === 0) process.exitCode = ExitCode.failed;
    });
}
