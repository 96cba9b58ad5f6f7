import type { ControlPlane } from "@flotilla/sandbox";
import { configMap } from "../../support/manifests.ts";
import type { World } from "../../support/world.ts";
import { awaitSeeded, pod, seed, seededName } from "./seed.ts";

/** Fills each cluster with objects that no app manages: two thirds Pods, and one third ConfigMaps of 4 KiB. */
export async function fillClusters(world: World, plane: ControlPlane, objectsEach: number): Promise<void> {
  const configMaps = Math.round(objectsEach / 3);
  const pods = objectsEach - configMaps;
  for (const { namespace } of world.clusters) {
    await seed(plane, namespace, pod(seededName("worker-5d8f7c9b64", 0)), pods);
    await seed(
      plane,
      namespace,
      configMap(seededName("settings", 0), { text: "x".repeat(4096) }),
      configMaps,
    );
    await awaitSeeded(plane, "Pod", namespace, seededName("worker-5d8f7c9b64", pods - 1));
    await awaitSeeded(plane, "ConfigMap", namespace, seededName("settings", configMaps - 1));
  }
}
