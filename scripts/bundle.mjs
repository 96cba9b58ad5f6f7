// Bundles the package in the current folder: src/main.ts, and each src/**/*.worker.ts, into dist/.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { recordInputs } from "./bundle-inputs.mjs";
import { CHEAP_SPREADS_BANNER, cheapSpreads } from "./cheap-spreads.mjs";

const workers = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".worker.ts"));

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["main.ts", ...workers]
    .map((file) => ({ in: join("src", file), out: basename(file, ".ts") }))
    .filter((entry) => existsSync(entry.in)),
  outdir: "dist",
  outExtension: { ".js": ".mjs" },
  bundle: true,
  // A dynamic import becomes a chunk of its own, so a process loads only what it uses.
  // With --unsplit each entry is one file, as libraries need that import CommonJS modules dynamically.
  splitting: !process.argv.includes("--unsplit"),
  format: "esm",
  platform: "node",
  target: "node20.19",
  // V8 keeps a module's source in memory. Names stay, so that stack traces remain readable.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  sourcemap: "linked",
  sourcesContent: false,
  // These load WebAssembly or native files from beside their own code.
  external: ["wasmoon", "jq-web", "testcontainers"],
  banner: {
    js: `import { createRequire as createBundleRequire } from "node:module"; const require = createBundleRequire(import.meta.url); ${CHEAP_SPREADS_BANNER}`,
  },
  plugins: [cheapSpreads],
  logLevel: "warning",
  metafile: true,
});
recordInputs(Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)));
