import { closeSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatBytes } from "@flotilla/render";
import { describeError, RepoError } from "@flotilla/runtime";

/** A reply that its caller fetches in slices. Call `release` once, when it is no longer needed. */
export type HeldReply = {
  readonly length: number;
  slice(offset: number, maxBytes: number): Buffer;
  release(): void;
};

export type HeldRepliesOptions = {
  readonly directory: string;
  readonly maxMemoryBytes: number;
  readonly maxDiskBytes: number;
};

/** Keeps replies until their callers have fetched them: in memory while there is room, and else on disk. */
export class HeldReplies {
  #memoryBytes = 0;
  #diskBytes = 0;
  #files = 0;

  constructor(private readonly options: HeldRepliesOptions) {}

  /** Throws a `RepoError` where there is no room on disk either. */
  hold(reply: Buffer): HeldReply {
    const fits = this.#memoryBytes + reply.length <= this.options.maxMemoryBytes;
    return fits ? this.#inMemory(reply) : this.#onDisk(reply);
  }

  #inMemory(reply: Buffer): HeldReply {
    this.#memoryBytes += reply.length;
    return {
      length: reply.length,
      slice: (offset, maxBytes) => reply.subarray(offset, offset + maxBytes),
      release: () => {
        this.#memoryBytes -= reply.length;
      },
    };
  }

  #onDisk(reply: Buffer): HeldReply {
    const { directory, maxDiskBytes } = this.options;
    const { length } = reply;
    if (this.#diskBytes + length > maxDiskBytes) {
      const limit = `--max-disk-size (${formatBytes(maxDiskBytes)})`;
      throw new RepoError("limit", `the replies that wait for their callers exceed ${limit}`);
    }
    const path = join(directory, `reply-${this.#files++}`);
    try {
      writeFileSync(path, reply, { mode: 0o600 });
    } catch (error) {
      rmSync(path, { force: true });
      throw new RepoError("internal", `cannot keep the reply in --work-dir: ${describeError(error)}`);
    }
    this.#diskBytes += length;
    return {
      length,
      slice: (offset, maxBytes) => readSlice(path, offset, Math.max(Math.min(maxBytes, length - offset), 0)),
      release: () => {
        this.#diskBytes -= length;
        rmSync(path, { force: true });
      },
    };
  }
}

function readSlice(path: string, offset: number, length: number): Buffer {
  const slice = Buffer.allocUnsafe(length);
  const file = openSync(path, "r");
  try {
    if (readSync(file, slice, 0, length, offset) === length) return slice;
    throw new RepoError("internal", "a reply in --work-dir has been cut short");
  } finally {
    closeSync(file);
  }
}
