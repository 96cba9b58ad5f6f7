import { expect, test } from "vitest";
import { specFromFlags } from "./spec-flags.ts";

const least = { repo: "https://git.example.com/shop.git", path: "web", destName: "edge" };

test("a spec holds only what the flags say, and the default project", () => {
  expect(specFromFlags({ ...least, syncPolicy: "auto" })).toStrictEqual({
    project: "default",
    source: { repoURL: least.repo, path: "web" },
    destination: { name: "edge" },
    syncPolicy: { automated: {} },
  });
});

test.each([
  [{ repo: undefined }, /--repo/],
  [{ path: undefined }, /--path/],
  [{ destName: undefined }, /--dest-name or --dest-server/],
  [{ path: undefined, helmChart: "web" }, /needs a --revision/],
  [{ values: ["a.yaml"], nameprefix: "a-" }, /helm and kustomize/],
  [{ path: undefined, helmChart: "web", revision: "1.x", directoryRecurse: true }, /directory and helm/],
  [{ repo: "git.example.com/shop" }, /not a Git URL/],
  [{ syncOption: [["CreateNamespce", "true"]] }, /did you mean "CreateNamespace"/],
  [{ syncOption: [["Prune", "flase"]] }, /true, false, confirm/],
  [{ autoPrune: true }, /--sync-policy automated/],
  [{ syncRetryBackoffFactor: 3 }, /--sync-retry-limit/],
  [{ kustomizeReplica: [["web", "many"]] }, /not a whole number/],
])("%j is refused", (flags, reason) => {
  expect(() => specFromFlags({ ...least, ...flags })).toThrow(reason);
});

test("Helm values are kept as they are, empty and null ones too", () => {
  const values = { resources: {}, tolerations: [], probe: null };
  expect(specFromFlags(least, values).source.helm).toEqual({ valuesObject: values });
});
