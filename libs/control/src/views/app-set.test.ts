import { DELETIONS_APPROVED_ANNOTATION, newHold } from "@flotilla/appset/hold";
import { apiAppSetSchema } from "@flotilla/proto";
import { expect, test } from "vitest";
import { detailOfSet } from "./app-set.ts";

const { message } = newHold("addons", ["old"], "abc123", "it is large");
const set = {
  metadata: { namespace: "argocd", name: "addons" },
  spec: { generators: [{ selector: {}, matrix: { generators: [{ clusters: {} }, { git: {} }] } }] },
  status: {
    health: { status: "Suspended", message },
    conditions: [{ type: "DeletionsHeld", status: "True", message }],
    applicationStatus: [
      { application: "dev", step: "1", status: "Healthy" },
      { application: "all", step: "2", status: "Waiting" },
    ],
    resources: [
      { name: "old", requiresPruning: true },
      { name: "all", status: "OutOfSync", health: { status: "Healthy" } },
      { name: "dev", status: "Synced", health: { status: "Healthy" } },
    ],
  },
};

test("a set shows its apps in the order of their steps, and those whose deletion is held", () => {
  expect(apiAppSetSchema.parse(detailOfSet(set))).toMatchObject({
    generators: ["matrix(clusters, git)"],
    apps: 3,
    unhealthyApps: 1,
    outOfSyncApps: 2,
    needsApproval: true,
    heldDeletion: { id: "abc123", apps: ["old"] },
    members: [
      { name: "old", held: true, health: "Unknown" },
      { name: "dev", step: 1 },
      { name: "all", step: 2, rollout: "Waiting" },
    ],
  });
});

test("the apps as they are now win over the set's record of them", () => {
  const owned = [{ name: "dev", sync: "Synced", health: "Degraded" }];
  expect(detailOfSet(set, owned)).toMatchObject({ apps: 1, unhealthyApps: 1, members: owned });
});

test("an approved deletion no longer asks for approval", () => {
  const metadata = { ...set.metadata, annotations: { [DELETIONS_APPROVED_ANNOTATION]: "abc123" } };
  expect(detailOfSet({ ...set, metadata })).toMatchObject({
    needsApproval: undefined,
    heldDeletion: undefined,
  });
});

test("a set that nobody has reconciled is not called Healthy", () => {
  expect(detailOfSet({ ...set, status: undefined })).toMatchObject({
    health: "Unknown",
    message: expect.stringContaining("yet"),
  });
});
