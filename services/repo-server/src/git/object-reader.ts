import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { type Cancel, type Clock, RepoError } from "@flotilla/runtime";

/** `content` is absent where the object is larger than was asked for, and over a mebibyte. */
export type GitObject = { readonly id: string; readonly type: string; readonly content?: Buffer };

type Read = {
  readonly name: string;
  readonly maxBytes: number;
  resolve(object: GitObject | undefined): void;
  reject(error: Error): void;
};
type Body = { readonly id: string; readonly type: string; readonly buffer: Buffer; filled: number };

/** Up to this size, reading an object is quicker than the restart that skips it. */
const ALWAYS_READ_BYTES = 1024 * 1024;
const IDLE_MS = 5_000;
const STALL_MS = 60_000;

/** Reads a repository's objects through one `git cat-file`, which ends when it has been idle for a while. */
export class ObjectReader {
  #child: ChildProcessByStdio<Writable, Readable, null> | undefined;
  /** Asked and not yet answered, in the order in which git answers. */
  #reads: Read[] = [];
  #header = "";
  #body: Body | undefined;
  #lastActiveMs = 0;
  #cancelTimer: Cancel | undefined;

  constructor(
    readonly directory: string,
    private readonly clock: Clock,
    /** Called when the repository turns out to be damaged. */
    private readonly onDamage: () => void,
  ) {}

  /** `name` is a full or short id, with or without a suffix such as `^{commit}`. Undefined if it is missing. */
  read(name: string, maxBytes: number): Promise<GitObject | undefined> {
    return new Promise((resolve, reject) => this.#ask({ name, maxBytes, resolve, reject }));
  }

  /** The content of an object that a fetched commit leads to. Undefined if it is too large. */
  async content(id: string, maxBytes: number): Promise<Buffer | undefined> {
    const object = await this.read(id, maxBytes);
    if (object) return object.content;
    this.onDamage();
    throw new RepoError(
      "internal",
      `the local copy has lost the Git object ${id}, and will be fetched again`,
    );
  }

  #ask(read: Read): void {
    if (this.#reads.push(read) === 1) this.#lastActiveMs = this.clock.nowMs();
    const { stdin } = this.#child ?? this.#start();
    // The reads of one turn of the event loop go out in one write.
    if (!stdin.writableCorked) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    stdin.write(`${read.name}\n`);
  }

  #start(): ChildProcessByStdio<Writable, Readable, null> {
    // Git would otherwise map whole packs and cache 96 MiB of deltas, for each repository.
    const memory = [
      "packedGitWindowSize=4m",
      "packedGitLimit=32m",
      "deltaBaseCacheLimit=8m",
      "bigFileThreshold=8m",
    ];
    const child = spawn(
      "git",
      [...memory.flatMap((setting) => ["-c", `core.${setting}`]), "cat-file", "--batch"],
      {
        env: {
          PATH: process.env.PATH,
          GIT_DIR: this.directory,
          GIT_CONFIG_NOSYSTEM: "1",
          GIT_NO_REPLACE_OBJECTS: "1",
        },
        stdio: ["pipe", "pipe", "ignore"],
      },
    );
    const fail = (cause: unknown): void => {
      if (this.#child === child) this.#fail(`git cat-file ended unexpectedly: ${cause}`);
    };
    child.on("error", fail).on("close", (code, signal) => fail(code ?? signal));
    child.stdin.on("error", fail);
    child.stdout.on("data", (chunk: Buffer) => {
      this.#lastActiveMs = this.clock.nowMs();
      for (let at = 0; at < chunk.length && this.#child === child; )
        at = this.#body ? this.#takeBody(this.#body, chunk, at) : this.#takeHeader(chunk, at);
    });
    this.#child = child;
    this.#watch();
    return child;
  }

  #watch(): void {
    this.#cancelTimer = this.clock.setTimer(IDLE_MS, () => {
      const quietMs = this.clock.nowMs() - this.#lastActiveMs;
      if (quietMs >= (this.#reads.length > 0 ? STALL_MS : IDLE_MS))
        this.#fail("git cat-file stopped answering");
      else this.#watch();
    });
  }

  #takeHeader(chunk: Buffer, at: number): number {
    const end = chunk.indexOf(0x0a, at);
    this.#header += chunk.toString("latin1", at, end === -1 ? chunk.length : end);
    if (end === -1) return chunk.length;
    const [id = "", type = "", size] = this.#header.split(" ");
    this.#header = "";
    if (size === undefined) this.#reads.shift()?.resolve(undefined);
    else if (Number(size) > Math.max(this.#reads[0]?.maxBytes ?? 0, ALWAYS_READ_BYTES))
      this.#skip({ id, type });
    else this.#body = { id, type, buffer: Buffer.allocUnsafe(Number(size) + 1), filled: 0 };
    return end + 1;
  }

  /** The content is followed by a line feed. */
  #takeBody(body: Body, chunk: Buffer, at: number): number {
    const copied = chunk.copy(body.buffer, body.filled, at);
    body.filled += copied;
    if (body.filled === body.buffer.length) {
      this.#body = undefined;
      this.#reads.shift()?.resolve({ id: body.id, type: body.type, content: body.buffer.subarray(0, -1) });
    }
    return at + copied;
  }

  /** Git cannot be told to skip an object, and a new process is quicker than reading past a huge one. */
  #skip(object: GitObject): void {
    const [oversized, ...rest] = this.#stop();
    oversized?.resolve(object);
    for (const read of rest) this.#ask(read);
  }

  #fail(reason: string): void {
    if (this.#reads.length > 0) this.onDamage();
    for (const read of this.#stop()) read.reject(new RepoError("internal", reason));
  }

  #stop(): Read[] {
    this.#cancelTimer?.();
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
    this.#header = "";
    this.#body = undefined;
    return this.#reads.splice(0);
  }
}
