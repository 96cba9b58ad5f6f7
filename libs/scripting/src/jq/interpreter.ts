import { createRequire } from "node:module";
import type { Interpreter, JqPath } from "../protocol.ts";

type Jq = { raw(json: string, filter: string, flags: string[]): string | undefined };
type JqError = Error & { readonly exitCode?: number; readonly stderr?: string };
type Slice = { readonly start: number | null; readonly end: number | null };

const COMPILE_ERROR = 3;

export async function loadJq(): Promise<Interpreter> {
  const jq: Jq = await createRequire(import.meta.url)("jq-web");
  return ({ source }, input) => {
    try {
      // The line break ends a trailing comment.
      const output = jq.raw(JSON.stringify(input), `[path(${source}\n)]`, ["-c"]) ?? "[]";
      const paths: (string | number | Slice)[][] = JSON.parse(output);
      return { kind: "returned", value: paths.flatMap((path) => resolve(input, path)) };
    } catch (error) {
      const { exitCode, stderr = "" } = error as JqError;
      if (exitCode === undefined) throw error;
      // As in Argo CD, an expression that does not fit this object, such as `.[]` on null, selects nothing.
      if (exitCode !== COMPILE_ERROR) return { kind: "returned", value: [] };
      const [line = ""] = stderr.split("\n");
      return {
        kind: "failed",
        code: "script-failed",
        message: line.replace(/^jq: error: | at <top-level>.*$/g, ""),
      };
    }
  };
}

/** Turns negative indexes and slices into plain indexes, and drops paths that lead nowhere. */
function resolve(value: unknown, [step, ...rest]: readonly (string | number | Slice)[]): JqPath[] {
  if (step === undefined) return value === undefined ? [] : [[]];
  if (typeof value !== "object" || value === null) return [];
  const below = (key: string | number, path = rest): JqPath[] =>
    resolve((value as Record<string, unknown>)[key], path).map((tail) => [key, ...tail]);
  if (!Array.isArray(value)) return typeof step === "string" ? below(step) : [];
  if (typeof step === "string") return [];
  if (typeof step === "number") return below(step < 0 ? value.length + step : step);
  const indexes = [...value.keys()].slice(step.start ?? 0, step.end ?? undefined);
  const [within, ...after] = rest;
  if (within === undefined) return indexes.flatMap((index) => below(index));
  const index = typeof within === "number" ? indexes.at(within) : undefined;
  return index === undefined ? [] : below(index, after);
}
