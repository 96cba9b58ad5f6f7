import { Kinds } from "@flotilla/kube";
import { normalizeRepoUrl, some, sourcesOf } from "@flotilla/proto";
import { generatorRepositories } from "../appset/generators.ts";
import { type Hub, withHub } from "../hub/connect.ts";
import { namesOf, servedApps, servedSets } from "../hub/served.ts";
import { note, print } from "../output/print.ts";
import { didYouMean } from "../output/suggest.ts";
import { count, oneLine } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { unavailable } from "../program/errors.ts";
import type { HubOptions } from "../program/options.ts";
import { readRepositories, registering, type StoredRepository, shownUrl } from "./registered.ts";

interface RemoveOptions extends HubOptions {
  readonly project?: string;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

export function remove(given: string, options: RemoveOptions): Promise<void> {
  const { dryRun } = options;
  return withHub(options, async (hub) => {
    const repository = findRepository(await readRepositories(hub), given, options.project);
    const { metadata } = repository.secret;
    const shown = shownUrl(repository.url);
    const users = await describeUsers(hub, repository);
    if (users)
      note(
        oneLine(
          `${shown} is used by ${users}. Without its credentials, they may stop getting new revisions.`,
        ),
      );
    if (users && !dryRun) await confirm("Remove it anyway?", options);
    await hub.kube.delete(Kinds.secret, metadata, { uid: metadata.uid, dryRun });
    print([
      oneLine(`Repository ${shown} ${dryRun ? "would be" : "is"} removed, with Secret ${metadata.name}.`),
    ]);
  });
}

function findRepository(
  all: readonly StoredRepository[],
  given: string,
  project: string | undefined,
): StoredRepository {
  const repositories = all.filter(({ isTemplate }) => !isTemplate);
  const named = repositories.filter(({ secret }) => secret.metadata.name === given);
  const candidates = named.length > 0 ? named : registering(all, given);
  const matching = candidates.filter((one) => one.project === (project ?? one.project));
  const [only] = matching;
  if (only && matching.length === 1) return only;
  const shown = shownUrl(given);
  if (only) {
    const choices = matching.map(
      (one) => `${one.secret.metadata.name}${one.project ? ` (project ${one.project})` : ""}`,
    );
    throw new Error(
      `several Secrets register ${shown}; pass --project, or name one of them: ${some(choices, 10)}`,
    );
  }
  if (candidates.length > 0) throw unavailable(`${shown} is not registered for project "${project}"`);
  throw unavailable(
    `${shown} is not registered${didYouMean(
      shown,
      repositories.map(({ url }) => shownUrl(url)),
    )}`,
  );
}

async function describeUsers(hub: Hub, { url, project }: StoredRepository): Promise<string> {
  const isIt = (other: string): boolean => normalizeRepoUrl(other) === normalizeRepoUrl(url);
  const mayUse = (other: string): boolean => project === undefined || project === other;
  const [allApps, allSets] = await Promise.all([servedApps(hub), servedSets(hub)]);
  const apps = allApps.filter(
    ({ spec }) => mayUse(spec.project) && sourcesOf(spec).some(({ repoURL }) => isIt(repoURL)),
  );
  const sets = allSets.filter(
    ({ spec }) => mayUse(spec.template.spec.project) && generatorRepositories(spec.generators).some(isIt),
  );
  return [
    ...(apps.length > 0 ? [`${count(apps.length, "app")} (${namesOf(hub, apps)})`] : []),
    ...(sets.length > 0 ? [`${count(sets.length, "ApplicationSet")} (${namesOf(hub, sets)})`] : []),
  ].join(" and ");
}
