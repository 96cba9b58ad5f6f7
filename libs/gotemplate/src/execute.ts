import { checkLength, spend, spendText } from "./budget.ts";
import { lineAt, TemplateError } from "./errors.ts";
import { formatValue } from "./format.ts";
import { callFunction } from "./functions/define.ts";
import type { Branch, Command, Node, Operand, Pipeline, Program } from "./syntax.ts";
import {
  deepCopy,
  getKey,
  isDict,
  isNil,
  isTruthy,
  Struct,
  sortedKeys,
  typeOf,
  type Value,
  zeroElement,
} from "./values.ts";

/** Go's `missingkey` option: what `.name` gives when the map has no such key. */
export type MissingKey = "default" | "zero" | "error";

type Jump = "break" | "continue" | undefined;

interface Variable {
  readonly name: string;
  value: Value;
}

const MAX_TEMPLATE_DEPTH = 100;

export function execute(program: Program, data: Value, missingKey: MissingKey): string {
  const execution = new Execution(program, missingKey);
  try {
    // Callers share data between executions, so a template that edits maps edits its own copy.
    execution.runTemplate(program.body, program.mutates ? deepCopy(data) : data);
    return execution.output;
  } catch (cause) {
    const code = cause instanceof TemplateError ? cause.code : "execution";
    const problem = cause instanceof Error ? cause.message : String(cause);
    throw new TemplateError(code, `line ${lineAt(program.source, execution.offset)}: ${problem}`, { cause });
  }
}

class Execution {
  output = "";
  /** The action being run, for error messages. */
  offset = 0;
  private readonly program: Program;
  private readonly missingKey: MissingKey;
  private variables: Variable[] = [];
  private depth = 0;

  constructor(program: Program, missingKey: MissingKey) {
    this.program = program;
    this.missingKey = missingKey;
  }

  runTemplate(body: readonly Node[], dot: Value): void {
    if (++this.depth > MAX_TEMPLATE_DEPTH) {
      throw new TemplateError("limit", `templates call each other more than ${MAX_TEMPLATE_DEPTH} deep`);
    }
    const outer = this.variables;
    this.variables = [{ name: "$", value: dot }];
    this.runList(body, dot);
    this.variables = outer;
    this.depth--;
  }

  private runList(nodes: readonly Node[], dot: Value): Jump {
    spend(nodes.length + 1);
    for (const node of nodes) {
      const jump = this.runNode(node, dot);
      if (jump) return jump;
    }
    return undefined;
  }

  private runNode(node: Node, dot: Value): Jump {
    switch (node.kind) {
      case "text":
        this.write(node.text);
        return undefined;
      case "action": {
        const value = this.evaluatePipeline(node.pipeline, dot);
        if (node.pipeline.variables.length === 0)
          this.write(isNil(value) ? "<no value>" : formatValue(value));
        return undefined;
      }
      case "template": {
        const body = this.program.definitions.get(node.name);
        if (!body) throw new Error(`template "${node.name}" not defined`);
        this.runTemplate(body, node.pipeline && this.evaluatePipeline(node.pipeline, dot));
        return undefined;
      }
      case "break":
      case "continue":
        return node.kind;
      default:
        return this.runBranch(node, dot);
    }
  }

  private runBranch(branch: Branch, dot: Value): Jump {
    const outerVariables = this.variables.length;
    const value = this.evaluatePipeline(branch.pipeline, dot);
    let jump: Jump;
    if (branch.kind === "range")
      jump = this.runLoop(branch, value) ? undefined : this.runList(branch.otherwise, dot);
    else if (isTruthy(value)) jump = this.runList(branch.body, branch.kind === "with" ? value : dot);
    else jump = this.runList(branch.otherwise, dot);
    this.variables.length = outerVariables;
    return jump;
  }

