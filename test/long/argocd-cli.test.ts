import { expect, test } from "vitest";
import { flushRedis } from "../support/api-clients.ts";
import { createHeldApps, hookPod } from "../support/held-sync.ts";
import { configMap, deployment, service, waitFor, worldForTest } from "../support/index.ts";

/** As in the argocd-cm that Argo CD is installed with. */
const EXCLUSIONS = JSON.stringify([
  { apiGroups: ["", "discovery.k8s.io"], kinds: ["Endpoints", "EndpointSlice"] },
]);

const secret = (password) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "login" },
  data: { password: btoa(password) },
});
const manifests = (colour) => [
  deployment("web"),
  service("web"),
  configMap("settings", { colour }),
  secret(colour),
];

/** Takes out what differs between any two runs. */
function normalize(text, world, commits) {
  const names = [
    [world.cluster.server, "SERVER"],
    [world.repo.url, "REPO"],
    [world.namespace, "wxxxxxxxx"],
    ...commits.flatMap((sha, index) => [
      [sha, `COMMIT${index}`],
      [sha.slice(0, 7), `COMMIT${index}`],
    ]),
  ];
  return (
    names
      .reduce((rest, [from, to]) => rest.replaceAll(from, to), text)
      .replace(/\d{4}-\d\d-\d\d[T ][\d:]{8}(Z|[+-][\d:]{5}| [+-]\d{4} \w+)/g, "TIME")
      .replace(/127\.0\.0\.1:\d+/g, "ADDRESS")
      .replace(/web-\w{8,10}(-\w{5})?/g, "web-HASH")
      .replace(/^Duration: .*/m, "")
      .replace(/(resourceVersion|uid): .*/g, "$1")
      .replace(/(in-cluster .* Unknown) .*/, "$1, in words of its own")
      .split("\n")
      // The lines of progress depend on which events happened to arrive.
      .filter((line) => !/^(TIMESTAMP|TIME) /.test(line) && line.trim() !== "")
      .map((line) => line.replace(/[ \t]+/g, " ").trimEnd())
  );
}

/** What the stock CLI answers over one app's life, with `startController` behind argocd-server. */
async function transcript(startController, flush) {
  const world = await worldForTest({ settings: { "resource.exclusions": EXCLUSIONS } });
  const commits = [await world.repo.commit({ "web/all.yaml": [...manifests("blue"), configMap("legacy")] })];
  await world.apps.create("web", { syncPolicy: {} });
  await Promise.all([startController(world), world.argo.server()]);
  await world.apps.waitFor("web", { sync: "OutOfSync" });

  const answers = [];
  const run = async (line) => {
    const { code, stdout, stderr } = await world.argo.cli(line.split(" "));
    const fatal = stderr
      .split("\n")
      .flatMap((entry) => (entry.includes('"fatal"') ? JSON.parse(entry).msg : []));
    const lines = normalize([stdout, ...fatal].join("\n"), world, commits);
    // Rows of resources come in the order of a Go map, or of parallel applies.
    return { line, code, lines: /diff|history/.test(line) ? lines : lines.sort() };
  };
  const argocd = async (line) => {
    if (flush) await flushRedis(world);
    answers.push(await run(line));
  };

  await argocd("app get web --refresh");
  await argocd("app diff web");
  answers.push(finalState(await run("app sync web --timeout 90")));
  await argocd("app wait web --timeout 90");
  await argocd("app get web --refresh");
  await argocd("app resources web --output tree");
  await argocd("app diff web");

  commits.push(await world.repo.commit({ "web/all.yaml": manifests("red") }));
  await argocd("app get web --refresh");
  await argocd("app diff web");
  await argocd("app sync web --timeout 90");
  await argocd("app sync web --prune --timeout 90");
  await argocd("app history web");
  await argocd("app rollback web 0 --timeout 90");
  await argocd("app get web --refresh");
  const { data } = await world.objects.get("ConfigMap", world.cluster.namespace, "settings");

  await createHeldApps(world, ["held"]);
  await world.apps.waitFor("held", { sync: "OutOfSync" });
  await world.argo.cli(["app", "sync", "held", "--async"]);
  await hookPod(world, "held");
  await argocd("app terminate-op held");
  const { phase, message } = (await world.apps.waitFor("held", { phase: "Failed" })).status.operationState;

  // Either controller rewrites a cluster's entry only every ten seconds.
  if (flush) await flushRedis(world);
  const listed = async () => {
    const answer = await run("cluster list");
    return /cluster-1 .*Successful[\s\S]*in-cluster .*Unknown/.test(answer.lines.join("\n"))
      ? answer
      : undefined;
  };
  answers.push(await waitFor("the cluster's status", listed));

  await argocd("app delete web --yes");
  await waitFor(
    "the app to go",
    async () => !(await world.objects.find("Application", world.namespace, "web")),
  );
  const left = await world.objects.list("Deployment", world.cluster.namespace);
  return { answers, afterRollback: data, terminated: { phase, message }, left };
}

/** Health is on its way when a first sync ends, so it is left out. */
function finalState(answer) {
  return {
    ...answer,
    lines: answer.lines.map((line) => line.replace(/ (Progressing|Healthy)\b/, " HEALTH")),
  };
}

/** `app wait` asks for no refresh, so with Redis empty it prints no health beside each resource. */
function withoutHealthInWait({ answers, ...rest }) {
  const strip = (lines) => lines.map((line) => line.replace(" Synced Healthy ", " Synced "));
  return {
    ...rest,
    answers: answers.map((one) => (one.line.includes("wait") ? { ...one, lines: strip(one.lines) } : one)),
  };
}

// After a flush, Argo CD itself answers `app diff` with "cache: key is missing", so the oracle keeps its Redis.
test("the stock argocd CLI answers as it does on Argo CD, also when Redis is flushed before each command", async () => {
  const [argo, intact, flushed] = await Promise.all([
    transcript((world) => world.argo.applicationController(), false),
    transcript((world) => world.flotilla.startFleet(), false),
    transcript((world) => world.flotilla.startFleet(), true),
  ]);
  expect(intact).toEqual(argo);
  expect(withoutHealthInWait(flushed)).toEqual(withoutHealthInWait(argo));
  expect(intact.answers.map(({ code }) => code).join(" ")).toBe("0 1 0 0 0 0 0 0 1 1 0 0 0 0 0 0 0");
  expect(intact).toMatchObject({
    afterRollback: { colour: "blue" },
    terminated: { phase: "Failed" },
    left: [],
  });
});
