import { spend, spendText } from "../budget.ts";
import { TemplateError } from "../errors.ts";
import { type Dict, isDict, isNil, typeOf, type Value } from "../values.ts";

/** What each declared parameter type arrives as. */
interface ParameterTypes {
  string: string;
  int: number;
  float: number;
  bool: boolean;
  list: Value[];
  map: Dict;
  any: Value;
}
type ParameterType = keyof ParameterTypes;
type Arguments<T extends readonly ParameterType[]> = { -readonly [K in keyof T]: ParameterTypes[T[K]] };

export interface TemplateFunction {
  readonly parameters: readonly ParameterType[];
  /** The type of any further arguments. */
  readonly rest?: ParameterType;
  readonly run: (...args: never) => Value;
  /** It changes a map that it is given. */
  readonly mutates?: boolean;
  /** Evaluation of arguments stops at the first one with this truth value, which is the result. */
  readonly stopsAt?: boolean;
}

export type FunctionTable = Readonly<Record<string, TemplateFunction>>;

/** Declares a function. Arguments are checked against `parameters` as strictly as Go checks them. */
export function define<const T extends readonly ParameterType[]>(
  parameters: T,
  run: (...args: Arguments<T>) => Value,
): TemplateFunction {
  return { parameters, run };
}

/** Like `define`; further arguments arrive as one final array. */
export function variadic<const T extends readonly ParameterType[], R extends ParameterType>(
  parameters: T,
  rest: R,
  run: (...args: [...Arguments<T>, ParameterTypes[R][]]) => Value,
): TemplateFunction {
  return { parameters, rest, run };
}

/** For the many functions from one string to one value. */
export function ofText(run: (text: string) => Value): TemplateFunction {
  return define(["string"], run);
}

/** Sprig's functions without `must` in their name often answer bad input with a fallback. */
export function orElse(
  definition: TemplateFunction,
  fallback: (...args: Value[]) => Value,
): TemplateFunction {
  const run = (...args: Value[]): Value => {
    try {
      return Reflect.apply(definition.run, undefined, args);
    } catch (error) {
      if (error instanceof TemplateError) throw error;
      return fallback(...args);
    }
  };
  return { ...definition, run };
}

/** Adds `mustAppend` beside `append`, and so on. */
export function withMustAliases(table: FunctionTable): FunctionTable {
  const aliases = Object.entries(table).map(([name, definition]) => [
    `must${name.charAt(0).toUpperCase()}${name.slice(1)}`,
    definition,
  ]);
  return { ...table, ...Object.fromEntries(aliases) };
}

export function callFunction(name: string, definition: TemplateFunction, args: readonly Value[]): Value {
  const { parameters, rest } = definition;
  if (args.length < parameters.length || (!rest && args.length > parameters.length)) {
    const wanted = `${rest ? "at least " : ""}${parameters.length}`;
    throw new Error(`wrong number of args for ${name}: want ${wanted} got ${args.length}`);
  }
  try {
    const checked = parameters.map((type, index) => convert(args[index], type));
    if (rest) checked.push(args.slice(parameters.length).map((arg) => convert(arg, rest)));
    const result: Value = Reflect.apply(definition.run, undefined, checked);
    if (typeof result === "string") spendText(result.length);
    spend(Array.isArray(result) ? result.length + 1 : 1);
    return result;
  } catch (cause) {
    if (cause instanceof TemplateError || !(cause instanceof Error)) throw cause;
    throw new Error(`error calling ${name}: ${cause.message}`, { cause });
  }
}

function convert(value: Value, type: ParameterType): Value {
  if (typeof value === "string") spendText(value.length);
  if (type === "any") return value;
  if (type === "string" && typeof value === "string") return value;
  if (type === "bool" && typeof value === "boolean") return value;
  if (type === "float" && typeof value === "number") return value;
  if ((type === "int" || type === "float") && typeof value === "bigint") return Number(value);
  if (type === "list" && Array.isArray(value)) return value;
  if (type === "map" && (isDict(value) || isNil(value))) return value ?? {};
  throw new Error(`expected ${type}; got ${isNil(value) ? "no value" : typeOf(value)}`);
}
