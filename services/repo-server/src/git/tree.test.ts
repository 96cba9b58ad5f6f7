import { expect, test } from "vitest";
import { gitDirectory, ObjectCache } from "./tree.ts";

test("callers that want a tree at once share one read, and a failed read is not kept", async () => {
  const tree = Buffer.concat([Buffer.from("100644 a.yaml\0"), Buffer.alloc(20)]);
  let reads = 0;
  const content = async () => (++reads === 1 ? Promise.reject(new Error("git ended")) : tree);
  const root = gitDirectory({ objects: { directory: "copy", content }, cache: new ObjectCache() }, "root");
  await expect(root.names()).rejects.toThrow("git ended");
  expect(await Promise.all([root.names(), root.names()])).toEqual([["a.yaml"], ["a.yaml"]]);
  expect(reads).toBe(2);
});