  /** Returns whether there was anything to loop over. */
  private runLoop({ pipeline, body }: Branch, collection: Value): boolean {
    const [first, second] = pipeline.variables.map((name) => this.variable(name));
    const loopVariables = this.variables.length;
    let ran = false;
    for (const [key, item] of entriesOf(collection)) {
      ran = true;
      if (first) first.value = second ? key : item;
      if (second) second.value = item;
      if (this.runList(body, item) === "break") break;
      this.variables.length = loopVariables;
    }
    return ran;
  }

  private write(text: string): void {
    checkLength(this.output.length + text.length);
    spendText(text.length);
    this.output += text;
  }

  private variable(name: string): Variable {
    const variable = this.variables.findLast((candidate) => candidate.name === name);
    if (!variable) throw new Error(`undefined variable "${name}"`);
    return variable;
  }

  private evaluatePipeline(pipeline: Pipeline, dot: Value): Value {
    this.offset = pipeline.offset;
    let value: Value;
    let piped: Value[] = [];
    for (const command of pipeline.commands) {
      // Past a command, nil is the absent value: `(.a).b` tolerates a nil `.a`, where `.a.b` does not.
      value = this.evaluateCommand(command, dot, piped) ?? undefined;
      piped = [value];
    }
    for (const name of pipeline.variables) {
      if (pipeline.declares) this.variables.push({ name, value });
      else this.variable(name).value = value;
    }
    return value;
  }

  private evaluateCommand({ head, args }: Command, dot: Value, piped: readonly Value[]): Value {
    if (args.length + piped.length === 0) return this.evaluate(head, dot);
    if (head.kind !== "function" && head.kind !== "field")
      throw new Error("can't give argument to non-function");
    const stopsAt = head.kind === "function" ? head.definition.stopsAt : undefined;
    const values: Value[] = [];
    for (const arg of args) {
      const value = this.evaluate(arg, dot);
      if (stopsAt !== undefined && isTruthy(value) === stopsAt) return value;
      values.push(value);
    }
    values.push(...piped);
    if (head.kind === "function") return callFunction(head.name, head.definition, values);
    return this.field(this.evaluate(head.receiver, dot), head.name, values);
  }

  private evaluate(operand: Operand, dot: Value): Value {
    switch (operand.kind) {
      case "constant":
        return operand.value;
      case "dot":
        return dot;
      case "variable":
        return this.variable(operand.name).value;
      case "function":
        return callFunction(operand.name, operand.definition, []);
      case "group":
        return this.evaluatePipeline(operand.pipeline, dot);
      case "field":
        return this.field(this.evaluate(operand.receiver, dot), operand.name, []);
    }
  }

  private field(receiver: Value, name: string, args: readonly Value[]): Value {
    if (isDict(receiver)) {
      if (args.length > 0) throw new Error(`${name} is not a method but has arguments`);
      const value = getKey(receiver, name);
      if (value !== undefined || this.missingKey === "default") return value;
      if (this.missingKey === "zero") return zeroElement(receiver);
      throw new Error(`map has no entry for key "${name}"`);
    }
    if (receiver === undefined && this.missingKey !== "error") return undefined;
    if (isNil(receiver)) throw new Error(`nil value has no entry for key "${name}"`);
    const result = receiver instanceof Struct ? receiver.call(name, args) : undefined;
    if (result === undefined) throw new Error(`can't evaluate field ${name} in type ${typeOf(receiver)}`);
    return result;
  }
}

function* entriesOf(collection: Value): Generator<[key: Value, item: Value]> {
  if (Array.isArray(collection)) {
    for (const [index, item] of collection.entries()) yield [BigInt(index), item];
  } else if (isDict(collection)) {
    for (const key of sortedKeys(collection)) yield [key, collection[key]];
  } else if (typeof collection === "bigint") {
    for (let index = 0n; index < collection; index++) yield [index, index];
  } else if (!isNil(collection)) {
    throw new Error(`range can't iterate over ${formatValue(collection)}`);
  }
}
