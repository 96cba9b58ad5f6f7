import { deflateRawSync, inflateRawSync } from "node:zlib";
import { type Body, digestOfText, PlainBody } from "./body.ts";

/** Under this length, compression saves too little. */
const DEFLATE_FROM = 512;
/** This many of the latest bodies stay as they are, so a small shard compresses none, and a large one none that is in use. */
const RECENT_BODIES = 4096;
/** Most of a call's cost is in setting up its tables, so they are no larger than a short text needs. */
const DEFLATING = { windowBits: 13, memLevel: 4, chunkSize: 2048 };

class ShortBody implements Body {
  readonly length: number;
  /** The text, or its compressed bytes. As a string, since a small Buffer would keep a whole slab of Node's pool alive. */
  #kept: string;
  #isDeflated = false;
  #digest: string | undefined;

  constructor(text: string) {
    this.length = text.length;
    this.#kept = text;
  }

  get digest(): string {
    this.#digest ??= digestOfText(this.text());
    return this.#digest;
  }

  /** At most. An estimate that fell as the body aged would change what its app is admitted with. */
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
    if (!this.#isDeflated) return this.#kept;
    return inflateRawSync(Buffer.from(this.#kept, "latin1"), { chunkSize: this.length + 1 }).toString();
  }

  parse<Value>(): Value {
    return JSON.parse(this.text());
  }

  deflate(): void {
    this.#kept = deflateRawSync(this.#kept, DEFLATING).toString("latin1");
    this.#isDeflated = true;
  }
}

/** Keeps texts that are too short to be worth dropping. Each is compressed once enough others have come after it. */
export class ShortBodies {
  readonly #recent: WeakRef<ShortBody>[] = [];
  #next = 0;

  keep(text: string): Body {
    if (text.length < DEFLATE_FROM) return new PlainBody(text);
    const body = new ShortBody(text);
    this.#recent[this.#next]?.deref()?.deflate();
    this.#recent[this.#next] = new WeakRef(body);
    this.#next = (this.#next + 1) % RECENT_BODIES;
    return body;
  }
}
