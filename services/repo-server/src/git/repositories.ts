import {
  normalizeRepoUrl,
  REPO_REFS_SUBJECT,
  readMergeRevision,
  type Signing,
  withoutDepth,
} from "@flotilla/proto";
import {
  type Access,
  type DirectoryNode,
  type DiskStore,
  digestOf,
  type Environment,
  hostOf,
  type Lease,
  MemoryDirectory,
  submoduleUrl,
  transportOf,
  withCredentialsFromUrl,
} from "@flotilla/render";
import { type Bus, closestMatch, type Logger, RepoError } from "@flotilla/runtime";
import { CheckedOutFiles } from "./checkout.ts";
import { GitCommands, type GitCommandsOptions } from "./commands.ts";
import { type Endpoint, endpointOf } from "./lfs/endpoint.ts";
import { LfsObjects } from "./lfs/objects.ts";
import { followingPointers, keepingPointers, type PointerRule, refusingPointers } from "./lfs/pointers.ts";
import { type Commit, Mirror } from "./mirror.ts";
import type { GitObject } from "./object-reader.ts";
import { checkRevision, FULL_SHA, findRef, type Refs, SHORT_SHA } from "./refs.ts";
import { type Commits, type Signature, Signatures, type Signers } from "./signatures.ts";
import { gitDirectory, ObjectCache } from "./tree.ts";

/** One commit of one repository. */
export interface GitRevision {
  readonly url: string;
  readonly commit: string;
  readonly root: DirectoryNode;
  /**
   * Checks the tag's signature if `targetRevision` is an annotated tag of this commit, else the commit's.
   * With `strict`, it checks the tag, the commit and the commit's history.
   */
  verify(keyIds: readonly string[], targetRevision: string, mode?: Signing["mode"]): Promise<void>;
  /** Undefined where the earlier commit is not known. */
  changedFiles(since: string): Promise<string[] | undefined>;
  /** Whether this is `other`, or descends from it. The copy must have both. */
  contains(other: string): Promise<boolean>;
  /** The commit as `git log` prints it with this `--format`. */
  show(format: string): Promise<string>;
  /** Who signed the commit, whether or not any project allows that key. Undefined if nobody did. */
  signature(): Promise<Signature | undefined>;
  /** Makes `folder` the `.git` of a clone that has this commit checked out. */
  writeGitFolder(folder: string): Promise<void>;
  /** The credentials with which Git reaches the repository. */
  login(): Promise<Access["credentials"]>;
}

export type GitRepositoriesOptions = GitCommandsOptions & {
  readonly bus: Pick<Bus, "publish" | "subscribe">;
  readonly log: Logger;
  readonly store: DiskStore;
};

/** Every Git repository that this replica reads. A copy is kept for each set of credentials, so none lends its access. */
export class GitRepositories {
  readonly #cache = new ObjectCache();
  readonly #commands: GitCommands;
  readonly #signatures: Signatures;
  /** The store decides how long a mirror lives. */
  readonly #mirrors = new Map<WeakRef<Mirror>, string>();

  constructor(private readonly options: GitRepositoriesOptions) {
    this.#commands = new GitCommands(options);
    this.#signatures = new Signatures(options);
    if (options.isForPreviews) return;
    options.bus.subscribe(REPO_REFS_SUBJECT, ({ data }) => {
      const [repository, digest = ""] = Buffer.from(data).toString().split(" ");
      for (const [reference, name] of this.#mirrors) {
        const mirror = reference.deref();
        if (!mirror) this.#mirrors.delete(reference);
        else if (name === repository) mirror.noteRefs(digest);
      }
    });
  }

  /** The commit that a revision names. Only a short SHA needs a fetch. */
  async resolve(url: string, revision: string, access: Access, tagPrefix?: string): Promise<string> {
    const mirror = this.#mirror(url, access);
    const sha = await this.#findSha(mirror, revision, access, tagPrefix);
    return FULL_SHA.test(sha) ? sha : (await mirror.commit(sha, access)).id;
  }

