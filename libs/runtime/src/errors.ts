/** A failure with a stable `code`. Callers branch on the code, never on the message. */
export class FlotillaError<Code extends string = string> extends Error {
  readonly code: Code;

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = "FlotillaError";
    this.code = code;
  }
}

/** A wait that reached its deadline. */
export class TimeoutError extends FlotillaError<"timeout"> {
  constructor(message: string) {
    super("timeout", message);
    this.name = "TimeoutError";
  }
}

/** Whether `error` carries `code`, as Flotilla's and Node's own errors do. */
export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}

const MAX_CAUSES = 5;

/** One line for a person: the message, then each cause that it does not already repeat. */
export function describeError(error: unknown): string {
  let line = "";
  let current = error;
  for (let depth = 0; depth < MAX_CAUSES && current !== undefined; depth++) {
    const message = messageOf(current);
    if (!line.includes(message)) line = line ? `${line}: ${message}` : message;
    current = current instanceof Error ? current.cause : undefined;
  }
  return line;
}

function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with several addresses as an empty AggregateError.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message || error.name : String(error);
}
