import {
  type CompleteGeneration,
  generate,
  gitQueriesOf,
  jqPathsWith,
  limitsFor,
  newApplication,
  type Plan,
  type PlannedApp,
  planSet,
  preservationSteps,
  type RemoteRows,
  type RenderedApp,
  reasonToHold,
  validatorFor,
} from "@flotilla/appset";
import { applyChanges, isSameRecord } from "@flotilla/engine";
import { type Application, type ApplicationSet, groupBy, projectOf } from "@flotilla/proto";
import { ScriptRunner } from "@flotilla/scripting";
import { brakeLimitsOf } from "../appsets/flags.ts";
import type { Side } from "./branch.ts";
import { cannotJudge, projectNamed, type Run } from "./run.ts";
import { type Learned, sourcesFor } from "./set-sources.ts";
import { type AppSubject, lineageBelow, type Outcome, type SetSubject } from "./subjects.ts";
import { isReshaped, TAKEOVER, UNUSABLE_DESTINATION } from "./trust.ts";

const REMOTE_REFUSAL = {
  ofEdited: "a preview does not run this generator for a set that the branch adds or edits",
  ofRow: "a preview does not run this generator with settings that come from the branch",
};

/** Generates the set on both sides, and plans the rows that differ. Rejects where the set cannot be judged. */
export function judgeSet(run: Run, subject: SetSubject): Promise<Outcome> {
  const { before, after, patron } = subject;
  if (!after) return Promise.resolve(withItsApps(run, subject));
  return run.heavy.run(run.signal, async () => {
    const { stored, signal } = run;
    const named = before ? gitQueriesOf(before.spec).map(({ repoURL }) => repoURL) : [];
    const learned: Learned = { addresses: new Set(named), readsBase: false };
    const remoteRows = before ? run.remoteRowsOf(before) : new Map();
    const generateOn = (side: Side, set: ApplicationSet, remote: RemoteRows): ReturnType<typeof generate> => {
      const sources = sourcesFor(run, side, set, side === "after" ? patron : undefined, learned);
      return generate(set, sources, stored.setSettings, signal, remote);
    };
    const atBase = before && (await generateOn("before", before, { remoteRows }));
    if (atBase?.kind === "complete" && before === after && !learned.readsBase) return {};
    // No token is read and no server is asked for the branch. It gets the base's answers, unless it has edited the set.
    const merged = await generateOn(
      "after",
      after,
      patron === undefined
        ? { remoteRows, remoteRefusal: REMOTE_REFUSAL.ofRow }
        : { remoteRows: new Map(), remoteRefusal: REMOTE_REFUSAL.ofEdited },
    );
    signal.throwIfAborted();
    if (merged.kind === "failed")
      return cannotJudge(
        atBase?.kind === "failed" ? `it fails at the base too: ${atBase.message}` : merged.message,
      );
    const plan = await planOf(run, after, merged);
    return outcomeOf(run, subject, after, plan, atBase?.kind === "complete" ? atBase : undefined, merged);
  });
}

/** Kubernetes deletes a set's apps with it. */
function withItsApps({ stored }: Run, subject: SetSubject): Outcome {
  return { children: [...stored.ownedBy(subject).values()].map((app) => childOf(subject, app, undefined)) };
}

function childOf(
  set: SetSubject,
  before: Application | undefined,
  after: Application | undefined,
): AppSubject {
  const name = (after ?? before)?.metadata.name ?? "";
  const patron = after && isReshaped(before?.spec, after.spec) ? set.patron : undefined;
  const { namespace, awaitsSync } = set;
  return {
    kind: "Application",
    namespace,
    name,
    before,
    after,
    lineage: lineageBelow(set),
    patron,
    awaitsSync,
  };
}

