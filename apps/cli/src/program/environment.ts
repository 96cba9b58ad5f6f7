import type { Command } from "commander";
import { usageError } from "./errors.ts";

export function variableOf(longFlag: string): string {
  return `FLOTILLA_${longFlag.slice(2).toUpperCase().replaceAll("-", "_")}`;
}

/** Lets each flag of the command that is about to run come from its FLOTILLA_* variable. */
export function bindEnvironment(command: Command): void {
  for (const option of command.options) {
    if (option.long === undefined) continue;
    const variable = variableOf(option.long);
    const value = process.env[variable];
    if (!value) continue;
    // Commander turns a switch on whenever its variable is set, so FLOTILLA_PRUNE=false would prune.
    if (option.required || option.optional || isOn(variable, value)) option.env(variable);
  }
  command.hook("preSubcommand", (_, subcommand) => bindEnvironment(subcommand));
}

function isOn(variable: string, value: string): boolean {
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (/^(0|false|no|off)$/i.test(value)) return false;
  throw usageError(`${variable} must be true or false, not "${value}"`);
}
