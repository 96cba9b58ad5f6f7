import { expect, test } from "vitest";
import { parsePlainJq, plainJqPaths } from "./plain-jq.ts";

const object = {
  a: {
    "b.c": 1,
    list: [
      { name: "x", env: [1, 2] },
      { name: "y", on: true },
    ],
  },
};

test.each([
  [".a", ["a"]],
  ['.a."b.c"', ["a/b.c"]],
  ['.a["b.c"]', ["a/b.c"]],
  ['.a.["b.c"]?', ["a/b.c"]],
  [".a.list[1].name", ["a/list/1/name"]],
  [".a.list[].env[]", ["a/list/0/env/0", "a/list/0/env/1"]],
  [' .a.list[]? | select(.name == "y") | .on\n', ["a/list/1/on"]],
  ['.a.list[] | select(.name != "y").name', ["a/list/0/name"]],
  [".a.list[] | select(.on == null)", ["a/list/0"]],
  [".a.list[0].env[] | select(. == 2)", ["a/list/0/env/1"]],
  [".absent[].x", []],
  [".constructor", []],
])("%s selects %j", (expression, paths) => {
  expect(plainJqPaths(parsePlainJq(expression), object).map((path) => path.join("/"))).toEqual(paths);
});

test.each([
  ".",
  "..",
  ".a, .b",
  ".a-b",
  ".a[-1]",
  ".a[1:]",
  '.a["\\(.b)"]',
  ".a | keys",
  ".a |",
  '.a[] | select(.x | test("y"))',
  "",
])("%j is left to jq", (expression) => expect(parsePlainJq(expression)).toBeUndefined());
