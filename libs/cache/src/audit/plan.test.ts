import { expect, test } from "vitest";
import { planChecks } from "./plan.ts";

const shown = (namespace, names, size) => ({
  namespace,
  size,
  names: new Set(Array.from({ length: names }, (_, at) => `p${at}`)),
});
const plan = (parts, feedSize) =>
  planChecks(parts, feedSize, 500, 1).map(({ by, namespace, name }) =>
    [by, namespace, name].filter(Boolean).join(" "),
  );

test("a small namespace is listed, even where the tree shows nothing in it yet", () => {
  expect(plan([shown("a", 3, 40), shown("b", 0, 0)], 90_000)).toEqual(["list a", "list b"]);
});

test("a few objects in a crowded namespace are read one by one", () => {
  expect(plan([shown("a", 2, 20_000)], 20_000)).toEqual(["get a p0", "get a p1"]);
});

test("a large tree is listed", () => {
  expect(plan([shown("a", 5000, 5000)], 90_000)).toEqual(["list a"]);
});

test("many small namespaces are covered by one list of the kind", () => {
  expect(
    plan(
      Array.from({ length: 200 }, (_, at) => shown(`n${at}`, 3, 5)),
      1000,
    ),
  ).toEqual(["list"]);
});