  async open(url: string, revision: string, access: Access, tagPrefix?: string): Promise<GitRevision> {
    const mirror = this.#mirror(url, access);
    const { commit, signedCommits } = await this.#findCommit(mirror, revision, access, tagPrefix);
    return {
      url,
      commit: commit.id,
      root: this.#root(mirror, commit, access),
      verify: async (keyIds, targetRevision, mode) => {
        const signers = { keyIds, armouredKeys: Object.values(access.trust?.gpgKeys ?? {}) };
        for (const one of signedCommits) {
          const signed = await this.#signedObject(mirror, one, access, targetRevision, tagPrefix);
          await this.#signatures.verify(signed, signers);
          if (mode === "strict") await this.#verifyHistory(url, one, access, signers);
        }
      },
      contains: async (other) =>
        (await this.#commands.local(mirror.directory, ["rev-list", "-1", other, `^${commit.id}`, "--"]))
          .length === 0,
      changedFiles: (since) => mirror.changedFiles(since, commit.id, access),
      show: async (format) =>
        String(
          await this.#commands.local(mirror.directory, ["log", "-1", `--format=${format}`, commit.id, "--"]),
        ),
      signature: async () =>
        this.#signatures.describe(
          await mirror.object(commit.id, "", access),
          Object.values(access.trust?.gpgKeys ?? {}),
        ),
      writeGitFolder: (folder) => mirror.writeGitFolder(commit.id, folder),
      login: () => this.#commands.login(url, access),
    };
  }

  refs(url: string, access: Access): Promise<Refs> {
    return this.#mirror(url, access).refs(access, access.notBeforeMs);
  }

  /** For a tool that runs git itself, as Kustomize does for a remote base. */
  withToolEnvironment<Value>(
    url: string,
    access: Access,
    work: (env: Environment) => Promise<Value>,
  ): Promise<Value> {
    return this.#commands.withEnvironment(url, access, work);
  }

