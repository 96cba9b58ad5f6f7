export { DEFAULT_SCRIPT_LIMITS, type JqPath, type ScriptLimits } from "./protocol.ts";
export { ScriptError, ScriptRunner } from "./runner.ts";
