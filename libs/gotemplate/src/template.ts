import { DEFAULT_LIMITS, type Limits, metered } from "./budget.ts";
import { TemplateError } from "./errors.ts";
import { execute, type MissingKey } from "./execute.ts";
import type { FunctionTable } from "./functions/define.ts";
import { standardFunctions } from "./functions/index.ts";
import { parse } from "./parse.ts";
import type { Value } from "./values.ts";

export interface TemplateOptions {
  readonly missingKey?: MissingKey;
  /** Replaces the standard functions; spread `standardFunctions()` to add to them. */
  readonly functions?: FunctionTable;
  readonly limits?: Partial<Limits>;
}

/** Renders the template. Never changes `data`. Throws `TemplateError`. */
export type Template = (data: Value) => string;

const MAX_SOURCE_LENGTH = 1 << 20;

/** Parses once, for any number of executions. Throws `TemplateError`. */
export function compileTemplate(source: string, options: TemplateOptions = {}): Template {
  if (source.length > MAX_SOURCE_LENGTH) {
    throw new TemplateError("limit", `the template is longer than ${MAX_SOURCE_LENGTH} characters`);
  }
  const program = parse(source, options.functions ?? standardFunctions());
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const missingKey = options.missingKey ?? "default";
  return (data) => metered(limits, () => execute(program, data, missingKey));
}
