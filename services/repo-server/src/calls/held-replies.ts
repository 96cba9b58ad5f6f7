import { formatBytes } from "@flotilla/proto";
import { describeError, RepoError } from "@flotilla/runtime";
import { SealedFile, sealedLength } from "./sealed-file.ts";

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

/** Keeps replies until their callers have fetched them: in memory while there is room, and else encrypted on disk. */
export class HeldReplies {
  #memoryBytes = 0;
  #diskBytes = 0;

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
    const { maxDiskBytes } = this.options;
    const diskBytes = sealedLength(reply.length);
    if (this.#diskBytes + diskBytes > maxDiskBytes) {
      const limit = `their part of --max-disk-size (${formatBytes(maxDiskBytes)})`;
      // A reply that would fit once others have been fetched fails with a code that callers treat as transient.
      const code = diskBytes > maxDiskBytes ? "limit" : "internal";
      throw new RepoError(code, `the replies that wait for their callers exceed ${limit}`);
    }
    const file = this.#write(reply);
    this.#diskBytes += diskBytes;
    return {
      length: reply.length,
      slice: (offset, maxBytes) => file.slice(offset, maxBytes),
      release: () => {
        this.#diskBytes -= diskBytes;
        file.close();
      },
    };
  }

  #write(reply: Buffer): SealedFile {
    try {
      return new SealedFile(this.options.directory, reply);
    } catch (error) {
      throw new RepoError("internal", `cannot keep the reply in --work-dir: ${describeError(error)}`);
    }
  }
}
