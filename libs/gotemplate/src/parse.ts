import { syntaxError, type TemplateError } from "./errors.ts";
import type { FunctionTable } from "./functions/define.ts";
import { type Action, lex, type Token } from "./lex.ts";
import { parseLiteral } from "./literals.ts";
import type { Branch, Command, Node, Operand, Pipeline, Program } from "./syntax.ts";

const MAX_NESTING = 100;
const CONSTANTS = new Map([
  ["true", true],
  ["false", false],
  ["nil", null],
]);

/** Unknown functions and variables are found here, even in a branch that would never run. */
export function parse(source: string, functions: FunctionTable): Program {
  return new Parser(source, functions).program();
}

class Parser {
  private readonly source: string;
  private readonly functions: FunctionTable;
  private readonly pieces: Iterator<string | Action, undefined>;
  private readonly definitions = new Map<string, readonly Node[]>();
  private action: Action = { tokens: [], offset: 0 };
  private position = 0;
  private variables = ["$"];
  private loopDepth = 0;
  private nesting = 0;
  private mutates = false;

  constructor(source: string, functions: FunctionTable) {
    this.source = source;
    this.functions = functions;
    this.pieces = lex(source).values();
  }

  program(): Program {
    const { nodes, closer } = this.list();
    if (closer) throw this.error(`unexpected {{${closer}}}`);
    return { source: this.source, body: nodes, definitions: this.definitions, mutates: this.mutates };
  }

  /** Reads nodes up to `end`, `else` or the end of the source. */
  private list(): { nodes: Node[]; closer?: "end" | "else" } {
    const nodes: Node[] = [];
    for (let piece = this.pieces.next().value; piece !== undefined; piece = this.pieces.next().value) {
      if (typeof piece === "string") {
        nodes.push({ kind: "text", text: piece });
        continue;
      }
      this.action = piece;
      this.position = 0;
      const closer = this.accept("end", "else");
      if (closer) return { nodes, closer };
      if (this.accept("define")) this.define(this.templateName());
      else nodes.push(this.nested(() => this.statement()));
    }
    return { nodes };
  }

  private listToEnd(): Node[] {
    this.expectActionEnd();
    const { nodes, closer } = this.list();
    this.expectEnd(closer);
    return nodes;
  }

  private statement(): Node {
    const keyword = this.accept("if", "with", "range", "template", "block", "break", "continue");
    switch (keyword) {
      case undefined:
        return { kind: "action", pipeline: this.wholePipeline() };
      case "template":
      case "block": {
        const name = this.templateName();
        const pipeline = this.peek() ? this.wholePipeline() : undefined;
        if (keyword === "block") this.define(name);
        return { kind: "template", name, pipeline };
      }
      case "break":
      case "continue":
        if (this.loopDepth === 0) throw this.error(`{{${keyword}}} outside {{range}}`);
        this.expectActionEnd();
        return { kind: keyword };
      default:
        return this.branch(keyword);
    }
  }

  private branch(kind: Branch["kind"]): Branch {
    const outerVariables = this.variables.length;
    const pipeline = this.wholePipeline(kind === "range" ? 2 : 1);
    if (kind === "range") this.loopDepth++;
    const { nodes: body, closer } = this.list();
    if (kind === "range") this.loopDepth--;
    let otherwise: Node[] = [];
    if (closer !== "else") this.expectEnd(closer);
    else if (kind !== "range" && this.accept(kind)) otherwise = [this.branch(kind)];
    else otherwise = this.listToEnd();
    this.variables.length = outerVariables;
    return { kind, pipeline, body, otherwise };
  }

  private define(name: string): void {
    const { variables, loopDepth } = this;
    this.variables = ["$"];
    this.loopDepth = 0;
    this.definitions.set(
      name,
      this.nested(() => this.listToEnd()),
    );
    this.variables = variables;
    this.loopDepth = loopDepth;
  }

  private templateName(): string {
    const token = this.take();
    const name = token.kind === "literal" ? parseLiteral(token.text) : undefined;
    if (typeof name !== "string") throw this.error("a template's name must be a quoted string");
    return name;
  }

