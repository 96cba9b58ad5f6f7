import { expect, it } from "vitest";
import { findImports } from "./imports.ts";

it.each([
  [`import "a" + importstr 'b' + importbin@"c""d"`, ["a", "b", 'c"d']],
  [`import /* x */ # y\n // z\n "a"`, ["a"]],
  [String.raw`import "\u002fa\/b"`, ["/a/b"]],
  [`// import "a"\n/* import "b" */ "import 'c'" + my_import "d"`, []],
  [String.raw`@"\" + import "a"`, ["a"]],
  [String.raw`"\" import 'a'" + import "b"`, ["b"]],
  [`|||\n  it's import "a"\n\n  |||\n  "\n||| + import "b"`, ["b"]],
  [`/*/ import "a" */ import "b"`, ["b"]],
  [`import "unclosed`, ["unclosed"]],
  ["|||\nnot indented", []],
])("finds the imports of %j", (code, paths) => {
  expect(findImports(code).map(({ path }) => path)).toEqual(paths);
});
