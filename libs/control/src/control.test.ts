import {
  ArgoAnnotation,
  ArgoFinalizer,
  PRUNE_APPROVED_ANNOTATION,
  PRUNE_HELD_ANNOTATION,
} from "@flotilla/proto";
import { describe, expect, test } from "vitest";
import {
  appBlockers,
  approvePatch,
  cascadePatch,
  heldDeletion,
  refreshPatch,
  rollbackOperation,
  startPatch,
  summarize,
  syncOperation,
  terminatePatch,
} from "./index.ts";

const source = { repoURL: "https://git.example.com/apps", path: "web", targetRevision: "main" };
const startedAt = "2026-01-01T10:00:00Z";

function app({ metadata = {}, spec = {}, ...rest } = {}) {
  return {
    metadata: { name: "web", namespace: "argocd", uid: "u1", ...metadata },
    spec: { project: "default", destination: { name: "prod" }, source, ...spec },
    ...rest,
  };
}

const automated = (more = {}) => ({ syncPolicy: { automated: more } });
const running = (sync = {}) => ({ operation: { sync }, phase: "Running", startedAt });

describe("a sync request", () => {
  test("keeps the app's own options beside those requested", () => {
    const spec = { syncPolicy: { syncOptions: ["Prune=false", "ServerSideApply=false"] } };
    const { sync } = syncOperation(app({ spec }), { syncOptions: ["ServerSideApply=true"] });
    expect(sync.syncOptions).toEqual(["Prune=false", "ServerSideApply=true"]);
  });

  test("fills in the target revisions of the sources that it does not name", () => {
    const spec = { sources: [source, source, { repoURL: "r" }] };
    const { sync } = syncOperation(app({ spec }), { revisions: new Map([[2, "v2"]]) });
    expect(sync.revisions).toEqual(["main", "v2", "HEAD"]);
  });

  test.each([
    [automated(), { revision: "v2" }, /syncs automatically to main/],
    [{ sources: [source, source] }, { revision: "v2" }, /has 2 sources/],
    [{}, { revisions: new Map([[0, "v2"]]) }, /no source at position 0/],
  ])("is refused for %j and %j", (spec, request, reason) => {
    expect(() => syncOperation(app({ spec }), request)).toThrow(reason);
  });

  test("may try another revision of an automated app as a dry run", () => {
    expect(syncOperation(app({ spec: automated() }), { revision: "v2", dryRun: true }).sync.revision).toBe(
      "v2",
    );
  });

  test("never overwrites another, and does not start on an app that is being deleted", () => {
    expect(() => startPatch(app({ operation: {} }), {})).toThrow(expect.objectContaining({ code: "busy" }));
    expect(() => startPatch(app({ metadata: { deletionTimestamp: startedAt } }), {})).toThrow(
      /being deleted/,
    );
  });
});

describe("a rollback", () => {
  const history = [3, 4, 5].map((id) => ({ id, revision: `r${id}`, source: { ...source, path: `p${id}` } }));

  test.each([
    [undefined, 4],
    [3, 3],
  ])("to %j deploys entry %i, from its own source and without hooks", (id, entry) => {
    expect(rollbackOperation(app({ status: { history } }), { id }).sync).toEqual({
      revision: `r${entry}`,
      source: { ...source, path: `p${entry}` },
      syncStrategy: { apply: {} },
    });
  });

  test("is refused for an unknown entry, and under auto-sync", () => {
    expect(() => rollbackOperation(app({ status: { history } }), { id: 0 })).toThrow(/it has: 3, 4, 5/);
    expect(() => rollbackOperation(app({ status: { history }, spec: automated() }), {})).toThrow(
      /automatically/,
    );
  });
});

test("a refresh does not soften a hard one that is pending", () => {
  const annotations = { [ArgoAnnotation.refresh]: "hard" };
  expect(refreshPatch(app({ metadata: { annotations } }), false)).toEqual({ metadata: { annotations } });
});

test("terminating marks a running operation, takes back a queued one, and needs one", () => {
  const operation = { sync: {} };
  expect(terminatePatch(app({ operation, status: { operationState: running() } }))).toEqual({
    status: { operationState: { phase: "Terminating" } },
  });
  expect(terminatePatch(app({ operation }))).toEqual({ operation: null });
  expect(() => terminatePatch(app())).toThrow(/no operation/);
});

