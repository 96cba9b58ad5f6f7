import {
  type Deletion,
  migrationManager,
  type ObjectAddress,
  scrubSecretValues,
  syncOption,
} from "@flotilla/engine";
import { isKubeError, type ResourceType } from "@flotilla/kube";
import { type Application, apiVersionOf, type KubeObject } from "@flotilla/proto";
import { FlotillaError, hasCode, sleep } from "@flotilla/runtime";
import type { Apply, Write, WriteResult } from "../core/effects.ts";
import { unservedMessage } from "../core/sync/problems.ts";
import { assertCreatable, deleteObject, type ObjectCall, releaseHook } from "../resources/index.ts";
import { toFailure } from "./failure.ts";
import type { ClusterPort, Ports } from "./ports.ts";

/** The API server needs a moment to serve a new CRD, or to finish deleting an object. */
const SHORT_WAIT = { tries: 50, intervalMs: 100 };
const DONE: WriteResult = { kind: "done" };
const OUTDATED: WriteResult = { kind: "outdated" };

/** Carries out single writes for one app, and tells the cache all that it learns. It decides nothing. */
export class Writer {
  readonly #client: ReturnType<ClusterPort["writer"]>;
  readonly #cache: ClusterPort["cache"];
  private readonly signal: AbortSignal;

  constructor(
    private readonly ports: Pick<Ports, "cluster" | "clock">,
    private readonly owner: { readonly app: Application; readonly instance: string; readonly user?: string },
    signal: AbortSignal,
  ) {
    this.#client = ports.cluster.writer(owner.app, owner.user);
    this.#cache = ports.cluster.cache;
    this.signal = this.#client.signal ?? signal;
  }

  /** Rejects only if the reconcile has to stop. */
  async perform(write: Write): Promise<WriteResult> {
    try {
      if (write.kind === "apply") return await this.#apply(write);
      if (write.kind === "delete")
        return (await this.#delete(write.deletion, write.dryRun)) ? DONE : OUTDATED;
      const { address, live } = write;
      this.#learn(address, live.metadata.uid, await releaseHook(await this.#callFor(address), address, live));
      return DONE;
    } catch (error) {
      const failure = toFailure(error, this.signal);
      if (write.kind !== "apply") return { kind: "failed", failure };
      const { target, live, method, replaces } = write;
      const message = scrubSecretValues(failure.message, [target, live]);
      const needsNewObject =
        hasCode(error, "immutable") || (method.force && isKubeError(error, "Invalid", "Conflict"));
      return needsNewObject && live && !replaces
        ? { kind: "immutable", message }
        : { kind: "failed", failure: { ...failure, message } };
    }
  }

  async #apply(write: Apply): Promise<WriteResult> {
    const { address, target, method, syncOptions, check, replaces, dryRun = false } = write;
    const { app, instance } = this.owner;
    const type = await this.#awaitKind(address);
    if (!type.namespaced && address.namespace) return OUTDATED;
    let { live } = write;
    if (check) {
      live = await this.#read(address, live?.metadata.uid);
      if (check === "identity" && live?.metadata.uid !== write.live?.metadata.uid) return OUTDATED;
    }
    if (replaces) {
      await assertCreatable({ client: this.#client, type, signal: this.signal }, target);
      if (dryRun) return { kind: "applied", verb: "replaced", changed: false, warnings: [] };
      if (!(await this.#delete(replaces))) return OUTDATED;
      if (
        !(await this.#poll(
          async () => (await this.#read(address, replaces.uid))?.metadata.uid !== replaces.uid,
        ))
      )
        throw new FlotillaError(
          "terminating",
          "it was deleted to be created again, and is still terminating",
        );
      live = undefined;
    }
    const { outcome, object, warnings } = await this.#client.apply(
      {
        type,
        desired: target,
        live,
        app,
        serverSide: method.kind === "serverSide",
        replace: method.kind === "replace",
        validate: method.validate,
        respectIgnoreDifferences: syncOption("RespectIgnoreDifferences", syncOptions) === "true",
        migrateFrom: migrationManager(app, syncOptions),
        dryRun,
      },
      this.signal,
    );
    if (!dryRun) this.#cache.observe(object, instance);
    return {
      kind: "applied",
      verb: replaces ? "replaced" : outcome,
      changed: !dryRun && object.metadata.resourceVersion !== live?.metadata.resourceVersion,
      warnings: warnings.map((warning) => scrubSecretValues(warning, [target, live])),
    };
  }

  /** Returns false where the object is no longer as the gate saw it. */
  async #delete(deletion: Deletion, dryRun = false): Promise<boolean> {
    const { address, uid, namesakes } = deletion;
    for (const namesake of namesakes) {
      const isServed = this.#cache.knownApis()?.catalog.find(namesake.group, namesake.kind, namesake.version);
      if (isServed && (await this.#read(namesake))?.metadata.uid === uid) return false;
    }
    if (!dryRun && (await this.#client.isStillUnclaimed?.(deletion, this.signal)) === false) return false;
    const { isDeleted, current } = await deleteObject(await this.#callFor(address), deletion, dryRun);
    if (!(dryRun && isDeleted)) this.#learn(address, uid, current);
    return isDeleted;
  }

  /** Reads past the cache. `cachedUid` is the object that the cache takes to be there. */
  async #read(address: ObjectAddress, cachedUid?: string): Promise<KubeObject | undefined> {
    const { type, signal } = await this.#callFor(address);
    const current = await this.ports.cluster.reader.find(type, address, { signal });
    this.#learn(address, cachedUid, current);
    return current;
  }

  #learn(address: ObjectAddress, uid: string | undefined, current: KubeObject | undefined): void {
    const { instance } = this.owner;
    if (uid !== undefined && current?.metadata.uid !== uid)
      this.#cache.observeDeleted(address, uid, instance);
    if (current) this.#cache.observe(current, instance);
  }

  async #callFor(address: ObjectAddress): Promise<ObjectCall> {
    const type = await this.#resolve(address);
    if (!type) throw new FlotillaError("unserved", unservedMessage(address));
    return { client: this.#client, type, signal: this.signal };
  }

  /** Waits briefly for a kind that the sync has just defined. */
  async #awaitKind(address: ObjectAddress): Promise<ResourceType> {
    const known = this.#cache.knownApis()?.catalog.find(address.group, address.kind, address.version);
    if (known) return known;
    await this.#poll(async () => (await this.#resolve(address)) !== undefined);
    return (await this.#callFor(address)).type;
  }

  #resolve(address: ObjectAddress): Promise<ResourceType | undefined> {
    return this.#cache.resolve(apiVersionOf(address), address.kind, this.signal);
  }

  async #poll(isDone: () => Promise<boolean>): Promise<boolean> {
    for (let tries = 0; tries < SHORT_WAIT.tries; tries++) {
      if (await isDone()) return true;
      await sleep(this.ports.clock, SHORT_WAIT.intervalMs, this.signal);
    }
    return false;
  }
}
