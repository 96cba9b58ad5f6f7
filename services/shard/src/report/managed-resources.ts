import { diffOneSided, maskSecretStates } from "@flotilla/engine";
import type { KubeObject, ManagedResource } from "@flotilla/proto";
import { yieldToEventLoop } from "@flotilla/runtime";
import { type Compared, type Comparison, diffOf } from "../reconcile/compare.ts";
import type { AdmittedPass } from "../reconcile/pass.ts";

const SLICE = 50;

/** Each object's desired, live and predicted state, as the UIs show a diff. Secret values are masked. */
export async function managedResources(
  pass: AdmittedPass,
  comparison: Comparison,
): Promise<ManagedResource[]> {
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
  // Without its verdict, the next comparison repeats a diff that fails now, and reports it.
  const giveUp = (): typeof undiffed => {
    pass.state.verdicts.delete(resource.key);
    return undiffed;
  };
  const diff =
    resource.diff ?? (isComparable ? await diffOf(pass, desired, resource).catch(giveUp) : undiffed);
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
