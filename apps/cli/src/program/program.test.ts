import { afterEach, describe, expect, test, vi } from "vitest";
import { complete } from "../completion/complete.ts";
import { createProgram } from "./program.ts";
import { expandSwitches } from "./switches.ts";

afterEach(() => vi.unstubAllEnvs());

/** The options that an `app` command's action would get. */
async function optionsOf(line, env = {}) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const program = createProgram();
  const args = line.split(" ");
  const app = program.commands.find((command) => command.name() === "app");
  const command = app.commands.find((one) => one.name() === args[0]).action(() => {});
  await program.parseAsync(expandSwitches(program, ["app", ...args]), { from: "user" });
  return command.opts();
}

describe("flags and variables", () => {
  test.each([
    ["sync web", { FLOTILLA_NAMESPACE: "ops" }, "namespace", "ops"],
    ["sync web -n typed", { FLOTILLA_NAMESPACE: "ops" }, "namespace", "typed"],
    ["sync web", { FLOTILLA_NAMESPACE: "" }, "namespace", "argocd"],
    ["sync web", { FLOTILLA_TIMEOUT: "2m" }, "timeout", 120_000],
    ["sync web --timeout 30", {}, "timeout", 30_000],
    ["sync web", { FLOTILLA_PRUNE: "true" }, "prune", true],
    ["sync web", { FLOTILLA_PRUNE: "false" }, "prune", undefined],
    ["sync web --prune=true", {}, "prune", true],
    ["sync web --prune=false", { FLOTILLA_PRUNE: "true" }, "prune", undefined],
    ["sync --project b", { FLOTILLA_PROJECT: "a" }, "project", ["b"]],
    ["delete web", {}, "cascade", true],
    ["delete web --cascade=false", {}, "cascade", false],
    ["delete web", { FLOTILLA_CASCADE: "false" }, "cascade", false],
    ["delete web", { FLOTILLA_NO_CASCADE: "1" }, "cascade", false],
    ["delete web --cascade", { FLOTILLA_CASCADE: "false" }, "cascade", true],
  ])("%s with %j sets %s to %j", async (line, env, name, value) => {
    expect((await optionsOf(line, env))[name]).toEqual(value);
  });

  test.each([
    [{ FLOTILLA_PRUNE: "maybe" }, /FLOTILLA_PRUNE is invalid. Expected true or false/],
    [{ FLOTILLA_OUTPUT: "xml" }, /FLOTILLA_OUTPUT is invalid.*json, yaml/],
  ])("%j is refused by name", async (env, message) => {
    await expect(optionsOf("sync web", env)).rejects.toThrow(message);
  });
});

describe("completion", () => {
  const lookUp = async (argument, { namespace }) => [`${argument}-in-${namespace}`];
  test.each([
    ["fl", ["fleet"]],
    ["app r", ["refresh", "rollback"]],
    ["app sync --pr", ["--project", "--prune", "--preview-changes"]],
    ["app list -o ", ["json", "yaml", "wide", "name"]],
    ["app get ", ["app-in-argocd"]],
    ["app get web ", []],
    ["app sync web -n ops ", ["app-in-ops"]],
    ["app sync --namespace=ops ", ["app-in-ops"]],
    ["app sync --namespace = ops ", ["app-in-ops"]],
    ["completion z", ["zsh"]],
  ])("offers after %j: %j", async (line, offers) => {
    expect(await complete(createProgram(), line.split(" "), lookUp)).toEqual(offers);
  });
});
