import { type KubeObject, type ResourceRef, type ResourceResult, resourceKey } from "@flotilla/proto";
import { isHook } from "./hooks.ts";
import { isCrdKind, kindDefinedBy } from "./kinds.ts";
import { describeAddress, type ObjectAddress, type Observation, type Sighting } from "./observation.ts";
import { type Propagation, prunePropagation } from "./options.ts";
import {
  type DeletionPurpose,
  guardingOption,
  isContainer,
  isKeptByHelm,
  isLastingHook,
} from "./protections.ts";

declare const passedGate: unique symbol;

/**
 * Permission to delete one version of one object. Only the gate makes these, and nothing is deleted without one.
 * The request names the UID and the resourceVersion, so it fails if anything has changed since the ruling.
 */
export interface Deletion {
  readonly [passedGate]: true;
  readonly purpose: DeletionPurpose;
  readonly address: ObjectAddress;
  readonly uid: string;
  readonly resourceVersion: string | undefined;
  readonly propagation: Propagation;
  /** Wanted objects of other kinds with this name. Each is read first: one with this UID is this very object. */
  readonly namesakes: readonly ObjectAddress[];
}

export type Ruling =
  | { readonly kind: "delete"; readonly deletion: Deletion }
  /** It is absent, or already being deleted. */
  | { readonly kind: "gone" }
  /** `foreign`: not the app's. `marked`: its own options keep it. `needed`: the gate keeps it unasked. */
  | { readonly kind: "spare"; readonly cause: "foreign" | "marked" | "needed"; readonly reason: string }
  /** Only a cascade is held on the `deletion` of another app. */
  | { readonly kind: "hold"; readonly on: "cache" | "approval" | "deletion"; readonly reason: string };

export interface DeletionRequest {
  readonly purpose: DeletionPurpose;
  readonly address: ObjectAddress;
  readonly seen: Observation;
  /** The object that was found to be extraneous, where that was judged earlier. */
  readonly uid?: string;
  /** The hook that needs the object's name. */
  readonly hook?: KubeObject;
  /** By default, the app's policy for a prune, and otherwise Background. */
  readonly propagation?: Propagation;
}

/** What a hold waits for. */
export function describeHold({ on }: Extract<Ruling, { kind: "hold" }>): string {
  return { cache: "fresh data", approval: "confirmation", deletion: "another app" }[on];
}

export type DeletionGate = (request: DeletionRequest) => Ruling;

/** An object that some app has a use for. */
export interface Claim {
  readonly address: ObjectAddress;
  /** Undefined for the app that is deleting. */
  readonly by?: string;
  /** False for an object that the other app only still has, and its source no longer describes. */
  readonly isWanted: boolean;
  /** The other app is being deleted, and has yet to deal with the object. */
  readonly isLeaving?: boolean;
}

/** What the gate knows besides the object itself. A field that is left out has nothing to say. */
export interface Surroundings {
  /** Why the view of the cluster is not fresh. */
  readonly staleness?: string;
  readonly options?: readonly string[];
  /** Whether a person has answered `Prune=confirm` and `Delete=confirm` for this operation or deletion. */
  readonly isConfirmed?: boolean;
  /** The UIDs that the deletion brake let through. Undefined where it does not apply, as in a sync by hand. */
  readonly cleared?: ReadonlySet<string>;
  /** Why the project forbids touching an object. */
  denial?(ref: ResourceRef): string | undefined;
  /** The claims on objects with this name, of any kind and namespace. */
  claimsNamed?(name: string): Iterable<Claim>;
  /** At least the claims on the objects that `isRelevant` picks. */
  claims?(isRelevant: (ref: ResourceRef) => boolean): Iterable<Claim>;
  /** Whether an app of this name deploys to the cluster. The mark of one that does not protects nothing. */
  isNeighbour?(name: string): boolean;
  /** The app's own objects, hooks aside. */
  owned?(): Iterable<ObjectAddress>;
  observe?(ref: ResourceRef): Observation;
}

