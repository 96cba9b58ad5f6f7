import { type Command, Option } from "commander";
import { typedOnly } from "./environment.ts";

export interface CreatingOptions {
  readonly upsert?: boolean;
  readonly dryRun?: boolean;
  /** Print the object, and create nothing. */
  readonly output?: "yaml" | "json";
}

/** The flags of every command that creates an object. */
export function creating(command: Command, what: string): Command {
  return command
    .option("--upsert", "update it if it exists already")
    .option("--dry-run", "check everything and change nothing")
    .addOption(
      // A pipeline that sets FLOTILLA_OUTPUT=json still means to create.
      typedOnly(
        new Option("-o, --output <format>", `print ${what} instead of creating it`).choices(["yaml", "json"]),
      ),
    );
}
