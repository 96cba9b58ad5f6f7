import {
  compileTemplate,
  DEFAULT_LIMITS,
  define,
  type FunctionTable,
  getKey,
  type MissingKey,
  metered,
  spendText,
  standardFunctions,
  variadic,
} from "@flotilla/gotemplate";
import { type ApplicationSetSpec, isRecord } from "@flotilla/proto";
import { invalid, located } from "../errors.ts";
import type { Params } from "../params.ts";
import { normalizeName, slugify } from "./names.ts";

export type Render<T> = (params: Params) => T;

const MISSING_KEY_OPTIONS = new Map<string, MissingKey>([
  ["missingkey=default", "default"],
  ["missingkey=invalid", "default"],
  ["missingkey=zero", "zero"],
  ["missingkey=error", "error"],
]);

function argoFunctions(): FunctionTable {
  return {
    ...standardFunctions(),
    normalize: define(["string"], normalizeName),
    slugify: variadic([], "any", (args) => {
      const [maxLength = 50n, wholeWords = true] = args.slice(0, -1);
      const text = args.at(-1);
      if (typeof text !== "string" || typeof maxLength !== "bigint" || typeof wholeWords !== "boolean") {
        throw new Error("expected [length [wholeWords]] text");
      }
      return slugify(normalizeName(text), Number(maxLength), wholeWords);
    }),
  };
}

/** The default mode: `{{name}}` is replaced by the string of that name, and any other tag stays as written. */
function compileTags(source: string): Render<string> {
  const [head = "", ...rest] = source.split("{{");
  const tags = rest.map((piece) => {
    const close = piece.indexOf("}}");
    return {
      name: close < 0 ? undefined : piece.slice(0, close).trim(),
      after: piece.slice(close + 2),
      piece,
    };
  });
  return (params) => {
    const rendered = tags.reduce((text, { name, after, piece }) => {
      const value = name === undefined ? undefined : getKey(params, name);
      return text + (typeof value === "string" ? value + after : `{{${piece}`);
    }, head);
    spendText(rendered.length);
    return rendered;
  };
}

/** Compiles the templates of one set, in its mode. Each distinct string is parsed once. */
export class Renderer {
  readonly isGo: boolean;
  readonly #compileText: (source: string) => Render<string>;
  readonly #compiled = new Map<string, Render<string>>();

  constructor({
    goTemplate = false,
    goTemplateOptions = [],
  }: Pick<ApplicationSetSpec, "goTemplate" | "goTemplateOptions">) {
    this.isGo = goTemplate;
    this.#compileText = compileTags;
    if (!goTemplate) return;
    const unknown = goTemplateOptions.find((option) => !MISSING_KEY_OPTIONS.has(option));
    if (unknown !== undefined) {
      throw invalid(
        `goTemplateOptions: "${unknown}" is not one of ${[...MISSING_KEY_OPTIONS.keys()].join(", ")}`,
      );
    }
    const options = {
      missingKey: MISSING_KEY_OPTIONS.get(goTemplateOptions.at(-1) ?? ""),
      functions: argoFunctions(),
    };
    this.#compileText = (source) => compileTemplate(source, options);
  }

  /** `path` names the field in errors. */
  text(source: string, path: string): Render<string> {
    if (!source.includes("{{")) return () => source;
    try {
      const render = this.#compiled.get(source) ?? this.#compileText(source);
      this.#compiled.set(source, render);
      return (params) => {
        try {
          return render(params);
        } catch (cause) {
          throw located(path, cause);
        }
      };
    } catch (cause) {
      throw located(path, cause);
    }
  }

  /** Renders each string and each map key on its own, so a parameter can never add a field. */
  tree<T>(value: T, path: string): Render<T> {
    const render = this.#node(value, path) as Render<T>;
    // One budget for all fields: nothing can yield between them.
    return (params) => metered(DEFAULT_LIMITS, () => render(params));
  }

  #node(value: unknown, path: string): Render<unknown> {
    if (typeof value === "string") return this.text(value, path);
    if (Array.isArray(value)) {
      const items = value.map((item, index) => this.#node(item, `${path}[${index}]`));
      return (params) => items.map((item) => item(params));
    }
    if (!isRecord(value)) return () => value;
    const fields = Object.entries(value).map(
      ([key, item]) => [this.text(key, path), this.#node(item, `${path}.${key}`)] as const,
    );
    return (params) => Object.fromEntries(fields.map(([key, item]) => [key(params), item(params)]));
  }
}
