import type { RemoteRows } from "@flotilla/appset";
import { isSourcePermitted, withoutCredentials } from "@flotilla/engine";
import { type ApiPreview, type ApiPreviewQuery, formatDuration, withoutDepth } from "@flotilla/proto";
import {
  childScope,
  createPreviewClient,
  describeError,
  hasCode,
  type PreviewClient,
  Semaphore,
} from "@flotilla/runtime";
import { LRUCache } from "lru-cache";
import { type Caller, demand } from "../api/access/gate.ts";
import { onApps, toViewFleet } from "../api/access/permissions.ts";
import { ApiFailure } from "../api/errors.ts";
import type { CoordinatorContext } from "../context.ts";
import { findingsOf } from "./answer.ts";
import { judgeApp } from "./app.ts";
import { type Branch, isInRepository } from "./branch.ts";
import { Diffs } from "./diffs.ts";
import type { PreviewFlags } from "./flags.ts";
import { caveatFor, visibleTo } from "./rights.ts";
import { cannotJudge, factsAsker, type Run } from "./run.ts";
import { judgeSet } from "./set.ts";
import { Stored } from "./stored.ts";
import { keyOf, type Outcome, type Subject } from "./subjects.ts";
import { mayFollow, readsOf, usersOf } from "./users.ts";
import { walk } from "./walk.ts";

const PREVIEWS_AT_ONCE = 2;
const MAX_WAITING = 16;
const SUBJECTS_AT_ONCE = 16;
/** The apps and sets that a branch adds or edits are kept until the preview ends. In characters of JSON. */
const MAX_CHILDREN_LENGTH = 32 * 1024 * 1024;
const LOGINS_TRIED = 3;
const REMOTE_ROWS = { max: 64, ttl: 5 * 60_000 };
const EDIT_WAITS =
  "until its parent is synced, it follows the merged files with its present settings, which is not previewed";

/** Answers what merging a revision would change. It only reads: the hub's watches, the shards and the repo-servers. */
export class Previews {
  readonly #repo: PreviewClient;
  readonly #turns = new Semaphore(PREVIEWS_AT_ONCE);
  readonly #heavy = new Semaphore(1);
  readonly #remoteRows = new LRUCache<string, RemoteRows["remoteRows"]>(REMOTE_ROWS);

  constructor(
    private readonly context: CoordinatorContext,
    private readonly flags: PreviewFlags,
  ) {
    this.#repo = createPreviewClient(context);
  }

  /** `signal` aborts when the caller disconnects. */
  async preview(query: ApiPreviewQuery, caller: Caller, signal: AbortSignal): Promise<ApiPreview> {
    const { hub, clock } = this.context;
    const problem = hub.problem() ?? hub.settingsProblem;
    if (problem) throw new ApiFailure("unavailable", problem);
    if (this.#turns.waiting >= MAX_WAITING)
      throw new ApiFailure("unavailable", `${MAX_WAITING} previews are waiting already`);
    const scope = childScope(signal);
    const { previewTimeoutMs } = this.flags;
    const late = `the preview took over ${formatDuration(previewTimeoutMs)}; see the coordinator's --preview-timeout`;
    const cancelTimer = clock.setTimer(previewTimeoutMs, () =>
      scope.abort(new ApiFailure("unavailable", late)),
    );
    try {
      const repo = withoutCredentials(query.repo);
      return await this.#turns.run(scope.signal, () =>
        this.#answer({ ...query, repo }, caller, scope.signal),
      );
    } finally {
      cancelTimer();
      scope.abort();
    }
  }