test.each([
  ["foreground", ["other", ArgoFinalizer.resources]],
  ["background", ["other", ArgoFinalizer.resourcesBackground]],
  ["none", ["other"]],
])("deleting with cascade %s leaves the finalizers %j", (cascade, finalizers) => {
  const metadata = { finalizers: [ArgoFinalizer.resourcesForeground, "other"] };
  expect(cascadePatch(app({ metadata }), cascade)).toEqual({ metadata: { finalizers } });
});

describe("a held deletion", () => {
  const doomed = (name) => ({
    kind: "Secret",
    name,
    requiresPruning: true,
    requiresDeletionConfirmation: true,
  });
  const confirming = (names, annotations = {}) =>
    app({
      metadata: { annotations },
      status: { resources: names.map(doomed), operationState: running({ prune: true }) },
    });

  test("is approved for the operation that waits, whatever the approver's clock says", () => {
    const waiting = confirming(["a"], { [ArgoAnnotation.deletionApproved]: "2026-01-01T09:00:00Z" });
    const { annotations } = approvePatch(waiting, heldDeletion(waiting).id).metadata;
    expect(annotations).toEqual({ [ArgoAnnotation.deletionApproved]: startedAt });
    expect(heldDeletion(confirming(["a"], annotations))).toBeUndefined();
  });

  test("is not approved once it has grown since the review", () => {
    const { id } = heldDeletion(confirming(["a"]));
    expect(() => approvePatch(confirming(["a", "b"]), id)).toThrow(/not the one reviewed/);
  });

  test.each([
    [undefined, true],
    ["earlier", true],
    ["digest", undefined],
  ])("of a large prune, with approval %j, needs approval: %j", (approved, needed) => {
    const annotations = { [PRUNE_HELD_ANNOTATION]: "digest", [PRUNE_APPROVED_ANNOTATION]: approved };
    expect(summarize(app({ metadata: { annotations } })).needsApproval).toBe(needed);
  });
});

describe("what blocks an app", () => {
  const drifted = { sync: { status: "OutOfSync" }, resources: [{ status: "OutOfSync" }] };
  const extra = { ...drifted, resources: [{ status: "OutOfSync", requiresPruning: true }] };
  const inSet = { ownerReferences: [{ kind: "ApplicationSet", name: "unreadable", controller: true }] };
  const synced = (status) => ({ sync: { status: "Synced" }, health: { status } });
  test.each([
    [[], { status: synced("Healthy") }],
    [["health"], { status: synced("Degraded") }],
    [["unseen"], {}],
    [["manual"], { status: drifted }],
    [["self-heal-off"], { status: drifted, spec: automated() }],
    [["prune-off"], { status: extra, spec: automated({ selfHeal: true }) }],
    [["not-due"], { status: drifted, spec: automated({ selfHeal: true }) }],
    [["sync-failed"], { status: { ...drifted, operationState: { ...running(), phase: "Failed" } } }],
    [
      ["manual"],
      {
        status: {
          ...drifted,
          operationState: { ...running(), phase: "Failed", message: "Superseded by revision 2" },
        },
      },
    ],
    [["manual"], { metadata: inSet, status: drifted, spec: automated({ enabled: false }) }],
    [
      ["rollout"],
      {
        metadata: inSet,
        status: { ...drifted, history: [{ initiatedBy: { username: "applicationset-controller" } }] },
      },
    ],
    [["waiting"], { operation: {}, status: drifted }],
    [
      ["condition"],
      { status: { conditions: [{ type: "ComparisonError" }, { type: "SharedResourceWarning" }] } },
    ],
    [["paused"], { metadata: { annotations: { [ArgoAnnotation.skipReconcile]: "true" } } }],
  ])("is %j", (codes, fields) => {
    expect(appBlockers(app(fields)).map(({ code }) => code)).toEqual(codes);
  });
});

test.each([
  ["argocd", /sync web$/],
  ["team", /sync team\/web$/],
])("a remedy for an app in the namespace %s is %s", (namespace, command) => {
  const status = { sync: { status: "OutOfSync" }, controllerNamespace: "argocd" };
  expect(appBlockers(app({ metadata: { namespace }, status }))[0].hint).toMatch(command);
});