type Case = DeletionRequest & { readonly seen: Sighting };
type Rule = (request: Case, around: Surroundings) => Ruling | undefined;

/**
 * The one place that decides whether an object may be deleted. Prunes, cascades, the clean-up of hooks and
 * forced replacements all ask it. The first rule with an objection settles the matter.
 */
export function deletionGate(around: Surroundings): DeletionGate {
  const rules = [ownership, marks, lastingKinds, claims, contents, freshness, brake, confirmation];
  return (request) => {
    const { seen } = request;
    if (seen.kind === "unknown") return { kind: "hold", on: "cache", reason: seen.reason };
    if (seen.kind === "absent") return freshness(request, around) ?? { kind: "gone" };
    const present = { ...request, seen };
    return firstObjection(rules, present, around) ?? permit(present, around);
  };
}

function firstObjection(rules: readonly Rule[], request: Case, around: Surroundings): Ruling | undefined {
  for (const rule of rules) {
    const ruling = rule(request, around);
    if (ruling) return ruling;
  }
  return undefined;
}

function spare(cause: Extract<Ruling, { kind: "spare" }>["cause"], reason: string): Ruling {
  return { kind: "spare", cause, reason };
}

function ownership(
  { purpose, address, seen, uid, hook }: Case,
  { denial, isNeighbour }: Surroundings,
): Ruling | undefined {
  const { live, owned, rival } = seen;
  if (uid !== undefined && (live.metadata.uid !== uid || !owned))
    return spare("foreign", "changed hands during the sync");
  if (rival !== undefined && (isNeighbour?.(rival) ?? true))
    return spare("foreign", `it belongs to the app ${rival}`);
  // An apply would adopt an object of no app, and Helm leaves hooks behind that no app tracks.
  const isAdopted = hook !== undefined && isLastingHook(address, hook) && isLastingHook(address, live);
  const isFree =
    !live.metadata.ownerReferences?.some(({ controller }) => controller) &&
    (purpose === "replace" || (purpose === "hook" && (isHook(live) || isAdopted)));
  if (!owned && !isFree) return spare("foreign", "this app did not create it");
  const denied = denial?.(address);
  return denied === undefined ? undefined : spare("foreign", denied);
}

/** A hook's life is ruled by its delete policy, and a binding that is made anew loses nothing. */
function heedsMarks({ purpose, address, seen }: Case): boolean {
  if (purpose === "prune" || purpose === "cascade") return true;
  return !isHook(seen.live) && address.group !== "rbac.authorization.k8s.io";
}

function marks(request: Case, { options }: Surroundings): Ruling | undefined {
  const { purpose, seen } = request;
  if (!heedsMarks(request)) return undefined;
  const option = guardingOption(purpose, "false", seen.live, options);
  if (option) return spare("marked", purpose === "prune" ? "no prune" : `it has ${option}`);
  return isKeptByHelm(seen.live) ? spare("needed", "it has helm.sh/resource-policy: keep") : undefined;
}

function lastingKinds({ purpose, address, seen }: Case): Ruling | undefined {
  if (purpose === "cascade" && isCrdKind(address)) return spare("marked", "a CRD outlives its app");
  const isRerun = purpose === "hook" || (purpose === "replace" && isHook(seen.live));
  const lasts =
    (purpose === "replace" && isContainer(address)) || (isRerun && isLastingHook(address, seen.live));
  return lasts ? spare("needed", `a ${address.kind} would lose what it holds`) : undefined;
}

function claimant({ by }: Claim): string {
  return by === undefined ? "this app" : `the app ${by}`;
}

/** Whether a prune was skipped for a claim, which may since have lapsed. Only the result's message records that. */
export function wasSparedForClaim({ status, message = "" }: ResourceResult): boolean {
  return status === "PruneSkipped" && isClaimReason(message);
}

export function isClaimReason(reason: string): boolean {
  return / still (wants|has)\b/.test(reason);
}

