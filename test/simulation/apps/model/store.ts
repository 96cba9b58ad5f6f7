import { KubeError } from "@flotilla/kube";
import { type KubeObject, kubeTime } from "@flotilla/proto";
import { Listeners } from "@flotilla/runtime";
import type { Timeline } from "../../time.ts";

export interface Change<Stored> {
  readonly id: string;
  readonly before: Stored | undefined;
  readonly after: Stored | undefined;
  /** What was written, even if that write removed the object. */
  readonly written: Stored;
  readonly version: number;
  readonly atMs: number;
}

/** What every API server does: UIDs, resourceVersions, finalizers and watches. Stored objects are never changed. */
export class ObjectStore<Stored extends Pick<KubeObject, "metadata">> {
  readonly objects = new Map<string, Stored>();
  readonly changes = new Listeners<Change<Stored>>();
  readonly #history = new Map<string, Change<Stored>[]>();
  version = 0;

  constructor(private readonly timeline: Timeline) {}

  get(id: string): Stored | undefined {
    return this.objects.get(id);
  }

  /** Every state that the object has been in from `sinceMs` on. Undefined stands for its absence. */
  statesSince(id: string, sinceMs: number): (Stored | undefined)[] {
    const later = this.#history.get(id)?.filter(({ atMs }) => atMs >= sinceMs) ?? [];
    return [...later.flatMap(({ before, written }) => [before, written]), this.get(id)];
  }

  /** Every state of any object that has been changed or deleted from `sinceMs` on, with the object's id. */
  replacedSince(sinceMs: number): [string, Stored][] {
    return [...this.#history.values()]
      .flat()
      .flatMap(({ id, before, atMs }): [string, Stored][] =>
        before && atMs >= sinceMs ? [[id, before]] : [],
      );
  }

  create(id: string, object: Stored): Stored {
    if (this.objects.has(id)) throw new KubeError("AlreadyExists", `${id} already exists`);
    const identity = { uid: `${id}#${this.version + 1}`, creationTimestamp: kubeTime(this.timeline.nowMs) };
    return this.update(id, { ...object, metadata: { ...object.metadata, ...identity } });
  }

  /** An object that is being deleted goes with its last finalizer. */
  update(id: string, object: Stored): Stored {
    const version = ++this.version;
    const stored = { ...object, metadata: { ...object.metadata, resourceVersion: String(version) } };
    const isGone = stored.metadata.deletionTimestamp !== undefined && !stored.metadata.finalizers?.length;
    const change = {
      id,
      before: this.get(id),
      after: isGone ? undefined : stored,
      written: stored,
      version,
      atMs: this.timeline.nowMs,
    };
    if (isGone) this.objects.delete(id);
    else this.objects.set(id, stored);
    this.#history.set(id, [...(this.#history.get(id) ?? []), change]);
    this.changes.emit(change);
    return stored;
  }

  /** Does nothing to an object that is absent. */
  editMetadata(id: string, edit: (metadata: Stored["metadata"]) => Partial<Stored["metadata"]>): void {
    const object = this.get(id);
    if (object) this.update(id, { ...object, metadata: { ...object.metadata, ...edit(object.metadata) } });
  }

  /** `finalizer` is added as the deletion begins. */
  delete(id: string, finalizer?: string): void {
    if (this.get(id)?.metadata.deletionTimestamp) return;
    this.editMetadata(id, ({ finalizers = [] }) => ({
      deletionTimestamp: kubeTime(this.timeline.nowMs),
      finalizers: finalizer ? [...finalizers, finalizer] : finalizers,
    }));
  }
}
