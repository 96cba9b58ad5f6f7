import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { spend, spendText } from "../budget.ts";
import { define, type FunctionTable, ofText, type TemplateFunction } from "./define.ts";

function randomText(allowed: RegExp): TemplateFunction {
  const ascii = String.fromCharCode(...Array(128).keys());
  const alphabet = ascii.match(allowed) ?? [];
  return define(["int"], (length) => {
    spend(Math.max(length, 0));
    return Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join("");
  });
}

function shuffle(text: string): string {
  spend(text.length);
  const keyed = [...text].map((character) => ({ character, key: Math.random() }));
  return keyed
    .sort((a, b) => a.key - b.key)
    .map(({ character }) => character)
    .join("");
}

export function randomFunctions(): FunctionTable {
  return {
    randAlpha: randomText(/[a-z]/gi),
    randAlphaNum: randomText(/[a-z0-9]/gi),
    randNumeric: randomText(/[0-9]/g),
    randAscii: randomText(/[ -~]/g),
    randInt: define(["int", "int"], (min, max) => BigInt(randomInt(min, max))),
    randBytes: define(["int"], (length) => {
      spendText(length);
      return randomBytes(length).toString("base64");
    }),
    shuffle: ofText(shuffle),
    uuidv4: define([], () => randomUUID()),
  };
}
