import { credentialsProject, gitQueriesOf } from "@flotilla/appset";
import { type Application, type ApplicationSet, projectOf, sourcesOf } from "@flotilla/proto";
import { type Branch, followsBase, isInRepository } from "./branch.ts";
import type { Stored } from "./stored.ts";
import { asStored, type Subject } from "./subjects.ts";

type Read = { readonly repoURL: string; readonly targetRevision?: string; readonly project: string };

/** The sources of a stored app, or the Git generators of a stored set. */
export function readsOf(subject: Subject): Read[] {
  if (subject.kind === "Application") return subject.before ? sourcesIn(subject.before) : [];
  return subject.before ? generatorsIn(subject.before) : [];
}

function sourcesIn({ spec }: Application): Read[] {
  return sourcesOf(spec).map((source) => ({ ...source, project: projectOf(spec) }));
}

function generatorsIn(set: ApplicationSet): Read[] {
  const project = credentialsProject(set);
  return gitQueriesOf(set.spec).map(({ repoURL, revision }) => ({
    repoURL,
    targetRevision: revision,
    project,
  }));
}

/** Under a matrix, only a generation tells what a Git generator reads. */
function isTemplate(subject: Subject, text = ""): boolean {
  return subject.kind === "ApplicationSet" && text.includes("{{");
}

/** A set whose generators' repositories are templates counts only if one of its apps uses this one. */
export function usersOf(repo: string, stored: Stored): Subject[] {
  const { apps, sets } = stored;
  const ownsUser = (set: Subject): boolean =>
    [...stored.ownedBy(set).values()].flatMap(sourcesIn).some((read) => isInRepository(repo, read));
  const all: Subject[] = [
    ...Array.from(apps.values(), (app) => asStored("Application", app)),
    ...Array.from(sets.values(), (set) => asStored("ApplicationSet", set)),
  ];
  return all.filter(
    (subject) =>
      !subject.before?.metadata.deletionTimestamp &&
      readsOf(subject).some((read) =>
        isTemplate(subject, read.repoURL) ? ownsUser(subject) : isInRepository(repo, read),
      ),
  );
}

export function mayFollow(branch: Branch, subject: Subject): boolean {
  return readsOf(subject).some(
    (read) => isTemplate(subject, `${read.repoURL} ${read.targetRevision}`) || followsBase(branch, read),
  );
}
