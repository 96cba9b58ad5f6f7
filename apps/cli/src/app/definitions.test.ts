import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readDefinitions } from "./definitions.ts";

const APP = `kind: Application
metadata:
  name: web
spec:
  destination: {name: edge}
  source: {repoURL: "https://git.example.com/shop.git", path: web, helm: {valuesObject: {probe: null}}}
`;

async function read(text, name?) {
  const folder = await mkdtemp(join(tmpdir(), "flotilla-definitions-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "app.yaml"), text);
  return readDefinitions(name, { namespace: "argocd", file: join(folder, "app.yaml") }, []);
}

test("an exported app loses its status and operation, and an empty key is absent except among Helm's values", async () => {
  const [app] = await read(`${APP}  syncPolicy:\n    automated:\noperation: {sync: {}}\nstatus: {}\n`);
  expect(Object.keys(app)).toEqual(["apiVersion", "kind", "metadata", "spec"]);
  expect([app.spec.syncPolicy, app.spec.source.helm.valuesObject]).toEqual([{}, { probe: null }]);
});

test.each([
  ["an empty name", APP.replace("name: web", "name:"), /no metadata.name/],
  [
    "a label that is a number",
    APP.replace("name: web", "name: web\n  labels: {ring: 1}"),
    /"ring" must be text/,
  ],
  ["a field at the wrong depth", `${APP}syncPolicy: {automated: {}}\n`, /no field "syncPolicy"/],
  [
    "a version that is a number",
    APP.replace("path: web", "targetRevision: 1.10"),
    /spec.source.targetRevision/,
  ],
  ["one app twice", `${APP}---\n${APP}`, /argocd\/web twice/],
  ["a password", APP.replace("https://", "https://ci:hunter2@"), /holds a password/],
  [
    "a mistyped key of metadata",
    APP.replace("name: web", "name: web\n  finalizer: [a]"),
    /metadata.finalizer/,
  ],
  ["a mistyped sync option", `${APP}  syncPolicy: {syncOptions: [Prune=flase]}\n`, /true, false, confirm/],
  ["no app", "kind: AppProject", /holds no Application/],
])("a file with %s is refused", (_, text, reason) => expect(read(text)).rejects.toThrow(reason));

test("a name that is not the file's is refused", () =>
  expect(read(APP, "shop")).rejects.toThrow(/not argocd\/shop/));