  async #answer(query: ApiPreviewQuery, caller: Caller, signal: AbortSignal): Promise<ApiPreview> {
    const { context, flags } = this;
    const { hub, clock } = context;
    const startedMs = clock.nowMs();
    const stored = new Stored(context);
    const isVisible = visibleTo(caller, signal);
    const users: Subject[] = [];
    for (const subject of usersOf(query.repo, stored)) if (await isVisible(subject)) users.push(subject);
    const branch = await this.#resolve(query, users, caller, signal);
    const run: Run = {
      context,
      flags,
      repo: this.#repo,
      heavy: this.#heavy,
      branch,
      stored,
      diffs: new Diffs(hub.settings.sensitiveAnnotations),
      maySeeFleet: await caller.can(toViewFleet(hub.namespace)),
      signal,
      isVisible,
      ageMs: () => clock.nowMs() - startedMs,
      remoteRowsOf: ({ metadata: { uid, generation } }) => {
        const key = `${uid} ${generation}`;
        if (!this.#remoteRows.has(key)) this.#remoteRows.set(key, new Map());
        return this.#remoteRows.get(key) ?? new Map();
      },
      factsOf: factsAsker(context, signal),
    };
    const roots = users.filter((subject) => mayFollow(branch, subject));
    const judged = await walk(roots, { judge: judgeFor(run), isVisible });
    const seen = new Set(judged.map(({ subject }) => keyOf(subject)));
    return {
      fleetNamespace: hub.namespace,
      base: { name: query.base, commit: branch.base, refs: [...branch.refs] },
      revision: { name: query.revision, commit: branch.head },
      merged: branch.merged,
      ...findingsOf(judged, hub.namespace),
      followingOthers: users.filter((one) => one.kind === "Application" && !seen.has(keyOf(one))).length,
      caveat: await caveatFor(context, caller),
    };
  }

  /** Git is reached by the URL and the credentials of an app or a set, and never by the caller's URL. */
  async #resolve(
    { repo, base, revision }: ApiPreviewQuery,
    users: readonly Subject[],
    caller: Caller,
    signal: AbortSignal,
  ): Promise<Branch> {
    const { hub } = this.context;
    const logins = new Map(
      users.flatMap(readsOf).flatMap(({ repoURL, project }) => {
        const resolved = hub.project(project);
        const isBarred =
          project !== "" && !(resolved.kind === "project" && isSourcePermitted(resolved.project, repoURL));
        if (isBarred || !isInRepository(repo, { repoURL })) return [];
        const credentials = withoutDepth(hub.repositories.credentialsFor(repoURL, project));
        return [[JSON.stringify([repoURL, credentials]), { repoURL, credentials }] as const];
      }),
    );
    if (logins.size === 0) await demand(caller, onApps("get", hub.namespace));
    let failure: unknown = new ApiFailure("not-found", `no app or set that the caller may read uses ${repo}`);
    for (const login of [...logins.values()].slice(0, LOGINS_TRIED)) {
      try {
        const request = { ...login, base, revision, trust: { ...hub.trust, gpgKeys: {} }, maxRefAgeMs: 0 };
        return { ...(await this.#repo("previewRefs", request, signal)), repo };
      } catch (error) {
        if (!hasCode(error, "repository")) throw error;
        failure = error;
      }
    }
    throw failure;
  }
}

/** Whatever goes wrong with one subject, the deadline included, is that subject's problem. */
function judgeFor(run: Run): (subject: Subject) => Promise<Outcome> {
  const turns = new Semaphore(SUBJECTS_AT_ONCE);
  let childrenLength = 0;
  return async (subject) => {
    if (subject.refusal) return { problems: [subject.refusal] };
    try {
      const outcome = await turns.run(run.signal, () =>
        subject.kind === "Application" ? judgeApp(run, subject) : judgeSet(run, subject),
      );
      const length = (outcome.children ?? []).reduce(
        (sum, { after }) => sum + JSON.stringify(after ?? 0).length,
        0,
      );
      if (childrenLength + length > MAX_CHILDREN_LENGTH)
        cannotJudge("the apps and sets that the branch adds or edits are over 32 MiB in all");
      childrenLength += length;
      const isEditWaiting = subject.awaitsSync && subject.after && mayFollow(run.branch, subject);
      return isEditWaiting ? { ...outcome, warnings: [EDIT_WAITS, ...(outcome.warnings ?? [])] } : outcome;
    } catch (error) {
      return { problems: [describeError(error)] };
    }
  };
}
