import type { Command } from "commander";
import { variableOf } from "./environment.ts";

/** Pipelines written for `argocd` say `--prune=true` and `--cascade=false`, which commander does not take. */
export function expandSwitches(program: Command, args: readonly string[]): string[] {
  let command = program;
  return args.flatMap((arg) => {
    command = command.commands.find((child) => child.name() === arg) ?? command;
    const [, name, value] = /^--([a-z-]+)=(true|false)$/.exec(arg) ?? [];
    const has = (long: string): boolean => command.options.some((one) => one.long === long && !one.required);
    if (name === undefined || !has(`--${name}`)) return arg;
    if (value === "true") return `--${name}`;
    // The command line wins over the variable.
    delete process.env[variableOf(`--${name}`)];
    return has(`--no-${name}`) ? `--no-${name}` : [];
  });
}
