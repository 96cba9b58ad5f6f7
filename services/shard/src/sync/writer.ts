import {
  type ApplyMethod,
  applyMethod,
  CLIENT_SIDE_APPLY_MANAGER,
  isCrdKind,
  type ObjectAddress,
  type Propagation,
  syncOption,
} from "@flotilla/engine";
import { apiVersionOf, isKubeError, type KubeClient, type ResourceType } from "@flotilla/kube";
import {
  ArgoAnnotation,
  ArgoFinalizer,
  FIELD_MANAGER,
  type KubeObject,
  type SyncOperation,
} from "@flotilla/proto";
import { FlotillaError, sleep } from "@flotilla/runtime";
import type { AdmittedPass } from "../reconcile/pass.ts";
import type { ApplyResult } from "../resources/index.ts";

export interface Written {
  readonly changed: boolean;
  /** As kubectl says it: `deployment.apps/web configured`. */
  readonly message: string;
}

/** The API server needs a moment to serve a new CRD, or to let go of a deleted object. */
const SHORT_WAIT = { tries: 50, intervalMs: 100 };

/** Writes to a cluster for one app, as its project's service account if it has one, and tells the cache. */
export class Writer {
  readonly #client: KubeClient;

  constructor(
    private readonly pass: AdmittedPass,
    private readonly sync: SyncOperation,
    user: string | undefined,
  ) {
    const { app, site, shard } = pass;
    const onRequest = shard.metrics.requestCounter(app, site.cluster.server);
    this.#client = site.client.with({ onRequest, impersonate: user ? { user } : undefined });
  }

  async write(address: ObjectAddress, target: KubeObject, live: KubeObject | undefined): Promise<Written> {
    const { syncStrategy, syncOptions, dryRun } = this.sync;
    const method = applyMethod(
      target,
      live,
      syncOptions,
      syncStrategy?.apply?.force === true || syncStrategy?.hook?.force === true,
    );
    const type = await this.#typeOf(address);
    const { outcome, object } = await this.#applyOrRecreate(type, address, target, live, method);
    if (!dryRun) this.pass.site.cache.observe(object, this.pass.state.instance);
    const subject = `${[address.kind.toLowerCase(), address.group].filter(Boolean).join(".")}/${address.name}`;
    const verb = method.kind === "serverSide" && outcome !== "replaced" ? "serverside-applied" : outcome;
    const changed = !dryRun && object.metadata.resourceVersion !== live?.metadata.resourceVersion;
    return { changed, message: `${subject} ${verb}${dryRun ? " (dry run)" : ""}` };
  }

