import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RepoError } from "@flotilla/runtime";
import { SEAL_OVERHEAD_BYTES, Seal } from "../cache/seal.ts";

/** Each block is sealed by itself, so that a slice can be checked without reading the whole file. */
const BLOCK_BYTES = 64 * 1024;
/** Its key is random, and never leaves this process. */
const seal = new Seal("");

/** The disk space that `length` bytes take in a `SealedFile`. */
export function sealedLength(length: number): number {
  return length + Math.ceil(length / BLOCK_BYTES) * SEAL_OVERHEAD_BYTES;
}

/** Bytes on disk that only this process can read. The file has no name, so it is gone however the process ends. */
export class SealedFile {
  readonly #id = randomUUID();
  readonly #length: number;
  readonly #file: number;

  constructor(directory: string, content: Buffer) {
    const path = join(directory, `sealed-${this.#id}`);
    this.#length = content.length;
    this.#file = openSync(path, "wx+", 0o600);
    try {
      unlinkSync(path);
      for (let start = 0; start < content.length; start += BLOCK_BYTES)
        writeFileSync(
          this.#file,
          seal.close(this.#keyAt(start), content.subarray(start, start + BLOCK_BYTES)),
        );
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Throws a `RepoError` if the file has been changed. */
  slice(offset: number, maxBytes: number): Buffer {
    const end = Math.min(offset + maxBytes, this.#length);
    const firstStart = offset - (offset % BLOCK_BYTES);
    const blocks: Buffer[] = [];
    for (let start = firstStart; start < end; start += BLOCK_BYTES) blocks.push(this.#blockAt(start));
    return Buffer.concat(blocks).subarray(offset - firstStart, end - firstStart);
  }

  /** Call it once. */
  close(): void {
    closeSync(this.#file);
  }

  #blockAt(start: number): Buffer {
    const sealed = Buffer.allocUnsafe(sealedLength(Math.min(BLOCK_BYTES, this.#length - start)));
    const readBytes = readSync(this.#file, sealed, 0, sealed.length, sealedLength(start));
    const block = seal.open(this.#keyAt(start), sealed.subarray(0, readBytes));
    if (!block) throw new RepoError("internal", "a reply in --work-dir has been damaged");
    return block;
  }

  /** Binds a block to its file and its place, so that none can stand in for another. */
  #keyAt(start: number): string {
    return `${this.#id} ${start}`;
  }
}
