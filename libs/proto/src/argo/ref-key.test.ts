import { expect, test } from "vitest";
import { refKey } from "./ref-key.ts";

const keyOf = (fields) =>
  refKey({ repoURL: "https://git.example.com/apps.git", targetRevision: "main", ...fields });

test.each([
  [{}, { targetRevision: "refs/heads/main" }, true],
  [{}, { repoURL: "https://Git.example.com/apps/", path: "other" }, true],
  [{ targetRevision: undefined }, { targetRevision: "HEAD", chart: "", tagPrefix: "" }, true],
  [{}, { targetRevision: "HEAD" }, false],
  [{}, { targetRevision: "refs/tags/main" }, false],
  [{}, { repoURL: "https://git.example.com/other.git" }, false],
  [{ chart: "db" }, { chart: "web" }, false],
  [{ tagPrefix: "db/", targetRevision: "1.x" }, { tagPrefix: "web/", targetRevision: "1.x" }, false],
  [{ tagPrefix: "db/" }, { targetRevision: "db/main" }, false],
])("%j and %j follow the same ref: %s", (first, second, isSame) => {
  expect(keyOf(first) === keyOf(second)).toBe(isSame);
});