async function planOf(
  { context, stored, maySeeFleet, signal }: Run,
  set: ApplicationSet,
  generation: CompleteGeneration,
): Promise<Plan> {
  const validate = validatorFor(context.hub);
  const scripts = new ScriptRunner(context.clock);
  try {
    return await planSet({
      set,
      generation,
      settings: stored.setSettings,
      owned: stored.ownedBy(set.metadata),
      validate: (spec) =>
        maySeeFleet || context.hub.project(spec.project).kind === "missing"
          ? validate(spec)
          : validate(spec) && UNUSABLE_DESTINATION,
      jqPaths: jqPathsWith(scripts),
      signal,
    });
  } finally {
    await scripts.close();
  }
}

/** What the set would do at the base as well, such as a deletion that is held already, is not the branch's doing. */
function outcomeOf(
  run: Run,
  subject: SetSubject,
  set: ApplicationSet,
  plan: Plan,
  atBase: CompleteGeneration | undefined,
  merged: CompleteGeneration,
): Outcome {
  const { stored, flags } = run;
  const owned = stored.ownedBy(subject);
  const rowsOf = ({ apps }: CompleteGeneration): Map<string, RenderedApp[]> =>
    groupBy(apps, ({ name }) => name);
  const [rowsBefore, rowsAfter] = [atBase && rowsOf(atBase), rowsOf(merged)];
  // An edit of the set, such as of its policy, can change what becomes of a row that stays the same.
  const differs = (name: string): boolean =>
    subject.patron !== undefined || !rowsBefore || !isSameRecord(rowsBefore.get(name), rowsAfter.get(name));
  const problems = [...plan.skipped].flatMap(([name, why]) =>
    differs(name) ? [`it would skip ${name}: ${why}`] : [],
  );
  const projects = new Set(Array.from(owned.values(), ({ spec }) => projectOf(spec)));
  const children: AppSubject[] = [];
  for (const planned of plan.apps) {
    const { app, live, steps } = planned;
    if (!differs(app.name) || (live && steps.length === 0)) continue;
    const after = (live ? applyChanges(live, steps) : newApplication(app, set)) as Application;
    children.push({ ...childOf(subject, live, after), ...trustInRow(run, subject, planned, projects) });
  }
  const unwanted = plan.unwanted.filter(({ metadata }) => differs(metadata.name));
  for (const app of unwanted)
    children.push(
      childOf(subject, applyChanges(app, preservationSteps(app, set.spec)) as Application, undefined),
    );

  const limits = limitsFor(set.metadata.annotations, brakeLimitsOf(flags));
  const [{ hasHomelessRow }, count] = [plan, unwanted.length];
  const holdAmong = (fleetCount: number): string | undefined => {
    const reason = reasonToHold(
      { count, setSize: owned.size, fleetCount, hasHomelessRow, alreadyHeld: false },
      limits,
    );
    return reason && `the brake would hold the deletion of ${count} of its apps, because ${reason}`;
  };
  return { children, problems, deletions: count > 0 ? { count, holdAmong } : undefined };
}

/** A file on the branch can fill in a row's name and project, and must not reach another team's app or logins by them. */
function trustInRow(
  { context, stored }: Run,
  { namespace, patron, after: set }: SetSubject,
  { app: { name, spec }, live }: PlannedApp,
  projects: ReadonlySet<string>,
): Pick<AppSubject, "patron" | "refusal"> {
  if (!live && stored.apps.has(`${namespace}/${name}`)) return { refusal: TAKEOVER };
  const project = projectOf(spec);
  const ofTemplate = set && projectOf(set.spec.template.spec);
  if (patron || [ofTemplate, live && projectOf(live.spec)].includes(project)) return {};
  if (live || !projects.has(project))
    return {
      refusal: `the branch chooses its project '${project}', ${live ? "and an existing app must keep its own" : "which no app of the set has yet"}`,
    };
  // No Secret is scoped to a project without a name, so the row gets only the credentials that all share.
  return { patron: { name: "", spec: projectNamed(context.hub, project).spec } };
}
