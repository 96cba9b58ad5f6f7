import { isRecord } from "@flotilla/proto";
import { childAt, type FieldPath, valueAt } from "../json.ts";

// Nearly every jq expression in real settings is a chain of fields, `[]` and `select(.x == "y")`.
// Those are evaluated here, in microseconds, so that jq itself is rarely loaded.

type Step =
  | { readonly kind: "child"; readonly step: string | number }
  | { readonly kind: "each" }
  | { readonly kind: "select"; readonly path: FieldPath; readonly equal: boolean; readonly value: unknown };

export type PlainJq = readonly Step[];

const TEXT = String.raw`"(?:[^"\\\p{Cc}]|\\["\\/nrt])*"`;
const NAME = String.raw`[A-Za-z_]\w*`;
const LITERAL = String.raw`${TEXT}|true|false|null|0|-?[1-9]\d*`;
const STEP = new RegExp(
  String.raw`\.(${NAME})\??|\.(${TEXT})\??|\.?\[\s*(${TEXT}|0|[1-9]\d*)?\s*\]\??|\s*\|\s*select\(\s*((?:\.${NAME})+|\.)\s*([=!])=\s*(${LITERAL})\s*\)|(\s*\|\s*(?=\.))`,
  "yu",
);

/** Undefined where the expression needs real jq. */
export function parsePlainJq(expression: string): PlainJq | undefined {
  const text = expression.trim();
  if (!text.startsWith(".")) return undefined;
  const steps: Step[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < text.length; ) {
    const match = STEP.exec(text);
    if (!match) return undefined;
    const [, name, quoted, index, selected, operator, literal = "", pipe] = match;
    const json = quoted ?? index;
    if (name !== undefined) steps.push({ kind: "child", step: name });
    else if (json !== undefined) steps.push({ kind: "child", step: JSON.parse(json) });
    else if (selected !== undefined) {
      const path = selected.split(".").filter(Boolean);
      steps.push({ kind: "select", path, equal: operator === "=", value: JSON.parse(literal) });
    } else if (pipe === undefined) steps.push({ kind: "each" });
  }
  return steps;
}

/** Unlike jq, a missing list is an empty one: a container without `env` does not cancel the whole rule. */
export function plainJqPaths(steps: PlainJq, root: unknown): FieldPath[] {
  let paths: FieldPath[] = [[]];
  for (const step of steps) paths = paths.flatMap((path) => advance(step, path, valueAt(root, path)));
  return paths;
}

function advance(step: Step, path: FieldPath, value: unknown): FieldPath[] {
  switch (step.kind) {
    case "child":
      return childAt(value, step.step) === undefined ? [] : [[...path, step.step]];
    case "each": {
      const keys = Array.isArray(value) ? [...value.keys()] : isRecord(value) ? Object.keys(value) : [];
      return keys.map((key) => [...path, key]);
    }
    case "select":
      return ((valueAt(value, step.path) ?? null) === step.value) === step.equal ? [path] : [];
  }
}