  /** Deletes exactly this object. Returns false if another has taken its name. */
  async delete(address: ObjectAddress, live: KubeObject, propagation: Propagation): Promise<boolean> {
    const { site, state, job } = this.pass;
    const { uid } = live.metadata;
    if (!uid)
      throw new FlotillaError("no-uid", `refusing to delete ${address.kind} ${address.name} without its UID`);
    const { dryRun } = this.sync;
    try {
      const result = await this.#client.delete(await this.#typeOf(address), address, {
        uid,
        propagation,
        dryRun,
        signal: job.signal,
      });
      if (dryRun) return true;
      if (result.outcome === "terminating") site.cache.observe(result.object, state.instance);
      else site.cache.observeDeleted(address, uid, state.instance);
      return true;
    } catch (error) {
      if (!isKubeError(error, "Conflict")) throw error;
      if (!dryRun) site.cache.observeDeleted(address, uid, state.instance);
      return false;
    }
  }

  /** Takes the hook finalizer off, and no other. */
  async release(address: ObjectAddress, live: KubeObject): Promise<void> {
    const { site, state, job } = this.pass;
    const type = await this.#typeOf(address);
    const { uid = "" } = live.metadata;
    let current: KubeObject | undefined = live;
    for (
      let tries = 1;
      current?.metadata.uid === uid && current.metadata.finalizers?.includes(ArgoFinalizer.hook);
      tries++
    ) {
      const path = `/metadata/finalizers/${current.metadata.finalizers.indexOf(ArgoFinalizer.hook)}`;
      const patch = [
        { op: "test", path: "/metadata/uid", value: uid },
        { op: "test", path, value: ArgoFinalizer.hook },
        { op: "remove", path },
      ];
      try {
        const options = { patchType: "json", fieldManager: FIELD_MANAGER, signal: job.signal } as const;
        current = await this.#client.patch<KubeObject>(type, address, patch, options);
        // Removing the last finalizer of a deleted object removes the object, and the answer does not say so.
        if (!current.metadata.deletionTimestamp) break;
      } catch (error) {
        if (!isKubeError(error, "Invalid", "NotFound") || tries >= 3) throw error;
      }
      current = await site.client.find(type, address, { signal: job.signal });
    }
    if (current?.metadata.uid === uid) site.cache.observe(current, state.instance);
    else site.cache.observeDeleted(address, uid, state.instance);
  }

  /** Reads an object from the API server, past the cache. */
  async read(address: ObjectAddress): Promise<KubeObject | undefined> {
    const { site, state, job } = this.pass;
    const object = await site.client.find(await this.#typeOf(address), address, { signal: job.signal });
    if (object) site.cache.observe(object, state.instance);
    return object;
  }

  /** Waits briefly for a kind that the sync has just defined. */
  async awaitKind(address: ObjectAddress): Promise<ResourceType | undefined> {
    const { site, job } = this.pass;
    let type: ResourceType | undefined;
    await this.#poll(async () => {
      type = await site.cache.resolve(apiVersionOf(address), address.kind, job.signal);
      return type !== undefined;
    });
    return type;
  }

  async #applyOrRecreate(
    type: ResourceType,
    address: ObjectAddress,
    target: KubeObject,
    live: KubeObject | undefined,
    method: ApplyMethod,
  ): Promise<{ readonly outcome: string; readonly object: KubeObject }> {
    // Deleting one of these would take everything in it or of it along.
    const isContainer = isCrdKind(address) || (address.group === "" && address.kind === "Namespace");
    if (!live || !method.force || isContainer) return this.#apply(type, target, live, method);
    if (method.kind !== "replace") {
      try {
        return await this.#apply(type, target, live, method);
      } catch (error) {
        if (!isKubeError(error, "Invalid", "Conflict")) throw error;
      }
    }
    await this.#assertCreatable(type, target, method);
    if (this.sync.dryRun) return { outcome: "replaced", object: live };
    await this.delete(address, live, "Background");
    const isGone = await this.#poll(
      async () => (await this.read(address))?.metadata.uid !== live.metadata.uid,
    );
    if (!isGone)
      throw new FlotillaError("terminating", "it was deleted to be created again, and is still terminating");
    return { outcome: "replaced", object: (await this.#apply(type, target, undefined, method)).object };
  }

  /** A manifest that is wrong in itself must not cost the live object. */
  async #assertCreatable(type: ResourceType, target: KubeObject, method: ApplyMethod): Promise<void> {
    try {
      const fieldValidation = method.validate ? "Strict" : "Ignore";
      await this.#client.create(type, target, {
        dryRun: true,
        fieldValidation,
        signal: this.pass.job.signal,
      });
    } catch (error) {
      // The live object holds its own name, ports, addresses and quota until it goes.
      const isTaken =
        isKubeError(error, "AlreadyExists") ||
        (isKubeError(error) && /already allocated|exceeded quota/.test(error.message));
      if (!isTaken) throw error;
    }
  }

  #apply(
    type: ResourceType,
    desired: KubeObject,
    live: KubeObject | undefined,
    method: ApplyMethod,
  ): Promise<ApplyResult> {
    const { app, site, job } = this.pass;
    const { syncOptions, dryRun = false } = this.sync;
    const migrates = syncOption("ClientSideApplyMigration", syncOptions) !== "false";
    const manager =
      app.metadata.annotations?.[ArgoAnnotation.clientSideApplyMigrationManager] || CLIENT_SIDE_APPLY_MANAGER;
    return site.rules.apply(
      {
        type,
        desired,
        live,
        app,
        serverSide: method.kind === "serverSide",
        replace: method.kind === "replace",
        validate: method.validate,
        respectIgnoreDifferences: syncOption("RespectIgnoreDifferences", syncOptions) === "true",
        migrateFrom: migrates ? manager : undefined,
        dryRun,
        client: this.#client,
      },
      job.signal,
    );
  }

  async #typeOf(address: ObjectAddress): Promise<ResourceType> {
    const type = await this.pass.site.cache.resolve(
      apiVersionOf(address),
      address.kind,
      this.pass.job.signal,
    );
    if (!type) throw new FlotillaError("unserved", unservedMessage(address));
    return type;
  }

  async #poll(isDone: () => Promise<boolean>): Promise<boolean> {
    for (let tries = 0; tries < SHORT_WAIT.tries; tries++) {
      if (await isDone()) return true;
      await sleep(this.pass.shard.clock, SHORT_WAIT.intervalMs, this.pass.job.signal);
    }
    return false;
  }
}

export function unservedMessage(address: ObjectAddress): string {
  return `the cluster does not serve ${address.kind} in ${apiVersionOf(address)}; is its CRD installed?`;
}
