import type { KubeObject, NodeDetails, NodeNetworking } from "@flotilla/proto";
import { podDetails } from "./pod-details.ts";

const LINK_PREFIX = "link.argocd.argoproj.io/";
const NO_DEFAULT_LINKS = "argocd.argoproj.io/ignore-default-links";

type LoadBalanced = {
  readonly status?: { readonly loadBalancer?: { readonly ingress?: NodeNetworking["ingress"] } };
};
type Service = KubeObject & LoadBalanced & { readonly spec?: { readonly selector?: Record<string, string> } };
type Backend = { readonly service?: { readonly name?: string } };
type Ingress = KubeObject &
  LoadBalanced & {
    readonly spec?: {
      readonly defaultBackend?: Backend;
      readonly tls?: readonly { readonly hosts?: readonly string[] }[];
      readonly rules?: readonly {
        readonly host?: string;
        readonly http?: {
          readonly paths?: readonly { readonly path?: string; readonly backend?: Backend }[];
        };
      }[];
    };
  };

/** What the resource tree shows of an object besides its identity and health. Undefined for most objects. */
export function nodeDetails(object: KubeObject): NodeDetails | undefined {
  const annotations = object.metadata.annotations ?? {};
  let details = kindDetails(object);
  const revision = annotations["deployment.kubernetes.io/revision"];
  if (revision)
    details = {
      ...details,
      info: [{ name: "Revision", value: `Rev:${revision}` }, ...(details?.info ?? [])],
    };
  const links = Object.keys(annotations).flatMap(
    (name) => (name.startsWith(LINK_PREFIX) && annotations[name]) || [],
  );
  if (links.length === 0) return details;
  const externalURLs = [...links, ...(details?.networkingInfo?.externalURLs ?? [])];
  return { ...details, networkingInfo: { ...details?.networkingInfo, externalURLs } };
}

function kindDetails(object: KubeObject): NodeDetails | undefined {
  if (object.apiVersion === "v1" && object.kind === "Pod") return podDetails(object);
  if (object.apiVersion === "v1" && object.kind === "Service") {
    const service = object as Service;
    return { networkingInfo: { targetLabels: service.spec?.selector, ingress: addresses(service) } };
  }
  const isIngress = object.apiVersion === "networking.k8s.io/v1" && object.kind === "Ingress";
  return isIngress ? { networkingInfo: ingressNetworking(object as Ingress) } : undefined;
}

function addresses(object: LoadBalanced): NodeNetworking["ingress"] {
  return object.status?.loadBalancer?.ingress?.map(({ ip, hostname }) => ({ ip, hostname }));
}

function ingressNetworking(ingress: Ingress): NodeNetworking {
  const { defaultBackend, rules = [], tls = [] } = ingress.spec ?? {};
  const balancers = addresses(ingress);
  const services = new Set([defaultBackend?.service?.name]);
  const urls = new Set<string>();
  for (const rule of rules) {
    const host = rule.host || balancers?.[0]?.hostname || balancers?.[0]?.ip;
    const secure = tls.some(
      ({ hosts }) => !hosts?.length || hosts.some((name) => coversHost(name, host ?? "")),
    );
    for (const { path = "", backend } of rule.http?.paths ?? []) {
      services.add(backend?.service?.name);
      if (host) urls.add(`${secure ? "https" : "http"}://${host}${path.replace(/\*$/, "")}`);
    }
  }
  const { namespace, annotations } = ingress.metadata;
  return {
    targetRefs: [...services].flatMap((name) => (name ? [{ kind: "Service", namespace, name }] : [])),
    ingress: balancers,
    externalURLs: annotations?.[NO_DEFAULT_LINKS] === "true" ? undefined : [...urls],
  };
}

function coversHost(pattern: string, host: string): boolean {
  return pattern === host || (pattern.startsWith("*.") && host.endsWith(pattern.slice(1)));
}
