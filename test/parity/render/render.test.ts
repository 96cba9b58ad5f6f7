import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Hub, renderAccess } from "@flotilla/hub";
import { ArgoAnnotation, refOf, resourceKey, sourcesOf } from "@flotilla/proto";
import { createLogger } from "@flotilla/runtime";
import { describe, expect, it } from "vitest";
import { LOOPBACK, waitFor, worldForFile } from "../../support/index.ts";
import { connectToRepoServers, under } from "../../support/sources/index.ts";
import { DIRECTORY_CASES } from "./directory-cases.ts";
import { HELM_CASES } from "./helm-cases.ts";
import { KUSTOMIZE_CASES } from "./kustomize-cases.ts";
import { startRemotes } from "./remote-cases.ts";

const world = await worldForFile({ settings: { "kustomize.buildOptions": "--enable-helm" } });
const remotes = await startRemotes(world);
const groups = {
  directory: DIRECTORY_CASES,
  helm: HELM_CASES,
  kustomize: KUSTOMIZE_CASES,
  remote: remotes.cases,
};
const cases = Object.values(groups).flat();

await world.repo.commit(Object.assign({}, ...cases.map(({ name, files = {} }) => under(name, files))));
for (const { name, links = {}, source, sources } of cases) {
  for (const [path, target] of Object.entries(links))
    await symlink(target, join(world.repo.folder, name, path));
  await world.apps.create(name, { source, syncPolicy: {}, spec: { sources } });
}
await world.repo.commit();

// Flotilla reads what to trust from the hub. Argo CD's pods have the same ConfigMaps mounted as files.
const trusted = {
  "argocd-ssh-known-hosts-cm": { ssh_known_hosts: remotes.knownHosts },
  "argocd-tls-certs-cm": { [LOOPBACK]: remotes.authority },
};
const [argo, argoRepoServer] = await Promise.all([
  world.argo.server(),
  world.argo.repoServer(),
  world.flotilla.start("repo-server"),
]);
for (const [name, data] of Object.entries(trusted)) {
  await world.configure(data, name);
  for (const [file, content] of Object.entries(data))
    await writeFile(join(argoRepoServer.folder, "data", file), content);
}

const { client, signal } = connectToRepoServers(world);
const hub = new Hub(world.objects.client, {
  namespace: world.namespace,
  log: createLogger("test", "silent"),
  signal,
});
await hub.whenSynced();
await waitFor("Argo CD to serve apps", () => argo.json("/api/v1/applications/flat/manifests"));
const { gitVersion } = await world.objects.client.getJson("/version");

async function fromFlotilla(name) {
  const { spec } = await world.apps.get(name);
  const request = {
    ...renderAccess(hub, hub.project("default").project),
    app: { instance: name, project: "default", namespace: spec.destination.namespace },
    capabilities: { kubeVersion: gitVersion, apiVersions: ["apps/v1", "apps/v1/Deployment"] },
    sources: sourcesOf(spec).map((source) => ({
      source,
      credentials: hub.repositories.credentialsFor(source.repoURL, "default"),
    })),
    maxRefAgeMs: 600_000,
  };
  return (await client.render(request, signal)).manifests;
}

async function fromArgo(name) {
  const { manifests } = await argo.json(`/api/v1/applications/${name}/manifests`, {
    signal: AbortSignal.timeout(150_000),
  });
  return (manifests ?? []).map((text) => JSON.parse(text));
}

/** Argo CD's repo-server stamps the tracking id, which in Flotilla the shard does. */
function comparable(objects) {
  for (const { metadata } of objects) {
    delete metadata.annotations?.[ArgoAnnotation.trackingId];
    if (Object.keys(metadata.annotations ?? {}).length === 0) delete metadata.annotations;
  }
  return objects.sort((a, b) => resourceKey(refOf(a)).localeCompare(resourceKey(refOf(b))));
}

describe.each(Object.entries(groups))("%s sources, beside Argo CD's repo-server", (_, group) => {
  it.each(group)("$name", async ({ name, gives }) => {
    const [ours, theirs] = await Promise.allSettled([fromFlotilla(name), fromArgo(name)]);
    if (gives instanceof RegExp) {
      expect(theirs.reason?.message).toMatch(/manifests with [45]\d\d/);
      expect(ours.reason?.message).toMatch(gives);
    } else {
      expect([ours.reason, theirs.reason]).toEqual([undefined, undefined]);
      expect(comparable(ours.value)).toEqual(comparable(theirs.value));
      expect(ours.value).toHaveLength(gives);
    }
  });
});
