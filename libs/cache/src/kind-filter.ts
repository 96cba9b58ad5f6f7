import { globMatch, type ResourceFilter, type Settings } from "@flotilla/proto";
import type { GroupKind } from "./api.ts";

function filter(apiGroups: readonly string[], kinds: readonly string[] = []): ResourceFilter {
  return { apiGroups, kinds, clusters: [] };
}

const ALWAYS_EXCLUDED = [
  filter(["events.k8s.io", "metrics.k8s.io"]),
  filter([""], ["Event"]),
  filter(["coordination.k8s.io"], ["Lease"]),
];

/** Busy kinds that nobody deploys from Git. Argo CD's stock argocd-cm leaves out the same ones. */
const EXCLUDED_BY_DEFAULT = [
  filter(["", "discovery.k8s.io"], ["Endpoints", "EndpointSlice"]),
  filter(["authentication.k8s.io", "authorization.k8s.io"]),
  filter(["certificates.k8s.io"], ["CertificateSigningRequest"]),
  filter(["cert-manager.io"], ["CertificateRequest"]),
  filter(["cilium.io"], ["CiliumIdentity", "CiliumEndpoint", "CiliumEndpointSlice"]),
  filter(
    ["kyverno.io", "reports.kyverno.io", "wgpolicyk8s.io"],
    ["Policy", "Ephemeral", "Admission", "BackgroundScan"]
      .flatMap((report) => [`${report}Report`, `Cluster${report}Report`])
      .concat("UpdateRequest"),
  ),
];

type FilterSettings = Pick<Settings, "resourceInclusions" | "resourceExclusions">;

/** Whether a kind is left alone in the cluster at `server`: not cached, applied or pruned. */
export function isKindExcluded(
  settings: FilterSettings,
  server: string,
  { group, kind }: GroupKind,
): boolean {
  const appliesHere = ({ clusters }: ResourceFilter): boolean => matchesAny(clusters, server);
  const matches = (entry: ResourceFilter): boolean =>
    appliesHere(entry) &&
    matchesAny(entry.apiGroups, group) &&
    (entry.kinds.length === 0 || entry.kinds.includes("*") || entry.kinds.includes(kind));
  const { resourceInclusions, resourceExclusions } = settings;
  if (ALWAYS_EXCLUDED.some(matches) || resourceExclusions?.some(matches)) return true;
  const inclusions = resourceInclusions.filter(matches);
  if (inclusions.length === 0 && resourceInclusions.some(appliesHere)) return true;
  const isAskedForByName = inclusions.some(({ kinds }) => kinds.includes(kind));
  return resourceExclusions === undefined && !isAskedForByName && EXCLUDED_BY_DEFAULT.some(matches);
}

function matchesAny(patterns: readonly string[], text: string): boolean {
  return patterns.length === 0 || patterns.some((pattern) => globMatch(pattern, text));
}
