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
  otherHolders,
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

/** What a step should leave. Only a new object gets the label that lets `cluster rm` delete it, and a token keeps its holders. */
export function outcomeOf({ wanted, live }: Step): KubeObject {
  if (!live) return wanted;
  const metadata = { ...wanted.metadata, labels: isLabelled(live) ? wanted.metadata.labels : undefined };
  if (wanted.kind !== "Secret") return { ...wanted, metadata };
  const holders = Object.entries(live.metadata.annotations ?? {}).filter(([key]) =>
    key.startsWith(HOLDER_PREFIX),
  );
  // An unlabelled account records no holder, but a token from an earlier registration may still be in use.
  if (holders.length === 0 && !isLabelled(live))
    holders.push([HOLDER_PREFIX + UNNAMED_HOLDER, "an earlier registration"]);
  return {
    ...wanted,
    metadata: { ...metadata, annotations: { ...Object.fromEntries(holders), ...metadata.annotations } },
  };
}

/** Adds each object that it creates to `created`, so that the caller knows them after a failure too. */
export async function applyAccount(
  kube: KubeClient,
  steps: readonly Step[],
  dryRun: boolean,
  created: KubeObject[] = [],
): Promise<void> {
  for (const step of steps) {
    const object = outcomeOf(step);
    const { kind, metadata } = object;
    const type = typeOf(kind);
    if (!step.live) created.push(await kube.create(type, object, { fieldManager: FIELD_MANAGER, dryRun }));
    else if (kind === "Secret") {
      const patch = { metadata: { annotations: metadata.annotations } };
      await kube.patch(type, metadata, patch, { fieldManager: "flotilla-holders", dryRun });
    } else if (kind !== "ServiceAccount")
      await kube.apply(type, object, { fieldManager: FIELD_MANAGER, force: true, dryRun });
  }
}

/** Deletes what this run created, unless another registration has come to hold its token. It never throws. */
export async function undoAccount(
  kube: KubeClient,
  created: readonly KubeObject[],
  holderId: string,
): Promise<void> {
  try {
    const token = created.find(({ kind }) => kind === "Secret");
    if (token && otherHolders(await kube.find(Kinds.secret, token.metadata), holderId).length > 0) return;
    for (const { kind, metadata } of created.toReversed())
      await kube.delete(typeOf(kind), metadata, { uid: metadata.uid });
  } catch (error) {
    note(oneLine(`${created.map(labelOf).join(", ")} may be left in the cluster: ${describeError(error)}`));
  }
}

/** The token, provided that it names this holder. Otherwise another hub's `cluster rm` could revoke it. */
export async function heldToken(
  kube: KubeClient,
  account: Account,
  holderId: string,
): Promise<string | undefined> {
  const secret = await kube.find<RawSecret>(Kinds.secret, tokenName(account));
  const isHeld =
    holderId === UNNAMED_HOLDER || secret?.metadata.annotations?.[HOLDER_PREFIX + holderId] !== undefined;
  return secret && isHeld ? secretLine(secret, "token") : undefined;
}

async function findToken(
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
