import { type RawSecret, secretLine } from "@flotilla/hub";
import { apiVersionOf, Kinds, type KubeClient, type ResourceType } from "@flotilla/kube";
import type { ObjectMeta } from "@flotilla/proto";
import { sleep, withDeadline } from "@flotilla/runtime";

export const MANAGER = "flotilla-manager";

const RBAC = "rbac.authorization.k8s.io";
const TOKEN_TIMEOUT_MS = 30_000;
const TOKEN_POLL_MS = 200;

export interface Account {
  readonly namespace: string;
  readonly name: string;
}

function typeOf(group: string, kind: string): ResourceType {
  return {
    group,
    version: "v1",
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: !kind.startsWith("Cluster"),
  };
}

async function apply(
  kube: KubeClient,
  type: ResourceType,
  metadata: ObjectMeta,
  fields: object = {},
): Promise<void> {
  const object = { apiVersion: apiVersionOf(type), kind: type.kind, metadata, ...fields };
  await kube.apply(type, object, { fieldManager: "flotilla-cli", force: true });
}

/** Creates the account, with every right in `namespaces`, or in the whole cluster where there are none. */
export async function createAccount(
  kube: KubeClient,
  account: Account,
  namespaces: readonly string[],
): Promise<void> {
  await apply(kube, typeOf("", "ServiceAccount"), account);
  const everything = { apiGroups: ["*"], resources: ["*"], verbs: ["*"] };
  for (const namespace of namespaces.length > 0 ? namespaces : [undefined]) {
    const kind = namespace === undefined ? "ClusterRole" : "Role";
    const metadata = { name: `${account.name}-${account.namespace}`, namespace };
    await apply(kube, typeOf(RBAC, kind), metadata, { rules: [everything] });
    await apply(kube, typeOf(RBAC, `${kind}Binding`), metadata, {
      roleRef: { apiGroup: RBAC, kind, name: metadata.name },
      subjects: [{ kind: "ServiceAccount", ...account }],
    });
  }
}

/** A token that does not expire. Deleting its Secret revokes it. */
export async function accountToken(kube: KubeClient, account: Account): Promise<string> {
  // Kubernetes would silently delete the Secret of an account that does not exist.
  await kube.get(typeOf("", "ServiceAccount"), account);
  const name = { namespace: account.namespace, name: `${account.name}-flotilla-token` };
  const annotations = { "kubernetes.io/service-account.name": account.name };
  await apply(kube, Kinds.secret, { ...name, annotations }, { type: "kubernetes.io/service-account-token" });
  const what = `the cluster to put a token into Secret ${name.namespace}/${name.name}`;
  return withDeadline({ clock: kube.clock, timeoutMs: TOKEN_TIMEOUT_MS, what }, async (signal) => {
    for (; ; await sleep(kube.clock, TOKEN_POLL_MS, signal)) {
      const token = secretLine(await kube.get<RawSecret>(Kinds.secret, name, { signal }), "token");
      if (token) return token;
    }
  });
}
