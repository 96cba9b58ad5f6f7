import { hash } from "node:crypto";
import {
  type DiffInput,
  diffDryRun,
  diffOneSided,
  diffResource,
  hasCompareOption,
  isBuiltIn,
  isLastApplied,
  knownTypeFieldsFor,
  needsCoreTypes,
  type ResourceDiff,
  serverSideApplyBody,
  serverSideApplyOf,
  usesServerSideDiff,
  withoutWebhookChanges,
} from "@flotilla/engine";
import { isKubeError, type ResourceType } from "@flotilla/kube";
import { type Application, FIELD_MANAGER, type KubeObject } from "@flotilla/proto";
import type { ResourceContext } from "./context.ts";
import { resolveIgnored } from "./ignored.ts";
import type { AnswerMemo } from "./memo.ts";

export type DiffRequest = {
  readonly app: Pick<Application, "metadata" | "spec">;
  /** Stamped for tracking, with its namespace set. */
  readonly desired: KubeObject | undefined;
  /** Whole, with `managedFields`, in any API version. */
  readonly live: KubeObject | undefined;
  /** The kind in `desired`'s version. Needed where both objects exist. */
  readonly type: ResourceType | undefined;
};

export type Comparison = ResourceDiff & {
  /** The objects differ, but a failed `ignoreDifferences` expression might have hidden that. Its status is Unknown. */
  readonly unknownBecause?: string;
};

/** Answers of the API server that hold until the live object changes. */
export type DiffMemos = {
  readonly reads: Pick<AnswerMemo, "get">;
  readonly dryRuns: Pick<AnswerMemo, "get">;
};

export async function compare(
  context: ResourceContext,
  memos: DiffMemos,
  request: DiffRequest,
): Promise<Comparison> {
  const { client, schemas, signal } = context;
  const { desired, live, type } = request;
  if (!desired || !live || !type) return compareAsGiven(context, memos, request);
  if (live.apiVersion === desired.apiVersion) {
    const diff = await compareAsGiven(context, memos, request);
    // For some seconds after a CRD changes, open watches still prune objects by its old schema.
    // So drift in a custom resource is confirmed by reading it.
    if (!diff.modified || isBuiltIn((await schemas.get(live.apiVersion, signal))?.kinds.get(live.kind)))
      return diff;
  }
  const read = await memos.reads.get(live, [type.version], () =>
    client.find(type, desired.metadata, { signal }),
  );
  return compareAsGiven(context, memos, { ...request, live: read });
}

async function compareAsGiven(
  context: ResourceContext,
  memos: DiffMemos,
  { app, desired, live, type }: DiffRequest,
): Promise<Comparison> {
  const { schemas, settings, signal } = context;
  if (!desired || !live) return diffOneSided(desired, live, settings);

  const schema = (await schemas.get(desired.apiVersion, signal))?.kinds.get(desired.kind);
  const coreTypes = needsCoreTypes(knownTypeFieldsFor(live, settings))
    ? await schemas.get("v1", signal)
    : undefined;
  const ignored = await resolveIgnored(context, app, desired, live);
  const input = {
    desired,
    live,
    settings,
    schema,
    coreTypes,
    ignored,
    serverSide: serverSideApplyOf(app, desired, live),
  };
  const onServer =
    type && usesServerSideDiff(app, settings) && (await compareOnServer(context, memos, app, type, input));
  const predicted = onServer || diffResource(input);
  const excused = predicted.mayBeDefaults && type && (await excuseDefaults(context, memos, app, type, input));
  const diff = excused || predicted;
  return diff.modified && ignored.problem ? { ...diff, unknownBecause: ignored.problem } : diff;
}

/** Undefined where the server's answer does not decide, and the local prediction has to. */
async function compareOnServer(
  context: ResourceContext,
  memos: DiffMemos,
  app: DiffRequest["app"],
  type: ResourceType,
  input: DiffInput,
): Promise<ResourceDiff | undefined> {
  const { live } = input;
  const answer = await rememberedDryRun(context, memos, type, input);
  if (!answer) return undefined;
  const desired = hasCompareOption(app, "IncludeMutationWebhook=true")
    ? answer
    : withoutWebhookChanges(answer, live);
  const diff = diffDryRun({ ...input, desired, ignored: await resolveIgnored(context, app, desired, live) });
  // A dry run cannot see that Git has dropped a field which a client-side apply set.
  const mayMissRemovals = !diff.modified && isLastApplied(input.desired, live) === false;
  return mayMissRemovals ? undefined : diff;
}

/** A Synced result if the server would put back all that an apply removes. Self-heal would otherwise never end. */
async function excuseDefaults(
  context: ResourceContext,
  memos: DiffMemos,
  app: DiffRequest["app"],
  type: ResourceType,
  input: DiffInput,
): Promise<ResourceDiff | undefined> {
  const desired = await rememberedDryRun(context, memos, type, input).catch((error) => {
    // Where syncs impersonate, the shard itself may have no right to write. The difference then stands.
    if (isKubeError(error, "Forbidden")) return undefined;
    throw error;
  });
  if (!desired) return undefined;
  const ignored = await resolveIgnored(context, app, desired, input.live);
  const diff = diffDryRun({ ...input, desired, ignored });
  return diff.modified ? undefined : diff;
}

function rememberedDryRun(
  context: ResourceContext,
  memos: DiffMemos,
  type: ResourceType,
  { desired, live, schema }: DiffInput,
): Promise<KubeObject | undefined> {
  const body = serverSideApplyBody(desired);
  const digest = hash("sha256", JSON.stringify(body), "base64");
  return memos.dryRuns.get(live, [digest, schema], () => dryRun(context, type, body, live));
}

async function dryRun(
  { client, signal }: ResourceContext,
  type: ResourceType,
  body: KubeObject,
  live: KubeObject,
): Promise<KubeObject | undefined> {
  // Against a newer version, the answer would show other people's changes as ours.
  const pinned = { ...body, metadata: { ...body.metadata, resourceVersion: live.metadata.resourceVersion } };
  try {
    return await client.apply(type, pinned, {
      fieldManager: FIELD_MANAGER,
      force: true,
      dryRun: true,
      signal,
    });
  } catch (error) {
    // A refused manifest must not block the comparison: the sync may bring the CRD that makes it valid,
    // and otherwise reports the refusal itself. A field that the schema lacks is answered with a 500.
    const untyped = isKubeError(error, "ServerError") && error.message.includes("typed patch object");
    if (untyped || isKubeError(error, "Invalid", "BadRequest", "Conflict", "NotFound")) return undefined;
    throw error;
  }
}
