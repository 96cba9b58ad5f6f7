import type { TemplateFunction } from "./functions/define.ts";
import type { Value } from "./values.ts";

export type Operand =
  | { readonly kind: "constant"; readonly value: Value }
  | { readonly kind: "dot" }
  | { readonly kind: "variable"; readonly name: string }
  | { readonly kind: "function"; readonly name: string; readonly definition: TemplateFunction }
  | { readonly kind: "group"; readonly pipeline: Pipeline }
  | { readonly kind: "field"; readonly receiver: Operand; readonly name: string };

export interface Command {
  readonly head: Operand;
  readonly args: readonly Operand[];
}

export interface Pipeline {
  readonly variables: readonly string[];
  /** `:=` rather than `=`. */
  readonly declares: boolean;
  readonly commands: readonly Command[];
  /** Where its action starts in the source. */
  readonly offset: number;
}

export interface Branch {
  readonly kind: "if" | "with" | "range";
  readonly pipeline: Pipeline;
  readonly body: readonly Node[];
  readonly otherwise: readonly Node[];
}

export type Node =
  | Branch
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "action"; readonly pipeline: Pipeline }
  | { readonly kind: "template"; readonly name: string; readonly pipeline: Pipeline | undefined }
  | { readonly kind: "break" | "continue" };

export interface Program {
  readonly source: string;
  readonly body: readonly Node[];
  readonly definitions: ReadonlyMap<string, readonly Node[]>;
  /** Whether it calls a function that changes a map in place. */
  readonly mutates: boolean;
}
