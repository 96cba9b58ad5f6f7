import {
  type DeleteHook,
  type DeletionStage,
  deletionStage,
  type Finding,
  holdsHookFinalizer,
  hookForRun,
  hookName,
  hookTypes,
  isCleanedUp,
  type LiveResource,
  type ObjectAddress,
  type Propagation,
  planCascade,
  planDeleteHooks,
  scrubSecretValues,
} from "@flotilla/engine";
import type { KubeObject } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { type LiveSet, readLive } from "../reconcile/live.ts";
import type { AdmittedPass } from "../reconcile/pass.ts";
import type { Sourced } from "../sources/desired.ts";
import { inParallel, isInterruption } from "./executor.ts";
import { Writer } from "./writer.ts";

/** `again`: something was written, so look again. Otherwise the stage is over, or waits with these conditions. */
type StageResult = "done" | "again" | Finding[];
type HookStage = Exclude<DeletionStage, { kind: "resources" }>;

const RETRY_MS = 5_000;
/** More than any deletion needs between two waits. */
const MAX_STEPS = 50;

function blocked(message: string): Finding[] {
  return [{ type: "DeletionError", message }];
}

/** Works through the finalizers of a deleted app. Returns the conditions that say what holds it up. */
export async function advanceDeletion(
  pass: AdmittedPass,
  sourced: Sourced,
  latest: readonly ObjectAddress[],
): Promise<Finding[]> {
  const account = pass.serviceAccount();
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const stage = deletionStage(pass.app);
    if (!stage) return [];
    if (account.problem !== undefined) return blocked(account.problem);
    const writer = new Writer(pass, { syncOptions: pass.app.spec.syncPolicy?.syncOptions }, account.user);
    const result = await runStage(pass, stage, writer, sourced, latest).catch((error: unknown) => {
      if (isInterruption(pass, error)) throw error;
      pass.wakeIn(RETRY_MS);
      return blocked(describeError(error));
    });
    if (typeof result !== "string") return result;
    if (result === "again") continue;
    pass.app.metadata.finalizers = pass.app.metadata.finalizers?.filter((name) => name !== stage.finalizer);
    await pass.save();
  }
  pass.wakeIn(RETRY_MS);
  return [];
}

async function runStage(
  pass: AdmittedPass,
  stage: DeletionStage,
  writer: Writer,
  sourced: Sourced,
  latest: readonly ObjectAddress[],
): Promise<StageResult> {
  if (stage.kind === "hooks" && sourced.kind !== "ready") {
    return sourced.kind === "failed"
      ? blocked(`cannot render the ${stage.type} hooks: ${sourced.failure.message}`)
      : [];
  }
  const hooks = stage.kind === "hooks" ? renderedHooks(pass, stage, sourced) : [];
  pass.alsoWatched = hooks.map(({ address }) => address);
  const live = await readLive(pass, latest);
  if (live.view.state === "loading") return [];
  if (!live.isFresh) return blocked(`nothing is deleted until the cluster can be read: ${live.view.message}`);
  const owned = ownedObjects(pass, live);
  if (stage.kind === "resources") return deleteResources(pass, writer, owned, stage.propagation);
  if (stage.kind === "cleanup")
    return cleanUpHooks(
      pass,
      writer,
      live,
      owned.filter(({ live }) => hookTypes(live).includes(stage.type)),
    );
  return runHooks(
    pass,
    writer,
    stage,
    hooks.map((hook) => ({ ...hook, seen: live.observe(hook.address) })),
  );
}

function ownedObjects(pass: AdmittedPass, { present }: LiveSet): LiveResource[] {
  return [...present.values()]
    .filter(
      ({ tracked, facts, live }) => tracked && !facts.isCopy && pass.resourceProblem(live) === undefined,
    )
    .map(({ live }) => ({ address: live, live: live.object }));
}

function each<Item>(
  { shard, job }: AdmittedPass,
  items: readonly Item[],
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  return job.waitFor(
    "cluster",
    inParallel(items, shard.flags.applyConcurrency, async (item) => void (await work(item))),
  );
}

