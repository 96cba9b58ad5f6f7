import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { Release } from "../async/byte-budget.ts";
import { FlotillaError } from "../errors.ts";
import type { Clock } from "../time/clock.ts";
import { type Body, digestOfText } from "./body.ts";
import { ShortBodies } from "./short-bodies.ts";
import { WeakValues } from "./weak-values.ts";

export interface BodiesOptions {
  readonly clock: Clock;
  /** For the packed bodies together. Those that are held can exceed it. */
  readonly limitBytes: () => number;
  /** The length from which a text is packed. */
  readonly packFrom?: number;
}

/** Under this, packing saves little, and a digest with its place in the store costs about as much. */
const PACK_FROM = 8 << 10;
/** Texts of this length are dropped before any shorter one, since each frees much for one request. */
const LARGE_FROM = 64 << 10;
/** After a drop, nothing should be fetched in advance for this long. */
const SHORTAGE_MS = 60_000;
/** At this quality Brotli is three times as fast as deflate, and finds the manifest again in a last-applied record. */
const PACKING = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };

/** The part of a packed body that the store keeps. It must not lead to the body, which could then never be collected. */
interface Cell {
  /** As a string, since a small Buffer would keep a whole slab of Node's pool alive. */
  packed: string | undefined;
  holds: number;
  /** The cells of its size class that have their text, least recently used first. */
  readonly peers: Set<Cell>;
}

class PackedBody implements Body {
  keptBytes = 0;
  #parsed: WeakRef<object> | undefined;

  constructor(
    readonly digest: string,
    readonly length: number,
    readonly cell: Cell,
  ) {}

  get isPacked(): boolean {
    return true;
  }

  get isAtHand(): boolean {
    return this.cell.packed !== undefined;
  }

  text(): string {
    const chunkSize = Math.max(this.length + 1, constants.Z_MIN_CHUNK);
    return brotliDecompressSync(Buffer.from(this.#packed(), "latin1"), { chunkSize }).toString();
  }

  /** The parsed value is reused until a full garbage collection finds no reference to it. */
  parse<Value>(): Value {
    this.#packed();
    return (this.#parsed?.deref() ?? this.remember(JSON.parse(this.text()))) as Value;
  }

  remember(parsed: object): object {
    this.#parsed = new WeakRef(parsed);
    return parsed;
  }

  #packed(): string {
    const { packed } = this.cell;
    if (packed === undefined)
      throw new FlotillaError("dropped", "an object's text was dropped to save memory");
    return packed;
  }
}

/**
 * Keeps JSON documents within a limit. A large one is compressed, is held once however many callers keep it,
 * and loses its text when it is the least recently used and room is needed. Keeping it again restores it.
 */
export class Bodies {
  readonly #byDigest = new WeakValues<string, PackedBody>();
  readonly #short = new ShortBodies();
  readonly #large = new Set<Cell>();
  readonly #small = new Set<Cell>();
  readonly #collected = new FinalizationRegistry<Cell>((cell) => this.#empty(cell));
  #keptBytes = 0;
  #drops = 0;
  #droppedAtMs = Number.NEGATIVE_INFINITY;

  constructor(private readonly options: BodiesOptions) {}

  /** Of the packed bodies. */
  get keptBytes(): number {
    return this.#keptBytes;
  }

  get limitBytes(): number {
    return this.options.limitBytes();
  }

  /** How many texts have been dropped while they were still of use. */
  get drops(): number {
    return this.#drops;
  }

  /** Whether a body that nobody has asked for yet is worth keeping. */
  get hasRoom(): boolean {
    return this.options.clock.nowMs() - this.#droppedAtMs >= SHORTAGE_MS;
  }

  /** `value` must not be changed afterwards, since `parse` may return it. */
  keep(value: object): Body {
    const text = JSON.stringify(value);
    if (text.length < (this.options.packFrom ?? PACK_FROM)) return this.#short.keep(text);
    const bytes = Buffer.from(text);
    const digest = digestOfText(bytes);
    const body = this.#byDigest.get(digest) ?? this.#add(digest, bytes.length);
    const { cell } = body;
    if (cell.packed === undefined) {
      const packed = brotliCompressSync(bytes, PACKING).toString("latin1");
      this.shrinkTo(this.limitBytes - packed.length);
      cell.packed = packed;
      body.keptBytes = packed.length;
      this.#keptBytes += packed.length;
    }
    touch(cell);
    body.remember(value);
    return body;
  }

  /** None of these loses its text until the result is called. */
  hold(bodies: readonly Body[]): Release {
    const cells = bodies.flatMap((body) => (body instanceof PackedBody ? body.cell : []));
    for (const cell of cells) cell.holds++;
    return () => {
      for (const cell of cells.splice(0)) {
        cell.holds--;
        touch(cell);
      }
    };
  }

  /** Drops texts that nobody holds, until at most `bytes` are kept. */
  shrinkTo(bytes: number): void {
    for (const cells of [this.#large, this.#small]) {
      for (const cell of cells) {
        if (this.#keptBytes <= bytes) return;
        if (cell.holds > 0) continue;
        this.#empty(cell);
        this.#drops++;
        this.#droppedAtMs = this.options.clock.nowMs();
      }
    }
  }

  #add(digest: string, length: number): PackedBody {
    const cell = { packed: undefined, holds: 0, peers: length >= LARGE_FROM ? this.#large : this.#small };
    const body = new PackedBody(digest, length, cell);
    this.#byDigest.set(digest, body);
    this.#collected.register(body, cell);
    return body;
  }

  #empty(cell: Cell): void {
    this.#keptBytes -= cell.packed?.length ?? 0;
    cell.packed = undefined;
    cell.peers.delete(cell);
  }
}

function touch(cell: Cell): void {
  cell.peers.delete(cell);
  if (cell.packed !== undefined) cell.peers.add(cell);
}
