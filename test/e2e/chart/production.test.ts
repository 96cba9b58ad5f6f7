import { expect, test } from "vitest";
import { CHART, renderChart } from "../../support/chart.ts";

async function render(values, ...args) {
  const pairs = Object.entries(values).flatMap(([key, value]) => [
    "--set-json",
    `${key}=${JSON.stringify(value)}`,
  ]);
  const objects = await renderChart(...pairs, ...args);
  const pick = (kind, name) => objects.find((one) => one.kind === kind && one.metadata.name.endsWith(name));
  const pod = (name) => (pick("Deployment", name) ?? pick("StatefulSet", name)).spec.template.spec;
  return { objects, pick, pod };
}

const secretsOf = ({ containers: [{ env }] }) =>
  env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []).map(({ name, key }) => `${name}/${key}`);
const diskOf = ({ containers: [{ resources }] }) => resources.requests["ephemeral-storage"];

test("by default, a drain leaves a pod of each service and two of three NATS servers", async () => {
  const { pick, pod } = await render({});
  for (const [name, replicas] of Object.entries({ coordinator: 2, shard: 3, "repo-server": 2, nats: 3 })) {
    const { spec } = pick("Deployment", name) ?? pick("StatefulSet", name);
    expect(spec.replicas).toBe(replicas);
    expect(pick("PodDisruptionBudget", name).spec).toMatchObject({
      maxUnavailable: 1,
      selector: spec.selector,
    });
    expect(pod(name).topologySpreadConstraints[0]).toMatchObject({
      topologyKey: "kubernetes.io/hostname",
      whenUnsatisfiable: name === "nats" ? "DoNotSchedule" : "ScheduleAnyway",
      labelSelector: spec.selector,
    });
  }
  expect(pick("Service", "nats").spec.ports.map(({ appProtocol }) => appProtocol)).toEqual(["tcp", "tcp"]);
  expect([diskOf(pod("repo-server")), diskOf(pod("nats"))]).toEqual(["6144Mi", "1024Mi"]);
});

test("routes, a digest, init containers, known hosts and a disk size reach the objects", async () => {
  const digest = `sha256:${"a".repeat(64)}`;
  const parentRefs = [{ name: "public", sectionName: "https" }];
  const { pick, pod } = await render({
    ingress: { enabled: true, host: "cd.example.com", tlsSecret: "cd-tls", paths: ["/api/webhook"] },
    httpRoute: { enabled: true, host: "cd.example.com", parentRefs },
    "image.digest": digest,
    "coordinator.initContainers": [{ name: "first", image: "example.com/first" }],
    "settings.sshKnownHosts": "\ufeffone ssh-ed25519 AAAA\r\ntwo ssh-ed25519 BBBB\r\n",
    "repoServer.maxDiskSize": "1.5G",
    "nats.resources.limits.ephemeral-storage": "500Mi",
  });
  const service = "fleet-flotilla-coordinator";
  expect(pick("Ingress", "coordinator").spec).toMatchObject({
    tls: [{ hosts: ["cd.example.com"], secretName: "cd-tls" }],
    rules: [{ http: { paths: [{ path: "/api/webhook", backend: { service: { name: service } } }] } }],
  });
  expect(pick("HTTPRoute", "coordinator").spec).toMatchObject({
    parentRefs,
    hostnames: ["cd.example.com"],
    rules: [{ backendRefs: [{ name: service, port: 80 }] }],
  });
  for (const { image } of [pod("shard").containers[0], pod("nats").initContainers[1]])
    expect(image).toMatch(new RegExp(`^flotilla:[\\w.-]+@${digest}$`));
  expect(pod("coordinator").initContainers).toMatchObject([{ name: "first" }]);
  expect(pick("ConfigMap", "argocd-ssh-known-hosts-cm").data).toEqual({
    ssh_known_hosts: "one ssh-ed25519 AAAA\ntwo ssh-ed25519 BBBB\n",
  });
  expect([diskOf(pod("repo-server")), diskOf(pod("nats"))]).toEqual(["2455Mi", undefined]);
});

test("with a Secret of the released keys, nothing is generated and a repo-server gets no other role's password", async () => {
  const { objects, pod } = await render(
    { "credentials.existingSecret": "mine" },
    "--values",
    `${CHART}/values-trial.yaml`,
  );
  expect(objects.filter(({ kind }) => kind === "Secret")).toEqual([]);
  expect(new Set(secretsOf(pod("repo-server")))).toEqual(
    new Set(["mine/render-cache-key", "mine/redis-password"]),
  );
  expect(new Set(secretsOf(pod("shard")))).toEqual(new Set(["mine/nats-token", "mine/redis-password"]));
});

test("on an external NATS, a service's own Secret replaces the shared one", async () => {
  const external = { url: "nats://nats", authSecret: "shared", authSecrets: { repoServer: "own" } };
  const { pod } = await render({ "nats.bundled": false, "nats.external": external });
  expect(secretsOf(pod("shard"))).toContain("shared/token");
  expect(secretsOf(pod("repo-server"))).toContain("own/password");
  expect(secretsOf(pod("repo-server")).join()).not.toContain("shared");
});

test.each([
  [{ "ingress.enabled": true }, /ingress.host is required/],
  [{ httpRoute: { enabled: true, host: "a", parentRefs: [{ name: "any-listener" }] } }, /sectionName/],
  [{ "image.digest": "latest" }, /digest/],
])("%j is refused by name", (values, message) => expect(render(values)).rejects.toThrow(message));
