import { apiVersionOf, type ResourceType } from "@flotilla/kube";
import { isRecord, type KubeObject, type ObjectMeta } from "@flotilla/proto";

export const MANAGER = "flotilla-manager";
export const FIELD_MANAGER = "flotilla-cli";
export const MADE_BY_LABEL = "app.kubernetes.io/managed-by";
/** The start of an annotation on a token's Secret. There is one for each registration that holds the token. */
export const HOLDER_PREFIX = "flotilla/held-by-";
/** Stands for every registration from before tokens named their holders. */
export const UNNAMED_HOLDER = "earlier";

const RBAC = "rbac.authorization.k8s.io";

export interface Account {
  readonly namespace: string;
  readonly name: string;
}

/** One registration, on one hub, of a cluster whose account others may share. */
export interface Holder {
  readonly id: string;
  readonly description: string;
}

export function typeOf(kind: string): ResourceType {
  return {
    group: kind.includes("Role") ? RBAC : "",
    version: "v1",
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: !kind.startsWith("Cluster"),
  };
}

function objectOf(kind: string, metadata: ObjectMeta, fields: object = {}): KubeObject {
  const labels = { [MADE_BY_LABEL]: FIELD_MANAGER };
  return { apiVersion: apiVersionOf(typeOf(kind)), kind, metadata: { ...metadata, labels }, ...fields };
}

/** The name of each of the account's roles and bindings. */
export function grantName({ namespace, name }: Account): string {
  return `${name}-${namespace}`;
}

export function tokenName({ namespace, name }: Account): Account {
  return { namespace, name: `${name}-flotilla-token` };
}

/** The account, with every right in `namespaces`, or in the whole cluster where there are none. */
export function accountObjects(account: Account, namespaces: readonly string[]): KubeObject[] {
  const everything = { apiGroups: ["*"], resources: ["*"], verbs: ["*"] };
  const grants = (namespaces.length > 0 ? namespaces : [undefined]).flatMap((namespace) => {
    const kind = namespace === undefined ? "ClusterRole" : "Role";
    const metadata = { name: grantName(account), namespace };
    const roleRef = { apiGroup: RBAC, kind, name: metadata.name };
    return [
      objectOf(kind, metadata, { rules: [everything] }),
      objectOf(`${kind}Binding`, metadata, { roleRef, subjects: [{ kind: "ServiceAccount", ...account }] }),
    ];
  });
  return [objectOf("ServiceAccount", account), ...grants];
}

/** Kubernetes fills it with a token that does not expire. Deleting it revokes the token. */
export function tokenObject(account: Account, holder: Holder): KubeObject {
  const annotations = {
    "kubernetes.io/service-account.name": account.name,
    [HOLDER_PREFIX + holder.id]: holder.description,
  };
  const type = "kubernetes.io/service-account-token";
  return objectOf("Secret", { ...tokenName(account), annotations }, { type });
}

export function isLabelled({ metadata }: KubeObject): boolean {
  return metadata.labels?.[MADE_BY_LABEL] === FIELD_MANAGER;
}

/** Whether `cluster add` made it. Before it labelled its objects, only their field manager told. */
export function isMadeByAdd(object: KubeObject): boolean {
  return (
    isLabelled(object) ||
    (object.metadata.managedFields ?? []).some(({ manager }) => manager === FIELD_MANAGER)
  );
}

/** The other registrations that hold this token, by their descriptions. */
export function otherHolders(token: KubeObject | undefined, id: string): string[] {
  return Object.entries(token?.metadata.annotations ?? {})
    .filter(([key]) => key.startsWith(HOLDER_PREFIX) && key !== HOLDER_PREFIX + id)
    .map(([, description]) => description);
}

/** The service account that a token names. The token is not verified. */
export function accountOf(token: string | undefined): (Account & { readonly uid?: string }) | undefined {
  const claims = claimsOf(token ?? "");
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(String(claims.sub)) ?? [];
  if (!namespace || !name) return undefined;
  const bound = claims["kubernetes.io"];
  const uid =
    claims["kubernetes.io/serviceaccount/service-account.uid"] ??
    (isRecord(bound) && isRecord(bound.serviceaccount) ? bound.serviceaccount.uid : undefined);
  return { namespace, name, uid: typeof uid === "string" ? uid : undefined };
}

function claimsOf(token: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) };
  } catch {
    return {};
  }
}

export interface Removal {
  /** In order. The account is last, so that a removal that was cut short can be repeated. */
  readonly remove: readonly KubeObject[];
  readonly keep: readonly { readonly object: KubeObject; readonly reason: string }[];
}

/** Sorts the live objects that bear the names which `cluster add` gives into what it made, and what it did not. */
export function planRemoval(account: Account, live: readonly KubeObject[]): Removal {
  const grants = live.filter(({ kind }) => kind.includes("Role"));
  const isOwnSubject = (subject: unknown): boolean =>
    isRecord(subject) &&
    subject.kind === "ServiceAccount" &&
    subject.name === account.name &&
    subject.namespace === account.namespace;
  const servesOthers = ({ metadata }: KubeObject): boolean =>
    grants.some(
      (one) =>
        one.metadata.namespace === metadata.namespace &&
        Array.isArray(one.subjects) &&
        !one.subjects.every(isOwnSubject),
    );
  // A service account has no field to manage, so one without the label is known only by its roles.
  const hasUnlabelledGrant = grants.some((one) => isMadeByAdd(one) && !isLabelled(one));
  const reasonToKeep = (object: KubeObject): string | undefined => {
    const isOwn = isMadeByAdd(object) || (object.kind === "ServiceAccount" && hasUnlabelledGrant);
    if (!isOwn) return "cluster add did not make it";
    return grants.includes(object) && servesOthers(object) ? "somebody has bound others to it" : undefined;
  };
  const order = ["Secret", "ClusterRoleBinding", "RoleBinding", "ClusterRole", "Role", "ServiceAccount"];
  const sorted = live.toSorted((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
  return {
    remove: sorted.filter((object) => !reasonToKeep(object)),
    keep: sorted.flatMap((object) => {
      const reason = reasonToKeep(object);
      return reason ? [{ object, reason }] : [];
    }),
  };
}
