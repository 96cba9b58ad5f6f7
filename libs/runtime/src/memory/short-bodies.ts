import { deflateRawSync, inflateRawSync } from "node:zlib";
import { type Body, PlainBody } from "./body.ts";

/** Under this length, compression saves too little. */
const DEFLATE_FROM = 512;
/** This many of the latest bodies stay as they are, since the reconciles that made them may still be reading them. */
const RECENT_BODIES = 4096;
/** Most of a call's cost is in setting up its tables, so they are no larger than a short text needs. */
const DEFLATING = { windowBits: 13, memLevel: 4, chunkSize: 2048 };

/** Its `keptBytes` stay those of the text. An estimate that fell as the body aged would change what its app is admitted with. */
class ShortBody extends PlainBody {
  /** Set once the text is compressed. */
  #inflatedLength: number | undefined;

  override get length(): number {
    return this.#inflatedLength ?? super.length;
  }

  override text(): string {
    if (this.#inflatedLength === undefined) return super.text();
    return inflateRawSync(Buffer.from(super.text(), "latin1"), { chunkSize: this.length + 1 }).toString();
  }

  /** The bytes are kept as a string, since a small Buffer would keep a whole slab of Node's pool alive. */
  deflate(): void {
    const text = this.text();
    this.keepInstead(deflateRawSync(text, DEFLATING).toString("latin1"));
    this.#inflatedLength = text.length;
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
