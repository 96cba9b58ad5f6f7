// Reads a chart's text for anything that could make two renders of the same inputs differ. It errs towards yes.
import { lex, type Token } from "@flotilla/gotemplate";

/** What one named template, or text that may run without being included, could call. */
export type Calls = {
  readonly name?: string;
  usesChance: boolean;
  /** It includes a template whose name is computed. */
  includesAny: boolean;
  readonly includes: string[];
  /** `tpl` together with a decoder can run text that is written nowhere. */
  usesTpl: boolean;
  decodes: boolean;
};

/** Helm's functions that make up a value. Their names count wherever they stand, since `tpl` can run any text. */
const RANDOM =
  /(?<![\w.$])(?:rand(?:Alpha|AlphaNum|Ascii|Bytes|Int|Numeric)|gen(?:PrivateKey|(?:CA|SignedCert|SelfSignedCert)(?:WithKey)?)|uuidv4|bcrypt|htpasswd|encryptAES)\b/;
/**
 * These are common words too, so they count only within an action. The date functions read the clock when
 * they are given no time, and `keys` and `values` return a map's entries in random order.
 */
const UNSTEADY =
  /(?<![\w.$])(?:now|ago|date|date_in_zone|dateInZone|htmlDate|htmlDateInZone|durationRound|shuffle|keys|values|getHostByName)\b/;
const TPL = /(?<![\w.$])tpl\b/;
const DECODER = /(?<![\w.$])(?:b64dec|b32dec|decryptAES)\b/;
const ACTION = /\{\{.*?(?:\}\}|$)/gs;
/** In JSON and in YAML's double quotes, the name's quotes are escaped. */
const INCLUDE = /(?<![\w.$])(?:include|template)\b\s*(?:\\?"([^"\\]*)\\?")?/g;
/** The usual way to name one of the chart's own files, as for a checksum. */
const FILE_NAME = /^\(print(?:f"%s[^"]*")?\$?\.Template\.BasePath/;
const FILE_NAME_TOKENS = 6;

function noCalls(name?: string): Calls {
  return { name, usesChance: false, includesAny: false, includes: [], usesTpl: false, decodes: false };
}

/** For values, arguments and other files, which a template may pass to `tpl`. */
export function callsInText(text: string): Calls {
  const calls = noCalls();
  addText(calls, text);
  return calls;
}

function addText(calls: Calls, given: string): void {
  const text = given.replace(/\\[nrt]/g, " ");
  calls.usesChance ||= RANDOM.test(text);
  for (const [action] of text.matchAll(ACTION)) {
    addFunctions(calls, action);
    for (const [, name] of action.matchAll(INCLUDE)) addInclude(calls, name);
  }
}

function addFunctions(calls: Calls, code: string): void {
  calls.usesChance ||= RANDOM.test(code) || UNSTEADY.test(code);
  calls.usesTpl ||= TPL.test(code);
  calls.decodes ||= DECODER.test(code);
}

function addInclude(calls: Calls, name: string | undefined): void {
  if (name === undefined) calls.includesAny = true;
  else calls.includes.push(name);
}

/**
 * For a file of templates: the calls outside any `define`, and those of each one.
 * @throws TemplateError
 */
export function callsInTemplates(source: string): Calls[] {
  let current = noCalls();
  const found = [current];
  const enclosing: Calls[] = [];
  for (const piece of lex(source)) {
    if (typeof piece === "string") {
      addText(current, piece);
      continue;
    }
    const keyword = piece.tokens[0]?.text ?? "";
    addAction(current, piece.tokens);
    if (keyword === "end") current = enclosing.pop() ?? current;
    if (["if", "with", "range", "define", "block"].includes(keyword)) enclosing.push(current);
    if (keyword === "define" || keyword === "block") {
      current = noCalls(nameIn(piece.tokens[1]));
      found.push(current);
    }
  }
  return found;
}

function addAction(calls: Calls, tokens: readonly Token[]): void {
  for (const [index, { kind, text }] of tokens.entries()) {
    if (kind === "literal") addText(calls, text);
    if (kind !== "word") continue;
    addFunctions(calls, text);
    if (!["include", "template", "block"].includes(text)) continue;
    const after = tokens.slice(index + 1, index + 1 + FILE_NAME_TOKENS);
    if (!FILE_NAME.test(after.map((token) => token.text).join(""))) addInclude(calls, nameIn(after[0]));
  }
}

/** Undefined unless the token is a plain quoted string, which no other spelling can equal. */
function nameIn(token: Token | undefined): string | undefined {
  return /^"([ !#-[\]-~]*)"$/.exec(token?.text ?? "")?.[1];
}

/** Whether a render could reach a use of chance or time. Every branch counts, but no helper that nothing includes. */
export function reachesChance(all: readonly Calls[]): boolean {
  const reached = reachable(all);
  const hidesCode = reached.some(({ usesTpl }) => usesTpl) && reached.some(({ decodes }) => decodes);
  return hidesCode || reached.some(({ usesChance }) => usesChance);
}

function reachable(all: readonly Calls[]): readonly Calls[] {
  const reached: Calls[] = [];
  const unreached = new Map<string, Calls[]>();
  for (const calls of all) {
    const { name } = calls;
    // A helper that is named like a file can be included as one.
    if (name === undefined || name.includes("/templates")) reached.push(calls);
    else if (unreached.has(name)) unreached.get(name)?.push(calls);
    else unreached.set(name, [calls]);
  }
  // The loop also visits what it appends.
  for (const calls of reached) {
    if (calls.includesAny) return all;
    for (const name of calls.includes) {
      for (const included of unreached.get(name) ?? []) reached.push(included);
      unreached.delete(name);
    }
  }
  return reached;
}