  private wholePipeline(maxVariables = 1): Pipeline {
    const pipeline = this.pipeline(maxVariables);
    this.expectActionEnd();
    return pipeline;
  }

  private pipeline(maxVariables: number): Pipeline {
    const variables: string[] = [];
    if (this.peek()?.kind === "variable" && [":=", "=", ","].includes(this.peek(1)?.text ?? "")) {
      do variables.push(this.take().text);
      while (this.accept(",") && this.peek()?.kind === "variable");
    }
    if (variables.length > maxVariables) throw this.error("too many declarations");
    const operator = variables.length > 0 ? this.accept(":=", "=") : undefined;
    if (variables.length > 0 && !operator) throw this.error("expected := after the variables");
    const commands = [this.command()];
    while (this.accept("|")) commands.push(this.command());
    if (operator === ":=") this.variables.push(...variables);
    return { variables, declares: operator === ":=", commands, offset: this.action.offset };
  }

  private command(): Command {
    const head = this.operand();
    if (head.kind === "constant" && head.value === null) throw this.error("nil is not a command");
    const args: Operand[] = [];
    for (let next = this.peek(); next && next.text !== "|" && next.text !== ")"; next = this.peek()) {
      if (!next.afterSpace) throw this.error(`unexpected ${next.text} in operand`);
      args.push(this.operand());
    }
    return { head, args };
  }

  private operand(): Operand {
    let operand = this.term(this.take());
    while (this.peek()?.kind === "field" && !this.peek()?.afterSpace) {
      operand = { kind: "field", receiver: operand, name: this.take().text.slice(1) };
    }
    return operand;
  }

  private term({ kind, text }: Token): Operand {
    switch (kind) {
      case "field":
        return { kind: "field", receiver: { kind: "dot" }, name: text.slice(1) };
      case "variable":
        if (!this.variables.includes(text)) throw this.error(`undefined variable "${text}"`);
        return { kind: "variable", name: text };
      case "literal": {
        const value = parseLiteral(text);
        if (value === undefined) throw this.error(`malformed literal ${text}`);
        return { kind: "constant", value };
      }
      case "word":
        return CONSTANTS.has(text) ? { kind: "constant", value: CONSTANTS.get(text) } : this.function(text);
      case "punctuation": {
        if (text === ".") return { kind: "dot" };
        if (text !== "(") throw this.error(`unexpected ${text} in command`);
        const pipeline = this.nested(() => this.pipeline(1));
        if (!this.accept(")")) throw this.error("unclosed left parenthesis");
        return { kind: "group", pipeline };
      }
    }
  }

  private function(name: string): Operand {
    const definition = Object.hasOwn(this.functions, name) ? this.functions[name] : undefined;
    if (!definition) throw this.error(`function "${name}" not defined`);
    this.mutates ||= definition.mutates === true;
    return { kind: "function", name, definition };
  }

  private nested<T>(read: () => T): T {
    if (++this.nesting > MAX_NESTING) throw this.error(`nested more than ${MAX_NESTING} levels deep`);
    const result = read();
    this.nesting--;
    return result;
  }

  private peek(ahead = 0): Token | undefined {
    return this.action.tokens[this.position + ahead];
  }

  private take(): Token {
    const token = this.action.tokens[this.position++];
    if (!token) throw this.error("missing value");
    return token;
  }

  private accept<T extends string>(...texts: T[]): T | undefined {
    const found = texts.find((text) => text === this.peek()?.text);
    if (found) this.position++;
    return found;
  }

  private expectEnd(closer: string | undefined): void {
    if (closer !== "end") throw this.error(closer ? `unexpected {{${closer}}}` : "missing {{end}}");
    this.expectActionEnd();
  }

  private expectActionEnd(): void {
    const token = this.peek();
    if (token) throw this.error(`unexpected ${token.text}`);
  }

  private error(problem: string): TemplateError {
    return syntaxError(this.source, this.action.offset, problem);
  }
}
