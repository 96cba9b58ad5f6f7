// Installs packages when the lockfile has changed, then builds. Runs before any package exists.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const STAMP = "node_modules/.flotilla-lockfile";

function npm(title, ...args) {
  console.error(`${title}...`);
  const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1", npm_config_global: "false" };
  const result = spawnSync("npm", args, { stdio: ["ignore", 2, 2], env, timeout: 15 * 60_000 });
  if (result.status === 0) return;
  console.error(`${title} failed: ${result.error?.message ?? `npm ${args.join(" ")} did not succeed`}`);
  process.exit(1);
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Flotilla needs Node 20.19 or later; this is ${process.version}.`);
  process.exit(1);
}

const lockfile = createHash("sha256").update(readFileSync("package-lock.json")).digest("hex");
// As `prepare`, this runs inside an install, which has fetched the build tools unless it is a global one.
const isInstalled =
  process.env.npm_lifecycle_event === "prepare"
    ? existsSync("node_modules/.bin/turbo")
    : existsSync(STAMP) && readFileSync(STAMP, "utf8") === lockfile;
if (!isInstalled) {
  npm("Installing packages", "ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
  writeFileSync(STAMP, lockfile);
}
npm("Building", "run", "--silent", "build");
