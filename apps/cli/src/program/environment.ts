import { describeError } from "@flotilla/runtime";
import type { Command, Option } from "commander";
import { usageError } from "./errors.ts";

export function variableOf(longFlag: string): string {
  return `FLOTILLA_${longFlag.slice(2).toUpperCase().replaceAll("-", "_")}`;
}

const withoutVariable = new WeakSet<Option>();

/** For a flag whose variable is commonly set for other commands, and would change what this one does. */
export function typedOnly(option: Option): Option {
  withoutVariable.add(option);
  return option;
}

/** Lets each flag of the command that is about to run come from its FLOTILLA_* variable. */
export function bindEnvironment(command: Command): void {
  for (const option of command.options) {
    const variable = variableOf(option.long ?? "");
    const text = process.env[variable];
    if (!text || withoutVariable.has(option)) continue;
    // Commander raises this event unless the command line gave the flag. Its own handler is of no use:
    // it turns a switch on whenever the variable is set, so that FLOTILLA_PRUNE=false would prune.
    option.env(variable);
    command.on(`optionEnv:${option.name()}`, () => {
      try {
        apply(command, option, text);
      } catch (error) {
        throw usageError(`${variable} is invalid. ${describeError(error)}`);
      }
    });
  }
  command.hook("preSubcommand", (_, subcommand) => bindEnvironment(subcommand));
}

function apply(command: Command, option: Option, text: string): void {
  const name = option.attributeName();
  const set = (value: unknown): void => void command.setOptionValueWithSource(name, value, "env");
  if (option.parseArg) set(option.parseArg(text, undefined));
  else if (option.required || option.optional) set(option.variadic ? [text] : text);
  else if (isOn(text)) set(!option.negate);
  else if (!option.negate && command.getOptionValue(name) === true) set(false);
}

function isOn(text: string): boolean {
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off)$/i.test(text)) return false;
  throw new Error("Expected true or false.");
}
