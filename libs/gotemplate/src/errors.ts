export type TemplateErrorCode = "syntax" | "execution" | "limit";

/** The only error that parsing or executing a template throws. */
export class TemplateError extends Error {
  override readonly name = "TemplateError";
  readonly code: TemplateErrorCode;

  constructor(code: TemplateErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function lineAt(source: string, offset: number): number {
  return source.slice(0, offset).split("\n").length;
}

export function syntaxError(source: string, offset: number, problem: string): TemplateError {
  return new TemplateError("syntax", `line ${lineAt(source, offset)}: ${problem}`);
}
