import {
  AppSetError,
  controllerSettings,
  credentialsProject,
  type GitReader,
  HIDDEN_DIRECTORIES_KEY,
  hubSources,
  jqPathsWith,
  ownerName,
  repoAccess,
  validatorFor,
} from "@flotilla/appset";
import type { ReflectorChange } from "@flotilla/kube";
import {
  type Application,
  type ApplicationSet,
  coversApp,
  describePause,
  type GitRequest,
  qualifiedName,
} from "@flotilla/proto";
import { createRepoClient, describeError, hasCode, onAbort, RepoError } from "@flotilla/runtime";
import { ScriptRunner } from "@flotilla/scripting";
import type { CoordinatorContext } from "../context.ts";
import type { Freshness, SetWorld } from "./ports.ts";

/** Long enough for the sets of one repository, woken by one event, to share a lookup. */
const CACHED_REF_AGE_MS = 500;

/** The key of the set that controls an Application. */
export function setKeyOf(app: Application | undefined): string | undefined {
  const owner = app && ownerName(app);
  return owner && `${app.metadata.namespace}/${owner}`;
}

/** The Application index, grouped by set. */
export class OwnedApps {
  readonly #bySet = new Map<string, Map<string, Application>>();

  constructor({ apps }: CoordinatorContext, term: AbortSignal) {
    for (const current of apps.items.values()) this.#update({ previous: undefined, current });
    onAbort(
      term,
      apps.onChange((change) => this.#update(change)),
    );
  }

  of(setKey: string): ReadonlyMap<string, Application> {
    return this.#bySet.get(setKey) ?? new Map();
  }

  #update({ previous, current }: Omit<ReflectorChange<Application>, "key">): void {
    const [before, after] = [setKeyOf(previous), setKeyOf(current)];
    if (previous && before && before !== after) {
      this.#bySet.get(before)?.delete(previous.metadata.name);
      if (this.of(before).size === 0) this.#bySet.delete(before);
    }
    if (current && after)
      this.#bySet.set(after, (this.#bySet.get(after) ?? new Map()).set(current.metadata.name, current));
  }
}

/** What passes read, from the hub's live view and the repo-servers. */
export function liveWorld(
  { hub, bus, clock }: CoordinatorContext,
  owned: OwnedApps,
  term: AbortSignal,
): SetWorld {
  const repos = createRepoClient({ bus, clock });
  const scripts = new ScriptRunner(clock);
  onAbort(term, () => void scripts.close());
  const settings: SetWorld["settings"] = () =>
    controllerSettings(hub.settings.params, hub.namespace, hub.settings.acceptedFields);
  const gitReader = (set: ApplicationSet, freshness: Freshness, signal: AbortSignal): GitReader => {
    const access = (repoURL: string): Omit<GitRequest, "repoURL" | "revision"> => ({
      ...repoAccess(hub, set, repoURL),
      maxRefAgeMs: freshness === "cached" ? CACHED_REF_AGE_MS : 0,
    });
    const naming =
      (repoURL: string) =>
      (error: unknown): never => {
        const hint =
          hasCode(error, "repository") && hub.repositories.hintFor(repoURL, credentialsProject(set));
        throw hint ? new RepoError("repository", `${describeError(error)} (${hint})`) : error;
      };
    const globbing = settings().newGitFileGlobbing ? "doublestar" : "pathspec";
    return {
      async directories(query) {
        const includeHidden = settings().hiddenDirectories;
        const reply = await repos
          .listDirectories({ ...query, ...access(query.repoURL), includeHidden }, signal)
          .catch(naming(query.repoURL));
        if (!includeHidden || reply.includesHidden) return reply.directories;
        throw new AppSetError(
          "source",
          `the repo-server is too old to honour ${HIDDEN_DIRECTORIES_KEY}; upgrade it`,
        );
      },
      files: async (query) =>
        (
          await repos
            .readFiles({ ...query, ...access(query.repoURL), globbing }, signal)
            .catch(naming(query.repoURL))
        ).files,
    };
  };
  return {
    settings,
    // A copy, since the index moves on while a pass awaits.
    owned: (set) => new Map(owned.of(qualifiedName(set))),
    validator: () => validatorFor(hub),
    pauseOver({ project, destination }) {
      if (hub.pauses.length === 0) return undefined;
      const resolved = hub.clusters.resolve(destination ?? {});
      const cluster = resolved.kind === "cluster" ? resolved.cluster : undefined;
      const pause = hub.pauses.find((one) => coversApp(one, project, cluster));
      return pause && describePause(pause);
    },
    sources: (set, freshness, signal) =>
      hubSources(hub, gitReader(set, freshness, signal), freshness === "uncached", signal),
    jqPaths: jqPathsWith(scripts),
  };
}
