// An ApplicationSet controller removes the annotations that it does not know from its apps. Argo CD's knows
// none of Flotilla's, and an older Flotilla's not all. Writing them back at once would never end, so the
// shard remembers them and reads them from there.
import { changesBetween, DAEMON_SET_ANNOTATION, type PatchStep } from "@flotilla/engine";
import {
  type Application,
  HELD_OBJECTS_ANNOTATION,
  PRUNE_HELD_ANNOTATION,
  RENDER_BASELINE_ANNOTATION,
  RENDERER_ANNOTATION,
  SPARED_ANNOTATION,
} from "@flotilla/proto";
import type { AppMemory } from "./memory.ts";
import type { AppSnapshot } from "./snapshot.ts";

const NOTES = [
  DAEMON_SET_ANNOTATION,
  PRUNE_HELD_ANNOTATION,
  HELD_OBJECTS_ANNOTATION,
  SPARED_ANNOTATION,
  RENDERER_ANNOTATION,
  RENDER_BASELINE_ANNOTATION,
];

/** After this long, a patch that is sent anyway carries the removed annotations again. */
const REWRITE_AFTER_MS = 10 * 60_000;

/** The app with the annotations that have been removed from it since the shard wrote them. */
export function recall(app: Application, { notes }: AppMemory): Pick<AppSnapshot, "app" | "recalled"> {
  const { metadata } = app;
  const recalled = Object.keys(notes?.values ?? {}).filter(
    (name) => metadata.annotations?.[name] === undefined,
  );
  if (recalled.length === 0) return { app, recalled };
  const annotations = { ...notes?.values, ...metadata.annotations };
  return { app: { ...app, metadata: { ...metadata, annotations } }, recalled };
}

/** The patch that turns the stored Application into `app`, less the annotations that would be removed again. */
export function changesToStore(snapshot: AppSnapshot, app: Application): PatchStep[] {
  const { recalled } = snapshot;
  const stored = withoutAnnotations(snapshot.app, recalled);
  const changes = changesBetween(stored, withoutAnnotations(app, recalled));
  return changes.length > 0 && isRewriteDue(snapshot) ? changesBetween(stored, app) : changes;
}

function isRewriteDue({ recalled, memory, nowMs }: AppSnapshot): boolean {
  return recalled.length > 0 && nowMs - (memory.notes?.writtenMs ?? nowMs) >= REWRITE_AFTER_MS;
}

function withoutAnnotations(app: Application, names: readonly string[]): Application {
  if (names.length === 0) return app;
  const kept = Object.entries(app.metadata.annotations ?? {}).filter(([name]) => !names.includes(name));
  return {
    ...app,
    metadata: { ...app.metadata, annotations: kept.length > 0 ? Object.fromEntries(kept) : undefined },
  };
}

/** What to remember of `app`. `isSaved` is false where no patch was needed. */
export function notesOf(snapshot: AppSnapshot, app: Application, isSaved: boolean): AppMemory["notes"] {
  const { annotations = {}, ownerReferences } = app.metadata;
  if (!ownerReferences?.some(({ kind }) => kind === "ApplicationSet")) return undefined;
  const values = Object.fromEntries(Object.entries(annotations).filter(([name]) => NOTES.includes(name)));
  const isWithheld = snapshot.recalled.length > 0 && !(isSaved && isRewriteDue(snapshot));
  const earlierMs = isWithheld ? snapshot.memory.notes?.writtenMs : undefined;
  return { values, writtenMs: earlierMs ?? snapshot.nowMs };
}
