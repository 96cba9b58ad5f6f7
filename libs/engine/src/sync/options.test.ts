import { expect, it } from "vitest";
import { applyMethod } from "./options.ts";

const withOptions = (options) => ({
  metadata: { annotations: { "argocd.argoproj.io/sync-options": options } },
});

it.each([
  ["an app's option, which Argo CD ignores", "", ["Replace=true", "Force=true"], false, false],
  ["an object's option", "Force=true", [], false, true],
  ["the operation's strategy", "", [], true, true],
])("force by %s", (_title, own, appOptions, byStrategy, force) => {
  expect(applyMethod(withOptions(own), undefined, appOptions, byStrategy).force).toBe(force);
});
