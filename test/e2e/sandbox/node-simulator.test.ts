import { expect, test } from "vitest";
import { deployment, job, SIMULATE_ANNOTATION, World, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile();
const { objects, namespace } = world.cluster;

const statusOf = async (kind, name) => (await objects.get(kind, namespace, name)).status;
const podsOf = (name) => objects.list("Pod", namespace, `app=${name}`);

test("a Deployment becomes available, and its Pods vanish with it", async () => {
  await objects.create(deployment("web", { replicas: 2 }), namespace);
  await waitFor(
    "two available Pods",
    async () => (await statusOf("Deployment", "web")).availableReplicas === 2,
  );
  await objects.delete("Deployment", namespace, "web");
  await waitFor("no Pods", async () => (await podsOf("web")).length === 0);
});

test("a Job succeeds or fails as its annotation says", async () => {
  await objects.create(job("good"), namespace);
  await objects.create(job("bad", { simulate: "fail" }), namespace);
  await waitFor("success", async () => (await statusOf("Job", "good")).succeeded === 1);
  await waitFor("failure", async () => (await statusOf("Job", "bad")).failed === 1);
});

test("a held Job ends once its Pod is released", async () => {
  await objects.create(job("held", { simulate: "running" }), namespace);
  const pod = await waitFor("a running Pod", async () =>
    (await podsOf("held")).find(({ status }) => status.phase === "Running"),
  );
  expect((await statusOf("Job", "held")).succeeded).toBeUndefined();
  await objects.patch("Pod", namespace, pod.metadata.name, {
    metadata: { annotations: { [SIMULATE_ANNOTATION]: null } },
  });
  await waitFor("success", async () => (await statusOf("Job", "held")).succeeded === 1);
});

test("closing a world removes its objects, finalizers or not, and nobody else's", async () => {
  const other = await World.create();
  await other.apps.create("stuck", { metadata: { finalizers: ["example.com/never"] } });
  await other.close();
  expect(await objects.find("Application", other.namespace, "stuck")).toBeUndefined();
  expect(await objects.find("Namespace", "", other.cluster.namespace)).toBeUndefined();
  expect(await objects.find("Namespace", "", namespace)).toBeDefined();
});
