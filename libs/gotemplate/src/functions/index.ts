import { builtinFunctions } from "./builtins.ts";
import { dateFunctions } from "./dates.ts";
import { type FunctionTable, variadic } from "./define.ts";
import { dictFunctions } from "./dicts.ts";
import { encodingFunctions } from "./encodings.ts";
import { jsonFunctions } from "./json.ts";
import { listFunctions } from "./lists.ts";
import { logicFunctions } from "./logic.ts";
import { numberFunctions } from "./numbers.ts";
import { pathFunctions } from "./paths.ts";
import { randomFunctions } from "./random.ts";
import { regexFunctions } from "./regex.ts";
import { stringFunctions } from "./strings.ts";
import { versionFunctions } from "./versions.ts";
import { yamlFunctions } from "./yaml.ts";

/** Each of these blocks the thread for longer than a whole template may run. */
const KEY_AND_PASSWORD_FUNCTIONS = [
  "bcrypt",
  "htpasswd",
  "derivePassword",
  "genPrivateKey",
  "buildCustomCert",
  "genCA",
  "genCAWithKey",
  "genSelfSignedCert",
  "genSelfSignedCertWithKey",
  "genSignedCert",
  "genSignedCertWithKey",
];

function refusedFunctions(): FunctionTable {
  const refuse = variadic([], "any", () => {
    throw new Error("functions that make keys, certificates or password hashes are not supported");
  });
  return Object.fromEntries(KEY_AND_PASSWORD_FUNCTIONS.map((name) => [name, refuse]));
}

let standard: FunctionTable | undefined;

/** Go's built-in functions, Sprig 3.3 without those that read the environment or network, and YAML. */
export function standardFunctions(): FunctionTable {
  standard ??= {
    ...builtinFunctions(),
    ...stringFunctions(),
    ...numberFunctions(),
    ...listFunctions(),
    ...dictFunctions(),
    ...logicFunctions(),
    ...jsonFunctions(),
    ...yamlFunctions(),
    ...encodingFunctions(),
    ...randomFunctions(),
    ...pathFunctions(),
    ...regexFunctions(),
    ...versionFunctions(),
    ...dateFunctions(),
    ...refusedFunctions(),
  };
  return standard;
}
