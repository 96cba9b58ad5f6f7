import { type RawSecret, secretLine } from "@flotilla/hub";
import { isKubeError, Kinds, type KubeClient } from "@flotilla/kube";
import type { KubeObject } from "@flotilla/proto";
import { describeError, sleep, withDeadline } from "@flotilla/runtime";
import { note } from "../output/print.ts";
import { oneLine, resourceLabel } from "../output/text.ts";
import {
  type Account,
  FIELD_MANAGER,
  grantName,
  HOLDER_PREFIX,
  isLabelled,
  isMadeByAdd,
  MANAGER,
  tokenName,
  typeOf,
  UNNAMED_HOLDER,
} from "./account-objects.ts";

const TOKEN_TIMEOUT_MS = 30_000;
const TOKEN_POLL_MS = 200;

export function labelOf({ kind, metadata }: KubeObject): string {
  return resourceLabel({ kind, ...metadata });
}

/** An object of the account, and what the cluster has under its name. */
export interface Step {
  readonly wanted: KubeObject;
  readonly live?: KubeObject;
}

/** Reads what is there already. Somebody else's role is never overwritten. */
export async function prepareAccount(kube: KubeClient, objects: readonly KubeObject[]): Promise<Step[]> {
  const steps: Step[] = [];
  for (const wanted of objects) {
    const live = await kube.find(typeOf(wanted.kind), wanted.metadata);
    if (live && wanted.kind.includes("Role") && !isMadeByAdd(live))
      throw new Error(
        `${labelOf(live)} exists, and cluster add did not make it; to use an account as it is, pass --service-account`,
      );
    steps.push({ wanted, live });
  }
  return steps;
}

/** Only what this creates gets the label that lets `cluster rm` delete it. */
export async function applyAccount(kube: KubeClient, steps: readonly Step[], dryRun: boolean): Promise<void> {
  for (const { wanted, live } of steps) {
    const type = typeOf(wanted.kind);
    if (!live) await kube.create(type, wanted, { fieldManager: FIELD_MANAGER, dryRun });
    else if (wanted.kind === "Secret") {
      // Whoever was given a token that names no holder may still use it.
      const isNamed =
        isLabelled(live) ||
        Object.keys(live.metadata.annotations ?? {}).some((key) => key.startsWith(HOLDER_PREFIX));
      const earlier = isNamed ? {} : { [HOLDER_PREFIX + UNNAMED_HOLDER]: "an earlier registration" };
      const annotations = { ...earlier, ...wanted.metadata.annotations };
      await kube.patch(
        type,
        live.metadata,
        { metadata: { annotations } },
        { fieldManager: "flotilla-holders", dryRun },
      );
    } else if (wanted.kind !== "ServiceAccount") {
      const metadata = { ...wanted.metadata, labels: isLabelled(live) ? wanted.metadata.labels : undefined };
      await kube.apply(type, { ...wanted, metadata }, { fieldManager: FIELD_MANAGER, force: true, dryRun });
    }
  }
}

/** Deletes what `applyAccount` created, after a later step has failed. It never throws. */
export async function undoAccount(kube: KubeClient, steps: readonly Step[]): Promise<void> {
  for (const { wanted, live } of steps.toReversed()) {
    if (live) continue;
    await kube
      .delete(typeOf(wanted.kind), wanted.metadata)
      .catch((error: unknown) =>
        note(oneLine(`${labelOf(wanted)} may be left in the cluster: ${describeError(error)}`)),
      );
  }
}

export async function findToken(
  kube: KubeClient,
  account: Account,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const secret = await kube.find<RawSecret>(Kinds.secret, tokenName(account), { signal });
  return secret && secretLine(secret, "token");
}

export function awaitToken(kube: KubeClient, account: Account): Promise<string> {
  const what = `the cluster to put a token into Secret ${account.namespace}/${tokenName(account).name}`;
  return withDeadline({ clock: kube.clock, timeoutMs: TOKEN_TIMEOUT_MS, what }, async (signal) => {
    for (; ; await sleep(kube.clock, TOKEN_POLL_MS, signal)) {
      const token = await findToken(kube, account, signal);
      if (token) return token;
    }
  });
}

/**
 * The objects that bear the names which `cluster add` gives. An earlier run may have granted other namespaces
 * than `namespaces`, so all are searched where the user may do that.
 */
export async function readAccount(
  kube: KubeClient,
  account: Account,
  namespaces: readonly string[],
): Promise<KubeObject[]> {
  const name = grantName(account);
  const one = async (kind: string, address: Partial<Account>): Promise<KubeObject[]> => {
    const found = await kube.find(typeOf(kind), address);
    return found ? [found] : [];
  };
  const everywhere = async (kind: string): Promise<KubeObject[]> => {
    try {
      const { items } = await kube.list(typeOf(kind), { fieldSelector: `metadata.name=${name}` });
      return items.map((item) => ({ ...item, kind }));
    } catch (error) {
      if (!isKubeError(error, "Forbidden") || namespaces.length === 0) throw error;
      note(`You may not list every ${kind}, so only the registered namespaces are searched.`);
      return kind.startsWith("Cluster")
        ? []
        : (await Promise.all(namespaces.map((namespace) => one(kind, { namespace, name })))).flat();
    }
  };
  const grants = account.name === MANAGER ? ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"] : [];
  const found = [
    one("ServiceAccount", account),
    one("Secret", tokenName(account)),
    ...grants.map(everywhere),
  ];
  return (await Promise.all(found)).flat();
}
