import type { z } from "zod";
import { AppSetError, type AppSetErrorCode } from "./errors.ts";

/** Checks outside data against a schema, dropping unknown fields. The error names the first bad field. */
export function checked<T>(
  schema: z.ZodType<T>,
  value: unknown,
  what: string,
  code: AppSetErrorCode = "invalid",
): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = issue?.path.length ? ` at ${issue.path.join(".")}` : "";
  throw new AppSetError(code, `${what} is malformed${field}: ${issue?.message}`);
}
