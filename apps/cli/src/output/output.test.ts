import { afterEach, expect, test, vi } from "vitest";
import { layOut } from "../app/tree.ts";
import { baseUrl } from "../coordinator/client.ts";
import { createProgress } from "./progress.ts";
import { table } from "./table.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

function screen(properties = {}) {
  const writes = [];
  return { writes, write: (text) => writes.push(text), ...properties };
}

test("a table is aligned, drops empty optional columns, and keeps control characters out", () => {
  const columns = ["name", "note", "zone", "text"].map((key) => ({
    header: key.toUpperCase(),
    value: (row) => row[key],
    optional: key === "note",
  }));
  expect(
    table(columns, [
      { name: "frontend", text: "a\nb\x1b[2J" },
      { name: "db", zone: 1 },
    ]),
  ).toEqual(["NAME      ZONE  TEXT", "frontend  -     a b\uFFFD[2J", "db        1"]);
});

test("progress in a pipe is one line for each change", () => {
  const pipe = screen();
  const progress = createProgress(pipe);
  for (const state of ["Running", "Running", "Succeeded"]) {
    progress.show("web", { headline: "waiting", rows: [{ label: "Job a", state }] });
  }
  expect(pipe.writes.join("")).toBe("web: Job a Running\nweb: waiting\nweb: Job a Succeeded\n");
});

test("progress on a terminal is redrawn in place within the window, and ends whole", () => {
  vi.useFakeTimers();
  vi.stubEnv("TERM", "xterm");
  vi.stubEnv("NO_COLOR", "1");
  const terminal = screen({ isTTY: true, columns: 21, rows: 5 });
  const progress = createProgress(terminal);
  const rows = ["a", "b", "c", "d"].map((label) => ({ label, state: "Synced" }));
  progress.show("web", { headline: "waiting for a very long time", rows });
  vi.runAllTimers();
  progress.show("web", { headline: "Succeeded", rows });
  progress.finish();
  expect(terminal.writes).toEqual([
    "  (3 more)\n  d  Synced\nweb: waiting for a …\n",
    "\x1b[3F\x1b[J  a  Synced\n  b  Synced\n  c  Synced\n  d  Synced\nweb: Succeeded\n",
  ]);
});

test("a tree shows each node once, also where owners form a circle", () => {
  const owners = { set: "deployment", one: "set", two: "set", deployment: undefined, x: "y", y: "x" };
  const nodes = Object.entries(owners).map(([id, owner]) => ({ id, parents: owner ? [owner] : [] }));
  expect(layOut(nodes).map(({ branch, id }) => branch + id)).toEqual([
    "deployment",
    "└─set",
    "  ├─one",
    "  └─two",
    "x",
    "└─y",
  ]);
});

test.each([
  ["127.0.0.1:8080", "http://127.0.0.1:8080"],
  ["localhost:8080/", "http://localhost:8080"],
  ["localhost.example.com", "https://localhost.example.com"],
  ["http://flotilla.argocd:8080/base/", "http://flotilla.argocd:8080/base"],
])("--server %s means %s", (typed, url) => {
  expect(baseUrl(typed)).toBe(url);
});
