import { createHash } from "node:crypto";
import { isKubeError, Kinds } from "@flotilla/kube";
import {
  isInForce,
  type KubeObject,
  PAUSES_CONFIG_MAP,
  type Pause,
  type PausesConfigMap,
  parseLabelSelector,
  readPauses,
  type StoredPause,
} from "@flotilla/proto";
import type { Hub } from "../hub/connect.ts";

const MAX_CONFLICTS = 20;

export type Scope = Pick<Pause, "scope" | "target">;

/** One key for each scope, however its selector is spelt, so that pausing again replaces the pause. */
export function pauseId({ scope, target = "" }: Scope): string {
  if (scope !== "clusters") return scope === "project" ? `project.${target}` : scope;
  const terms = (parseLabelSelector(target).matchExpressions ?? []).map(({ key, operator, values = [] }) =>
    [key, operator, ...values.toSorted()].join(" "),
  );
  return `clusters.${createHash("sha256").update(terms.sort().join()).digest("hex").slice(0, 12)}`;
}

/** One server-side apply. It needs no read, so it cannot lose a race, and RBAC can limit it to this one name. */
export async function storePause({ kube, namespace }: Hub, pause: StoredPause): Promise<Pause> {
  const id = pauseId(pause);
  const configMap = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { namespace, name: PAUSES_CONFIG_MAP },
    data: { [id]: JSON.stringify(pause) },
  };
  // With one manager for all, each apply would remove the other pauses.
  const fieldManager = `flotilla-pause-${createHash("sha256").update(id).digest("hex").slice(0, 12)}`;
  await kube.apply(Kinds.configMap, configMap, { fieldManager, force: true });
  return { id, ...pause };
}

/** Removes the chosen pauses and those that have run out. The last one takes the ConfigMap with it. */
export async function removePauses(
  { kube, namespace }: Hub,
  isChosen: (pause: Pause) => boolean,
): Promise<{ readonly ended: Pause[]; readonly left: Pause[] }> {
  const name = { namespace, name: PAUSES_CONFIG_MAP };
  for (let conflicts = 0; ; conflicts++) {
    const stored = await kube.find<KubeObject & PausesConfigMap>(Kinds.configMap, name);
    const all = readPauses(stored);
    const inForce = all.filter((pause) => isInForce(pause, Date.now()));
    const [ended, left] = [inForce.filter(isChosen), inForce.filter((pause) => !isChosen(pause))];
    const gone = Object.fromEntries(all.flatMap((pause) => (left.includes(pause) ? [] : [[pause.id, null]])));
    const { resourceVersion } = stored?.metadata ?? {};
    try {
      if (stored && left.length === 0) await kube.delete(Kinds.configMap, name, { resourceVersion });
      else if (left.length < all.length)
        await kube.patch(Kinds.configMap, name, {
          metadata: { resourceVersion },
          data: gone,
          binaryData: gone,
        });
      return { ended, left };
    } catch (error) {
      if (!isKubeError(error, "Conflict", "NotFound") || conflicts >= MAX_CONFLICTS) throw error;
    }
  }
}
