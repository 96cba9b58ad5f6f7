import { hash } from "node:crypto";

/** A JSON document at rest: a manifest, or a live object. */
export interface Body {
  /** Equal for two bodies exactly when their texts are. It outlives the text. */
  readonly digest: string;
  /** Of the text. */
  readonly length: number;
  /** The memory that it takes while its text is at hand. */
  readonly keptBytes: number;
  /** It is compressed, and its text may be dropped while nobody holds it. */
  readonly isPacked: boolean;
  readonly isAtHand: boolean;
  /** This and `parse` throw an error with the code `dropped` where the text is not at hand. */
  text(): string;
  /** The result may be shared with other callers, so it must not be changed. */
  parse<Value>(): Value;
}

export function digestOfText(text: string | Uint8Array): string {
  return hash("sha256", text, "base64");
}

/** A body that keeps its text as it is, which is a third the size of the parsed form. */
export class PlainBody implements Body {
  #text: string;
  #digest: string | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  get digest(): string {
    this.#digest ??= digestOfText(this.text());
    return this.#digest;
  }

  get length(): number {
    return this.#text.length;
  }

  get keptBytes(): number {
    return this.length;
  }

  get isPacked(): boolean {
    return false;
  }

  get isAtHand(): boolean {
    return true;
  }

  text(): string {
    return this.#text;
  }

  parse<Value>(): Value {
    return JSON.parse(this.text());
  }

  /** For a subclass that keeps the text in another form, and so overrides `length` and `text`. */
  protected keepInstead(form: string): void {
    this.#text = form;
  }
}
