import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { output } from "../process/run.ts";

/** Keeps the user's own Git settings (signing, hooks, templates) and any enclosing repository out of the way. */
export const GIT_ENV: NodeJS.ProcessEnv = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
};

/**
 * What to write, by path. Text and bytes are written as they are, an object as JSON (which is also
 * YAML), and an array as one YAML document for each item. Null removes the file or folder.
 */
export type FileChanges = Readonly<Record<string, string | Uint8Array | object | null>>;

function encode(content: string | Uint8Array | object): string | Uint8Array {
  if (typeof content === "string" || content instanceof Uint8Array) return content;
  const documents: unknown[] = Array.isArray(content) ? content : [content];
  return documents.map((document) => `${JSON.stringify(document, null, 2)}\n`).join("---\n");
}

/** A working tree that the Git server serves directly: a commit is visible at once, with no push. */
export class GitRepository {
  readonly folder: string;
  readonly url: string;

  constructor(folder: string, url: string) {
    this.folder = folder;
    this.url = url;
  }

  /** Creates the repository, empty, on branch `main`. */
  async init(): Promise<this> {
    await mkdir(this.folder, { recursive: true });
    await this.git("init", "--quiet", "--initial-branch=main");
    const settings = [
      "[user]\nname = Flotilla sandbox\nemail = sandbox@flotilla.invalid",
      "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true",
      "[gc]\nauto = 0\n",
    ];
    await writeFile(join(this.folder, ".git/config"), settings.join("\n"), { flag: "a" });
    return this;
  }

  /** Lets anyone who can read the repository push to it. A push updates the working tree too. */
  async acceptPushes(): Promise<void> {
    await this.git("config", "http.receivepack", "true");
    await this.git("config", "receive.denyCurrentBranch", "updateInstead");
  }

  /** Runs git in the working tree and returns its trimmed output. */
  async git(...args: string[]): Promise<string> {
    return (await output("git", args, { cwd: this.folder, env: GIT_ENV })).trim();
  }

  /** Makes the changes, commits the whole working tree on the current branch, and returns the SHA. */
  async commit(changes: FileChanges = {}, message = "Change manifests"): Promise<string> {
    for (const [path, content] of Object.entries(changes)) {
      const file = join(this.folder, path);
      if (content === null) {
        await rm(file, { recursive: true });
      } else {
        await mkdir(dirname(file), { recursive: true });
        await writeFile(file, encode(content));
      }
    }
    await this.git("add", "--all");
    await this.git("commit", "--quiet", "--allow-empty", "--message", message);
    return this.head();
  }

  head(): Promise<string> {
    return this.git("rev-parse", "HEAD");
  }
}