async function deleteResources(
  pass: AdmittedPass,
  writer: Writer,
  owned: readonly LiveResource[],
  propagation: Propagation,
): Promise<StageResult> {
  const step = planCascade(pass.app, owned);
  if (step.kind === "done") return "done";
  if (step.kind === "confirm") return blocked(step.message);
  // A hook that is still held would keep its namespace from going.
  await each(
    pass,
    owned.filter(({ live }) => holdsHookFinalizer(live)),
    ({ address, live }) => writer.release(address, live),
  );
  if (step.kind === "wait") {
    pass.state.blocker = { code: "deletion", message: step.message };
    return [];
  }
  await each(pass, step.resources, ({ address, live }) => writer.delete(address, live, propagation));
  return "again";
}

function renderedHooks(
  { app }: AdmittedPass,
  { type }: HookStage,
  sourced: Sourced,
): Omit<DeleteHook, "seen">[] {
  if (sourced.kind !== "ready") return [];
  const { desired } = sourced;
  const deletedAt = app.metadata.deletionTimestamp ?? "";
  return desired.hooks
    .filter(({ manifest }) => manifest.hookTypes.includes(type))
    .map((placed) => {
      const hook = desired.target(placed);
      // Not the revision, which can move while the hooks run.
      const name = hookName(hook, type, app.metadata.uid, deletedAt);
      return { address: { ...placed.address, name }, target: hookForRun(hook, name, `${deletedAt}/${type}`) };
    });
}

async function runHooks(
  pass: AdmittedPass,
  writer: Writer,
  { type }: HookStage,
  hooks: readonly DeleteHook[],
): Promise<StageResult> {
  const denial = hooks.map(({ address }) => pass.resourceProblem(address)).find(Boolean);
  if (denial) return blocked(denial);
  const step = planDeleteHooks(hooks);
  const remove = async ({ address, seen }: DeleteHook): Promise<void> => {
    if (seen.kind !== "present") return;
    await writer.release(address, seen.live);
    await writer.delete(address, seen.live, "Background");
  };
  switch (step.kind) {
    case "done":
      return "done";
    case "wait":
      return [];
    case "replace":
      await each(pass, step.hooks, remove);
      return "again";
    case "create":
      await each(pass, step.hooks, ({ address, target }) => createHook(writer, address, target));
      return "again";
    case "failed": {
      const { state, shard } = pass;
      // The failed hook stays for a moment, or it would be run again in a tight loop.
      state.deleteHookRetryMs ??= shard.clock.nowMs() + RETRY_MS;
      if (shard.clock.nowMs() >= state.deleteHookRetryMs) {
        await each(pass, step.hooks, remove);
        state.deleteHookRetryMs = undefined;
      }
      pass.wakeIn((state.deleteHookRetryMs ?? 0) - shard.clock.nowMs());
      return blocked(`a ${type} hook failed and will be run again: ${step.message}`);
    }
  }
}

async function createHook(writer: Writer, address: ObjectAddress, target: KubeObject): Promise<void> {
  try {
    if (!(await writer.read(address))) await writer.write(address, target, undefined);
  } catch (error) {
    if (error instanceof Error) error.message = scrubSecretValues(error.message, [target]);
    throw error;
  }
}

async function cleanUpHooks(
  pass: AdmittedPass,
  writer: Writer,
  live: LiveSet,
  hooks: readonly LiveResource[],
): Promise<StageResult> {
  await each(pass, hooks, async ({ address, live: hook }) => {
    const seen = live.observe(address);
    await writer.release(address, hook);
    if (seen.kind === "present" && isCleanedUp(seen)) await writer.delete(address, hook, "Background");
  });
  return "done";
}

/** Frees the hooks of an operation that is no longer on record, which nothing else would ever release. */
export async function releaseStrayHooks(pass: AdmittedPass, { present }: LiveSet): Promise<void> {
  const stray = [...present.values()].filter(({ tracked, facts }) => tracked && facts.holdsHookFinalizer);
  const account = stray.length > 0 ? pass.serviceAccount() : undefined;
  if (!account || account.problem !== undefined) return;
  const writer = new Writer(pass, {}, account.user);
  await each(pass, stray, ({ live }) => writer.release(live, live.object)).catch((err: unknown) => {
    if (isInterruption(pass, err)) throw err;
    pass.shard.log.warn({ err, app: pass.state.key }, "cannot take the finalizer off a hook");
  });
}
