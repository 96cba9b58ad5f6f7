import { ArgoAnnotation, DEFAULT_SETTINGS } from "@flotilla/proto";
import { describe, expect, test } from "vitest";
import { isTrackingCopy, parseTrackingId, stampTracking, trackedInstance } from "./tracking.ts";

const LABEL = DEFAULT_SETTINGS.instanceLabelKey;
const service = { apiVersion: "v1", kind: "Service", metadata: { name: "api" } };
const role = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  metadata: { name: "system:a:b" },
};
const settings = (overrides = {}) => ({ ...DEFAULT_SETTINGS, ...overrides });

describe("stamping", () => {
  test.each([
    ["annotation", { annotations: { [ArgoAnnotation.trackingId]: "web:/Service:prod/api" } }],
    [
      "annotation+label",
      { annotations: { [ArgoAnnotation.trackingId]: "web:/Service:prod/api" }, labels: { [LABEL]: "web" } },
    ],
    ["label", { labels: { [LABEL]: "web" } }],
  ])("%s writes its marks and reads them back", (trackingMethod, marks) => {
    const stamped = stampTracking(service, "web", "prod", settings({ trackingMethod }));
    expect(stamped.metadata).toEqual({ name: "api", ...marks });
    expect(trackedInstance(stamped, settings({ trackingMethod }))).toBe("web");
    expect(service.metadata).toEqual({ name: "api" });
  });

  test("a cluster-scoped object gets the destination namespace, and its name may hold colons", () => {
    const stamped = stampTracking(role, "team_web", "prod", settings());
    expect(parseTrackingId(stamped.metadata.annotations[ArgoAnnotation.trackingId])).toEqual({
      instance: "team_web",
      group: "rbac.authorization.k8s.io",
      kind: "ClusterRole",
      namespace: "prod",
      name: "system:a:b",
    });
    expect(isTrackingCopy(stamped, settings())).toBe(false);
  });

  test("a long name is cut to a valid label", () => {
    const stamped = stampTracking(
      service,
      `${"a".repeat(61)}--b`,
      "prod",
      settings({ trackingMethod: "annotation+label" }),
    );
    expect(stamped.metadata.labels[LABEL]).toBe("a".repeat(61));
  });

  test("a CRD is marked only if its manifest names a namespace", () => {
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "x" },
    };
    expect(stampTracking(crd, "web", "prod", settings())).toBe(crd);
    const placed = { ...crd, metadata: { name: "x", namespace: "prod" } };
    expect(trackedInstance(stampTracking(placed, "web", "prod", settings()), settings())).toBe("web");
  });
});

test.each([
  ["a", "a", "web"],
  ["a", "b", undefined],
  ["a", undefined, undefined],
  [undefined, "a", undefined],
])("an object of installation %s, seen by %s, belongs to %s", (stampedBy, seenBy, owner) => {
  const stamped = stampTracking(service, "web", "prod", settings({ installationId: stampedBy }));
  expect(trackedInstance(stamped, settings({ installationId: seenBy }))).toBe(owner);
});

test("a label alone, or a damaged id, marks nothing under annotation tracking", () => {
  const metadata = { labels: { [LABEL]: "web" }, annotations: { [ArgoAnnotation.trackingId]: "web" } };
  expect(trackedInstance({ metadata }, settings())).toBeUndefined();
});

test.each([
  ["itself", {}, {}, false],
  ["another name", {}, { name: "copy" }, true],
  ["another namespace", {}, { namespace: "dev" }, true],
  ["another kind", { kind: "Endpoints" }, {}, true],
  ["another group", { apiVersion: "serving.knative.dev/v1" }, {}, true],
])("an id on %s is a copy or not", (_title, type, place, copy) => {
  const { metadata } = stampTracking(service, "web", "prod", settings());
  const live = { ...service, ...type, metadata: { ...metadata, namespace: "prod", ...place } };
  expect(isTrackingCopy(live, settings())).toBe(copy);
});
