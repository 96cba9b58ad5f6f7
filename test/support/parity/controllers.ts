import { type Application, managedResourcesKey, resourceTreeKey } from "@flotilla/proto";
import { type ApiRequest, type FaultProxy, waitFor } from "@flotilla/sandbox";
import { Redis } from "ioredis";
import type { World } from "../world.ts";

export type Product = "Argo CD" | "Flotilla";

export interface Controller {
  stop(): Promise<void>;
}

export async function startController(world: World, product: Product): Promise<Controller> {
  if (product === "Argo CD") {
    // Nothing here waits for a wave, and the pause would be most of each sync.
    const controller = await world.argo.applicationController({ env: { ARGOCD_SYNC_WAVE_DELAY: "0" } });
    return { stop: async () => void (await controller.kill()) };
  }
  const { coordinator, repoServer, shard } = await world.flotilla.startFleet();
  return {
    stop: async () => void (await Promise.all([coordinator, repoServer, shard].map((one) => one.kill()))),
  };
}

/** Registers the world's one cluster behind a proxy that records every request. */
export async function addWatchedCluster(world: World): Promise<FaultProxy> {
  const proxy = await world.faultProxy();
  await world.addCluster("watched", { via: proxy.access });
  return proxy;
}

/** Dry runs count. Access reviews are POSTs that store nothing. */
export function writesSince(proxy: FaultProxy, start: number): string[] {
  const isWrite = ({ method, url }: ApiRequest): boolean =>
    method !== "GET" && !url.includes("accessreviews");
  return proxy.requests
    .slice(start)
    .filter(isWrite)
    .map(({ method, url }) => `${method} ${url}`);
}

/** Refreshes until the app is idle and `check` holds in an answer that the running controller has just given. */
export function settle(
  world: World,
  name: string,
  check: (app: Application) => boolean,
): Promise<Application> {
  const probe = async (): Promise<Application | undefined> => {
    const app = await world.apps.refresh(name);
    return !app.operation && check(app) ? app : undefined;
  };
  return waitFor(`app ${name} to settle`, probe, { timeoutMs: 150_000, intervalMs: 1000 });
}

/** So that what is read next was written by the controller that runs next. */
export async function forgetViews(world: World, names: readonly string[]): Promise<void> {
  const keys = names.flatMap((name) => [resourceTreeKey(name, "gzip"), managedResourcesKey(name, "gzip")]);
  const redis = new Redis(world.redis.url, { retryStrategy: null });
  await redis.del(keys).finally(() => redis.disconnect());
}
