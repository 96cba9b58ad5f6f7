import { getKey, isDict, stringMap } from "@flotilla/gotemplate";
import { type KubeObject, matchesSelector } from "@flotilla/proto";
import { AppSetError, invalid } from "../errors.ts";
import type { Params } from "../params.ts";
import { isEmpty } from "../template/canonical.ts";
import { type Context, type GeneratorSpec, inMode, type Row } from "./context.ts";

/** A resource that has not decided yet is not one that decided on no clusters. */
function decisionsOf(resource: KubeObject, listKey: string): Params[] {
  const list = isDict(resource.status) ? getKey(resource.status, listKey) : undefined;
  if (Array.isArray(list) && list.every(isDict)) return list;
  throw new AppSetError(
    "source",
    `${resource.kind} ${resource.metadata.name} has no list at status.${listKey}`,
  );
}

export async function decisionRows(
  spec: GeneratorSpec<"clusterDecisionResource">,
  context: Context,
): Promise<Row[]> {
  const { configMapRef, name, labelSelector = {}, values } = spec;
  if (Boolean(name) !== (isEmpty(labelSelector.matchLabels) && isEmpty(labelSelector.matchExpressions))) {
    throw invalid("needs either name or labelSelector");
  }
  const { sources, settings } = context;
  const namespace = settings.hubNamespace;
  const { apiVersion, kind, matchKey, statusListKey } = (
    await sources.configMap({ namespace, name: configMapRef })
  ).data;
  if (!apiVersion || !kind || !matchKey)
    throw invalid(`ConfigMap ${configMapRef} needs apiVersion, kind and matchKey`);
  const resources = (await sources.resources({ apiVersion, resource: kind, namespace })).filter(
    ({ metadata }) => (name ? metadata.name === name : matchesSelector(labelSelector, metadata.labels ?? {})),
  );
  if (resources.length === 0) throw new AppSetError("source", `none of the ${kind} in ${namespace} matches`);
  const clusters = new Map((await sources.clusters()).map((cluster) => [cluster.name, cluster]));
  const extra = isEmpty(values) ? {} : inMode({ values: stringMap({ ...values }) }, context);
  return resources
    .flatMap((resource) => decisionsOf(resource, statusListKey || "clusters"))
    .flatMap((decision) => {
      const chosen = getKey(decision, matchKey);
      if (typeof chosen !== "string") throw new AppSetError("source", `a decision has no "${matchKey}"`);
      const cluster = clusters.get(chosen);
      return cluster
        ? [{ params: { name: cluster.name, server: cluster.server, ...decision, ...extra } }]
        : [];
    });
}
