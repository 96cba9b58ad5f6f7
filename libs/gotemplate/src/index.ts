export { DEFAULT_LIMITS, type Limits, metered, spendText } from "./budget.ts";
export { TemplateError, type TemplateErrorCode } from "./errors.ts";
export type { MissingKey } from "./execute.ts";
export { formatValue } from "./format.ts";
export { define, type FunctionTable, type TemplateFunction, variadic } from "./functions/define.ts";
export { standardFunctions } from "./functions/index.ts";
export { compileRegex } from "./functions/regex.ts";
export { compileTemplate, type Template, type TemplateOptions } from "./template.ts";
export { type Dict, getKey, isDict, NIL_LIST, setKey, stringMap, type Value } from "./values.ts";
