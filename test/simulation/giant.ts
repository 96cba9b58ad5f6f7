import type { WantedCluster } from "@flotilla/ownership";
import { positionOf } from "@flotilla/proto";

export const GIANT = "giant";

/** A cluster that can be split, with its apps dealt out over some namespaces. */
export function giantCluster(apps: number, namespaces = 60): Pick<WantedCluster, "apps" | "positions"> {
  const positions = Array.from({ length: apps }, (_, index) =>
    positionOf({
      metadata: { namespace: "argocd", name: `app-${index}` },
      spec: { project: "default", destination: { namespace: `team-${index % namespaces}` } },
    }),
  ).sort((a, b) => a - b);
  return { apps, positions: () => positions };
}
