import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { PROGRAMS } from "../../../libs/sandbox/src/programs/catalog.ts";
import { version } from "../../../package.json";
import { bundledPackages } from "../../../scripts/notice/packages.ts";
import { output } from "../../support/index.ts";
import { ENGINE, hasImage, IMAGE, inImage, RUN, SBOM } from "./engine.ts";

describe.runIf(hasImage())("the image", () => {
  test("runs the CLI of its version, as a user who is not root", async () => {
    expect(await output(ENGINE, [...RUN, IMAGE, "--version"])).toContain(version);
    expect(await inImage("id -u")).toBe("1000\n");
    const labels = JSON.parse(
      await output(ENGINE, ["image", "inspect", "--format={{json .Config.Labels}}", IMAGE]),
    );
    expect(labels).toMatchObject({
      "org.opencontainers.image.title": "Flotilla",
      "org.opencontainers.image.version": version,
      "org.opencontainers.image.licenses": "Apache-2.0",
    });
  });

  test.for(["helm", "helm4", "kustomize", "jsonnet"])(
    "has a %s that the other tests would accept",
    async (name) => {
      const { args, accepts } = PROGRAMS[name].version;
      expect(await inImage(`${name} ${args.join(" ")}`)).toMatch(accepts);
    },
  );

  test.for([1000, 999])("has git, gpgv, public authorities and an ssh that runs for uid %i", async (uid) => {
    const script =
      "git --version; gpgv --version; ssh -G localhost; head -n 1 /etc/ssl/certs/ca-certificates.crt";
    expect(await inImage(script, `--user=${uid}:1000`)).toMatch(
      /^git version.*^gpgv .*^user (node|argocd)$.*BEGIN CERTIFICATE/ms,
    );
  });

  test("loads the WebAssembly of Lua and jq, which is not bundled", async () => {
    const program = `
      const lua = await new (require("wasmoon").LuaFactory)().createEngine();
      console.log(await lua.doString("return 1 + 1"), (await require("jq-web")).json({ a: 3 }, ".a"));`;
    const script = `cd /usr/local/lib/node_modules/flotilla; node -e '(async () => {${program}})()'`;
    expect(await inImage(script)).toBe("2 3\n");
  });

  test("has the licences of its bundles and tools, and no package manager for Node", async () => {
    expect(await inImage("cat /usr/local/share/doc/flotilla/NOTICE")).toBe(readFileSync("NOTICE", "utf8"));
    const licences = await inImage(
      "cd /usr/local/share/doc; ls helm/src/k8s.io/helm/LICENSE helm4/src/k8s.io/helm/LICENSE kustomize/LICENSE",
    );
    expect(licences.trim().split("\n")).toHaveLength(3);
    expect(await inImage("ls /usr/local/bin")).not.toMatch(/npm|npx|yarn|corepack/);
  });

  test("has an SBOM that lists Node, the bundled packages, Debian's, and the tools' Go modules", () => {
    const { packages } = JSON.parse(readFileSync(SBOM, "utf8"));
    const listed = new Set(packages.flatMap(({ name, versionInfo }) => [name, `${name} ${versionInfo}`]));
    const wanted = [
      ...bundledPackages().map((one) => `${one.name} ${one.version}`),
      ...["wasmoon", "jq-web", "git", "gpgv", "jsonnet", "openssh-client"],
      ...["helm.sh/helm/v3", "helm.sh/helm/v4", "sigs.k8s.io/kustomize/api"],
    ];
    expect(JSON.stringify(packages)).toContain(`"pkg:npm/flotilla@${version}"`);
    expect(["node", "nodejs"].filter((name) => listed.has(name))).not.toEqual([]);
    expect(wanted.filter((name) => !listed.has(name))).toEqual([]);
  });
});
