export type ScriptLimits = {
  readonly timeLimitMs: number;
  /** For each of the two interpreters. */
  readonly memoryLimitBytes: number;
};

export const DEFAULT_SCRIPT_LIMITS: ScriptLimits = { timeLimitMs: 1000, memoryLimitBytes: 64 * 1024 * 1024 };

export type JqPath = readonly (string | number)[];

export type Script =
  | { readonly language: "lua"; readonly source: string; readonly useOpenLibs: boolean }
  | { readonly language: "jq"; readonly source: string };

export type ScriptRequest = {
  readonly script: Script;
  readonly input: unknown;
  readonly timeLimitMs: number;
};

export type ScriptFailure = "script-failed" | "script-too-slow" | "script-too-big";

export type ScriptReply =
  | { readonly kind: "returned"; readonly value: unknown }
  | { readonly kind: "failed"; readonly code: ScriptFailure; readonly message: string };

/** Runs one script to its end. It throws only where the interpreter itself has broken. */
export type Interpreter = (script: Script, input: unknown) => ScriptReply;
