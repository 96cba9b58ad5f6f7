import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { constants, gzip, gzipSync } from "node:zlib";
import { diffOneSided, maskSecretStates } from "@flotilla/engine";
import {
  APP_VIEW_TTL_MS,
  type KubeObject,
  type ManagedResource,
  managedResourcesKey,
  type ResourceTree,
  resourceTreeChannel,
  resourceTreeKey,
  type ViewCompression,
} from "@flotilla/proto";
import { hasCode, type RedisWrite, yieldToEventLoop } from "@flotilla/runtime";
import { type Compared, type Comparison, diffOf } from "../reconcile/compare.ts";
import type { AdmittedPass, Pass } from "../reconcile/pass.ts";

/** What Redis was last given for an app, so that nothing is written twice. */
export interface Published {
  readonly tree: string;
  /** Digests of the objects and their sync status, and of their live versions. */
  readonly verdicts: string;
  readonly versions: string;
  readonly managedAtMs: number;
  /** Each lookup in Git rewrites both values, which renews them and repairs a flush. */
  readonly renderEndedMs: number;
}

/** A change of live state that alters no verdict rewrites an app's diffs at most this often, for each object. */
const REDIFF_MS_PER_OBJECT = 20;
const RETRY_MS = 10_000;
/** Above this, compression leaves the event loop. */
const INLINE_GZIP_BYTES = 256 << 10;
const SLICE = 50;

export async function encodeView(json: string, compression: ViewCompression): Promise<Buffer | string> {
  if (compression === "none") return json;
  const options = { level: constants.Z_BEST_SPEED };
  return json.length < INLINE_GZIP_BYTES ? gzipSync(json, options) : promisify(gzip)(json, options);
}

function digest(text: string): string {
  return createHash("sha1").update(text).digest("base64");
}

/** Writes whatever has changed of the tree and the diffs. Redis being away fails nothing: they are written later. */
export async function publishViews(
  pass: AdmittedPass,
  comparison: Comparison,
  tree: ResourceTree,
  isRequested: boolean,
): Promise<void> {
  const { state, shard } = pass;
  if (shard.redis.problem()) return;
  const nowMs = shard.clock.nowMs();
  const treeJson = JSON.stringify(tree);
  const { resources, desired } = comparison;
  const next: Published = {
    tree: digest(treeJson),
    verdicts: digest(
      `${desired?.rendered.digest}${state.verdictBasis}${resources.map(({ key, status }) => key + status).join()}`,
    ),
    versions: digest(resources.map(({ present }) => present?.live.resourceVersion).join()),
    managedAtMs: nowMs,
    renderEndedMs: state.latest.endedMs,
  };
  const isCurrent =
    !isRequested &&
    state.published?.renderEndedMs === next.renderEndedMs &&
    nowMs - state.published.managedAtMs < APP_VIEW_TTL_MS / 4;
  const before = isCurrent ? state.published : undefined;
  const isMinor = before?.verdicts === next.verdicts;
  const dueInMs = isMinor ? before.managedAtMs + resources.length * REDIFF_MS_PER_OBJECT - nowMs : 0;
  const isChanged = !isMinor || before.versions !== next.versions;
  if (isChanged && dueInMs > 0) pass.wakeIn(dueInMs, "periodic");
  pass.wakeIn(APP_VIEW_TTL_MS / 2, "periodic");
  const managed = isChanged && dueInMs <= 0 ? await managedResources(pass, comparison) : undefined;
  const written = await writeViews(pass, before?.tree === next.tree ? undefined : treeJson, managed);
  state.published = !written ? undefined : before && !managed ? { ...before, tree: next.tree } : next;
}

/** For an app that could not be compared at all. argocd-server fails a request that finds no value. */
export async function publishEmptyViews(pass: Pass): Promise<void> {
  pass.state.published = undefined;
  await writeViews(pass, "{}", []);
}

export function removeViews(pass: Pick<Pass, "shard" | "site" | "state">): void {
  const { shard, site, state } = pass;
  if (!site.tenancy.mayWrite()) return;
  const keys = [resourceTreeKey, managedResourcesKey].map((key) =>
    key(state.instance, shard.hub.settings.redisCompression),
  );
  // What is left behind expires.
  shard.redis.write(keys.map((key) => ({ kind: "delete", key }))).catch(() => undefined);
}

async function writeViews(
  pass: Pass,
  tree: string | undefined,
  managed: readonly ManagedResource[] | undefined,
): Promise<boolean> {
  const { shard, site, state, settings } = pass;
  const compression = settings.redisCompression;
  const set = async (key: string, json: string): Promise<RedisWrite> => ({
    kind: "set",
    key,
    value: await encodeView(json, compression),
    ttlMs: APP_VIEW_TTL_MS,
  });
  const writes: RedisWrite[] = [];
  if (managed)
    writes.push(await set(managedResourcesKey(state.instance, compression), JSON.stringify(managed)));
  if (tree) {
    writes.push(await set(resourceTreeKey(state.instance, compression), tree));
    writes.push({ kind: "publish", channel: resourceTreeChannel(state.instance), message: "" });
  }
  if (writes.length === 0) return true;
  site.tenancy.guard();
  try {
    await shard.redis.write(writes);
    return true;
  } catch (err) {
    if (!hasCode(err, "unavailable")) throw err;
    shard.log.debug({ err, app: state.key }, "cannot write the app's views");
    pass.wakeIn(RETRY_MS, "periodic");
    return false;
  }
}

async function managedResources(pass: AdmittedPass, comparison: Comparison): Promise<ManagedResource[]> {
  const managed: ManagedResource[] = [];
  for (const resource of comparison.resources) {
    if (managed.length % SLICE === SLICE - 1) await yieldToEventLoop();
    managed.push(await managedResource(pass, comparison, resource));
  }
  return managed;
}

async function managedResource(
  pass: AdmittedPass,
  { desired }: Comparison,
  resource: Compared,
): Promise<ManagedResource> {
  const { address, placed, present, status, isHook } = resource;
  const target = placed && desired?.target(placed);
  const live = present?.live.object;
  const undiffed = diffOneSided(target, live, pass.settings);
  const isComparable = target && live && status !== undefined && status !== "Unknown";
  // A diff that fails now is reported by the next comparison.
  const diff =
    resource.diff ?? (isComparable ? await diffOf(pass, desired, resource).catch(() => undiffed) : undiffed);
  const { normalizedLive, predictedLive } = diff;
  const states = maskSecretStates(
    { target, live, normalizedLive, predictedLive },
    pass.settings.sensitiveAnnotations,
  );
  const text = (state: KubeObject | undefined): string => JSON.stringify(state ?? null);
  const normalizedLiveState = text(states.normalizedLive);
  return {
    group: address.group || undefined,
    kind: address.kind,
    namespace: address.namespace || undefined,
    name: address.name,
    hook: isHook || undefined,
    modified: (status === "OutOfSync" && target !== undefined) || undefined,
    resourceVersion: present?.live.resourceVersion,
    targetState: text(states.target),
    liveState: text(states.live),
    normalizedLiveState,
    predictedLiveState: predictedLive === normalizedLive ? normalizedLiveState : text(states.predictedLive),
  };
}