  #mirror(url: string, access: Access): Mirror {
    const { bus, clock, isForPreviews, log, settings, signal } = this.options;
    transportOf(url, settings.allowFileUrls);
    return this.#kept("git", url, access, (lease) => {
      const repository = digestOf(normalizeRepoUrl(url));
      const onRefsChanged = (digest: string): void => {
        if (!isForPreviews) void bus.publish(REPO_REFS_SUBJECT, Buffer.from(`${repository} ${digest}`));
      };
      const mirror = new Mirror(url, lease, { clock, commands: this.#commands, log, signal, onRefsChanged });
      if (!isForPreviews) this.#mirrors.set(new WeakRef(mirror), repository);
      return mirror;
    });
  }

  /** In a deployment's copy, a commit from a pull request could make an app's short SHA ambiguous. */
  #kept<Value>(kind: "git" | "lfs", url: string, access: Access, create: (lease: Lease) => Value): Value {
    const { isForPreviews, store } = this.options;
    const key = digestOf([isForPreviews ? `preview ${kind}` : kind, url, access.credentials]);
    return store.use(key, access.leases, create, isForPreviews);
  }

  /** Nobody has signed a merge that was made here, so the signatures of its parents count. */
  async #findCommit(
    mirror: Mirror,
    revision: string,
    access: Access,
    tagPrefix: string | undefined,
  ): Promise<{ readonly commit: Commit; readonly signedCommits: readonly Commit[] }> {
    const ends = this.options.isForPreviews ? readMergeRevision(revision) : undefined;
    if (!ends) {
      const commit = await mirror.commit(await this.#findSha(mirror, revision, access, tagPrefix), access);
      return { commit, signedCommits: [commit] };
    }
    const [base, head] = [await mirror.commit(ends.base, access), await mirror.commit(ends.head, access)];
    const commit = await mirror.merge(base, head, access);
    return { commit, signedCommits: [base.id, head.id].includes(commit.id) ? [commit] : [base, head] };
  }

  async #findSha(mirror: Mirror, revision: string, access: Access, tagPrefix = ""): Promise<string> {
    checkRevision(revision);
    if (FULL_SHA.test(revision)) return revision.toLowerCase();
    const ref = findRef(await mirror.refs(access, access.notBeforeMs), revision, tagPrefix);
    if (ref) return ref.commit;
    if (SHORT_SHA.test(revision)) return revision.toLowerCase();
    // A branch pushed a moment ago is not in a lookup that was fresh enough for a poll.
    const refs = await mirror.refs(access, access.arrivedMs);
    const wanted = (revision || "HEAD") + (tagPrefix && ` with the tagPrefix ${tagPrefix}`);
    return findRef(refs, revision, tagPrefix)?.commit ?? noSuchRevision(mirror.url, wanted, refs);
  }

  #root(mirror: Mirror, commit: Commit, access: Access): DirectoryNode {
    const submodules = new Map<string, Promise<DirectoryNode>>();
    const openSubmodule = (path: string, id: string): Promise<DirectoryNode> => {
      const opening = submodules.get(path) ?? this.#openSubmodule(mirror, commit, root, path, id, access);
      submodules.set(path, opening);
      return opening;
    };
    const pointers = this.#pointerRule(mirror, commit, access, () => root);
    const checkedOut = new CheckedOutFiles(mirror.checkOut);
    const root: DirectoryNode = gitDirectory(
      { objects: mirror.objects, cache: this.#cache, checkedOut, pointers, openSubmodule },
      commit.tree,
    );
    return root;
  }

  #pointerRule(mirror: Mirror, commit: Commit, access: Access, root: () => DirectoryNode): PointerRule {
    const { settings } = this.options;
    const { url } = mirror;
    if (!access.credentials?.enableLfs)
      return settings.allowLfsPointers ? keepingPointers : refusingPointers(url);
    const objects = this.#kept(
      "lfs",
      url,
      access,
      (lease) => new LfsObjects(url, lease, { ...this.options, commands: this.#commands }),
    );
    const findEndpoint = async (): Promise<Endpoint> => {
      const hasConfig = (await root().child(".lfsconfig"))?.kind === "file";
      const configured = hasConfig ? await mirror.lfsUrl(commit.id) : undefined;
      if (configured) access.onAddress?.(configured);
      return endpointOf(url, configured);
    };
    return followingPointers(url, settings.maxArchiveSize, (pointer) =>
      objects.read(pointer, findEndpoint, access),
    );
  }

  async #openSubmodule(
    mirror: Mirror,
    commit: Commit,
    root: DirectoryNode,
    path: string,
    id: string,
    access: Access,
  ): Promise<DirectoryNode> {
    // A nested clone that was committed by mistake is an empty directory in a checkout.
    if (!(await root.child(".gitmodules"))) return new MemoryDirectory();
    const listed = await mirror.submodule(commit.id, path);
    if (!listed?.url) throw new RepoError("not-found", `the submodule ${path} has no URL in .gitmodules`);
    if (listed.update === "none") return new MemoryDirectory();
    const parent = mirror.url;
    const given = submoduleUrl(parent, listed.url);
    // A repository must not be able to send its credentials to a server of its choice. Deployments trust all of a
    // host's ports, as one server often has several. An unreviewed branch gets only the repository's own.
    const isSameServer =
      hostOf(given) === hostOf(parent) &&
      given.startsWith("http:") === parent.startsWith("http:") &&
      (!this.options.isForPreviews || portOf(given) === portOf(parent));
    const { url, credentials } = withCredentialsFromUrl(given, isSameServer ? access.credentials : undefined);
    access.onAddress?.(url);
    // As in Argo CD, a depth is for the repository itself and not for its submodules.
    const own = withoutDepth(credentials);
    const inherited = access.credentials?.enableLfs ? { url, ...own, enableLfs: true } : own;
    return (await this.open(url, id, { ...access, credentials: inherited })).root;
  }

  async #signedObject(
    mirror: Mirror,
    commit: Commit,
    access: Access,
    target: string,
    tagPrefix: string | undefined,
  ): Promise<GitObject> {
    const ref = FULL_SHA.test(target)
      ? undefined
      : findRef(await mirror.refs(access, access.notBeforeMs), target, tagPrefix);
    const tag = ref?.commit === commit.id && ref.tag ? await mirror.object(ref.tag, "", access) : undefined;
    // The server says which commit a tag names, but only the tag's own text is signed.
    return tag?.content?.toString("latin1").startsWith(`object ${commit.id}\n`)
      ? tag
      : mirror.object(commit.id, "", access);
  }

  /** In a shallow copy the history would seem to end early, so a repository with a depth gets a full copy too. */
  async #verifyHistory(url: string, { id }: Commit, given: Access, signers: Signers): Promise<void> {
    const access = { ...given, credentials: withoutDepth(given.credentials) };
    const mirror = this.#mirror(url, access);
    await mirror.commit(id, access);
    const commits: Commits = {
      key: mirror.directory,
      list: async (args) => {
        const output = await this.#commands.local(mirror.directory, ["rev-list", ...args, "--"]);
        return output.toString().split("\n").filter(Boolean);
      },
      read: (commit) => mirror.object(commit, "", access),
    };
    await this.#signatures.verifyHistory(id, commits, signers);
  }
}

function portOf(url: string): string {
  return URL.canParse(url) ? new URL(url).port : "";
}

function noSuchRevision(url: string, revision: string, refs: Refs): never {
  const names = Array.from(refs.keys(), (name) => name.replace(/^refs\/(?:heads|tags)\//, ""));
  const near = closestMatch(revision, names);
  const hint = refs.size === 0 ? "; it is empty" : near ? `; did you mean ${near}?` : "";
  throw new RepoError("not-found", `${url} has no branch, tag or commit that matches ${revision}${hint}`);
}