/** The claims that could be on this very object. A hook or a replacement is wanted by its own app. */
function claimsOn({ purpose, address }: Case, around: Surroundings): Claim[] {
  if (purpose === "hook" || purpose === "replace") return [];
  return [...(around.claimsNamed?.(address.name) ?? [])].filter(
    (claim) => claim.isWanted && claim.address.namespace === address.namespace,
  );
}

function claims(request: Case, around: Surroundings): Ruling | undefined {
  for (const claim of claimsOn(request, around)) {
    if (resourceKey(claim.address) === resourceKey(request.address))
      return spare("needed", `${claimant(claim)} still wants it`);
    const other = around.observe?.(claim.address);
    if (other?.kind === "present" && other.live.metadata.uid === request.seen.live.metadata.uid)
      return spare("needed", `${claimant(claim)} still wants it, as ${describeAddress(claim.address)}`);
  }
  return undefined;
}

/** A Namespace or a CRD may be deleted only if every object that Kubernetes would delete with it may be. */
function contents({ purpose, address, seen }: Case, around: Surroundings): Ruling | undefined {
  if (!isContainer(address)) return undefined;
  const defined = isCrdKind(address) ? kindDefinedBy(seen.live) : undefined;
  const holds = (ref: ResourceRef): boolean =>
    defined ? ref.group === defined.group && ref.kind === defined.kind : ref.namespace === address.name;
  let held: Ruling | undefined;
  for (const claim of around.claims?.(holds) ?? []) {
    if (!holds(claim.address)) continue;
    const use = claim.isWanted ? "still wants" : "still has";
    const reason = `it holds ${describeAddress(claim.address)}, which ${claimant(claim)} ${use}`;
    if (!claim.isLeaving || purpose !== "cascade") return spare("needed", reason);
    held ??= { kind: "hold", on: "deletion", reason };
  }
  for (const inner of around.owned?.() ?? []) {
    const sighting = holds(inner) ? around.observe?.(inner) : undefined;
    if (sighting?.kind !== "present") continue;
    if (purpose === "hook")
      return spare("needed", `it holds ${describeAddress(inner)}, which this app still has`);
    const request = { purpose, address: inner, seen: sighting };
    const ruling = firstObjection([ownership, marks, confirmation], request, around);
    if (ruling?.kind === "spare")
      return spare("needed", `it holds ${describeAddress(inner)}, which is kept (${ruling.reason})`);
    held ??= ruling;
  }
  return held;
}

function freshness(_request: DeletionRequest, { staleness }: Surroundings): Ruling | undefined {
  return staleness === undefined ? undefined : { kind: "hold", on: "cache", reason: staleness };
}

function brake({ purpose, seen }: Case, { cleared }: Surroundings): Ruling | undefined {
  const { uid = "", deletionTimestamp } = seen.live.metadata;
  if (purpose !== "prune" || !cleared || cleared.has(uid) || deletionTimestamp) return undefined;
  return spare("needed", "it was not to be pruned when the sync began");
}

function confirmation(request: Case, { options, isConfirmed }: Surroundings): Ruling | undefined {
  if (isConfirmed || !heedsMarks(request)) return undefined;
  const option = guardingOption(request.purpose, "confirm", request.seen.live, options);
  return option === undefined ? undefined : { kind: "hold", on: "approval", reason: option };
}

function permit(request: Case, around: Surroundings): Ruling {
  const { purpose, address, seen, propagation } = request;
  const { uid, resourceVersion, deletionTimestamp } = seen.live.metadata;
  if (deletionTimestamp) return { kind: "gone" };
  if (!uid) return spare("needed", "the cluster gives it no UID, so a delete could hit another object");
  const { group, version, kind, namespace, name } = address;
  const deletion: Omit<Deletion, typeof passedGate> = {
    purpose,
    address: { group, version, kind, namespace, name },
    uid,
    resourceVersion,
    propagation: propagation ?? (purpose === "prune" ? prunePropagation(around.options) : "Background"),
    namesakes: claimsOn(request, around).flatMap((claim) => (claim.by === undefined ? [claim.address] : [])),
  };
  return { kind: "delete", deletion: deletion as Deletion };
}
