import { deepEqual, isTruthy, kindOf, typeOf } from "../values.ts";
import { define, type FunctionTable, ofText, variadic } from "./define.ts";

/** Defaults, conditions and questions about types. */
export function logicFunctions(): FunctionTable {
  return {
    default: variadic(["any"], "any", (fallback, [given]) => (isTruthy(given) ? given : fallback)),
    empty: define(["any"], (value) => !isTruthy(value)),
    coalesce: variadic([], "any", (values) => values.find(isTruthy)),
    all: variadic([], "any", (values) => values.every(isTruthy)),
    any: variadic([], "any", (values) => values.some(isTruthy)),
    ternary: define(["any", "any", "bool"], (yes, no, condition) => (condition ? yes : no)),
    fail: ofText((message) => {
      throw new Error(message);
    }),
    deepEqual: define(["any", "any"], deepEqual),
    typeOf: define(["any"], typeOf),
    typeIs: define(["string", "any"], (name, value) => typeOf(value) === name),
    typeIsLike: define(["string", "any"], (name, value) => [name, `*${name}`].includes(typeOf(value))),
    kindOf: define(["any"], kindOf),
    kindIs: define(["string", "any"], (name, value) => kindOf(value) === name),
  };
}
