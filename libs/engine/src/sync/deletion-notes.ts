// `status.resources` says that an object has left Git, but not what the gate will make of it, and Argo CD's
// CRD has no room for that. The shard notes it in two annotations, so that any reader of the Application
// counts as the shard does.
import {
  type ApiSparedResource,
  type Application,
  HELD_OBJECTS_ANNOTATION,
  isRecord,
  type ResourceRef,
  SPARED_ANNOTATION,
} from "@flotilla/proto";
import { isClaimReason } from "./gate.ts";
import { markOf } from "./reviewed.ts";

/** A reason can name another object, so there can be as many reasons as objects. */
const MAX_REASONS = 30;
const OTHER_REASON = "it is protected, and the app's diff says by what";

export interface HeldObjects<Objects> {
  /** The digest of a large prune, or the start of the operation or deletion that needs confirming. */
  readonly hold: string;
  /** The objects that are deleted once the hold is approved. */
  readonly doomed: Objects;
  /** The objects whose deletion needs a confirmation. */
  readonly guarded: Objects;
}

function marksOf(refs: readonly ResourceRef[]): string {
  return refs.map(markOf).sort().join(" ");
}

export function heldObjectsNote({
  hold,
  doomed,
  guarded,
}: HeldObjects<readonly ResourceRef[]>): Record<string, string> {
  return {
    [HELD_OBJECTS_ANNOTATION]: JSON.stringify({ hold, doomed: marksOf(doomed), guarded: marksOf(guarded) }),
  };
}

/** As sets of marks. Undefined unless the note is about `hold`: a shard of an older release leaves it as it is. */
export function readHeldObjects(
  app: Application,
  hold: string,
): HeldObjects<ReadonlySet<string>> | undefined {
  const note = readNote(app, HELD_OBJECTS_ANNOTATION);
  const marks = (field: string): Set<string> => new Set(note.get(field)?.split(" ").filter(Boolean));
  return note.get("hold") === hold ? { hold, doomed: marks("doomed"), guarded: marks("guarded") } : undefined;
}

/** Without any spared object, this removes the annotation. */
export function sparedNote(spared: readonly ApiSparedResource[]): Record<string, string | undefined> {
  const byReason = new Map<string, ResourceRef[]>();
  for (const one of spared) {
    const reason = byReason.has(one.reason) || byReason.size < MAX_REASONS ? one.reason : OTHER_REASON;
    const refs = byReason.get(reason) ?? [];
    refs.push(one);
    byReason.set(reason, refs);
  }
  const entries = [...byReason].map(([reason, refs]) => [reason, marksOf(refs)]);
  return {
    [SPARED_ANNOTATION]: entries.length > 0 ? JSON.stringify(Object.fromEntries(entries)) : undefined,
  };
}

/** By mark, why an object is spared. */
export function readSpared(app: Application): ReadonlyMap<string, string> {
  return new Map(
    [...readNote(app, SPARED_ANNOTATION)].flatMap(([reason, marks]) =>
      marks.split(" ").map((mark) => [mark, reason] as const),
    ),
  );
}

/**
 * Whether the app is OutOfSync only by prunes that are spared because another app wants or has the objects. That app
 * must not wait for this one to be Synced, or neither would go on.
 */
export function differsOnlyByClaims(app: Application): boolean {
  const differing = app.status?.resources?.filter(({ status }) => status === "OutOfSync") ?? [];
  const spared = readSpared(app);
  return differing.length > 0 && differing.every((one) => isClaimReason(spared.get(markOf(one)) ?? ""));
}

/** An annotation that somebody has spoilt says nothing, until the shard writes it again. */
function readNote({ metadata }: Application, name: string): Map<string, string> {
  const text = metadata.annotations?.[name];
  try {
    const note: unknown = text && JSON.parse(text);
    const entries = Object.entries(isRecord(note) ? note : {});
    return new Map(entries.flatMap(([key, value]) => (typeof value === "string" ? [[key, value]] : [])));
  } catch {
    return new Map();
  }
}
