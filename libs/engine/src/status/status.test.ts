import { describe, expect, it } from "vitest";
import { nextConditions } from "./conditions.ts";
import { changesBetween } from "./json-patch.ts";
import { nodeDetails } from "./node-details.ts";

describe("conditions", () => {
  it("keep their time for as long as their message", () => {
    const first = nextConditions(undefined, [{ type: "SyncError", message: "a" }], 0);
    const next = nextConditions(
      first,
      [
        { type: "SyncError", message: "a" },
        { type: "ComparisonError", message: "b" },
      ],
      60_000,
    );
    expect(next.map(({ lastTransitionTime }) => lastTransitionTime)).toEqual([
      "1970-01-01T00:01:00Z",
      "1970-01-01T00:00:00Z",
    ]);
    expect(nextConditions(next, [], 0)).toBeUndefined();
  });

  it("are bounded for each type", () => {
    const shared = Array.from({ length: 500 }, (_, index) => ({
      type: "SharedResourceWarning",
      message: `${index}`,
    }));
    expect(nextConditions(undefined, [...shared, { type: "SyncError", message: "x" }], 0)).toHaveLength(21);
  });
});

describe("the patch between two states", () => {
  it.each([
    [{ a: [{ b: 1 }] }, { a: [{ c: undefined, b: 1 }], d: undefined }, []],
    [{ a: [{ b: 1 }] }, { a: [{ b: 1, c: 2 }] }, [{ op: "add", path: "/a", value: [{ b: 1, c: 2 }] }]],
    [{ values: { a: 1 } }, { values: { a: null } }, [{ op: "add", path: "/values/a", value: null }]],
    [
      { "x/y~": 1, constructor: 2 },
      {},
      [
        { op: "remove", path: "/x~1y~0" },
        { op: "remove", path: "/constructor" },
      ],
    ],
  ])("from %j to %j", (before, after, patch) => {
    expect(changesBetween(before, after)).toEqual(patch);
  });
});

describe("tree details", () => {
  const spec = {
    nodeName: "n1",
    initContainers: [{ name: "init", image: "i", resources: { requests: { cpu: "2" } } }],
    containers: [{ name: "main", image: "m", resources: { requests: { cpu: "250m", memory: "1Ki" } } }],
  };
  const infoOf = (status, metadata = {}) =>
    Object.fromEntries(
      nodeDetails({ apiVersion: "v1", kind: "Pod", metadata, spec, status }).info.map(({ name, value }) => [
        name,
        value,
      ]),
    );

  it.each([
    [{ phase: "Pending", initContainerStatuses: [{ name: "init", state: { running: {} } }] }, "Init:0/1"],
    [
      { phase: "Pending", initContainerStatuses: [{ name: "init", state: { terminated: { exitCode: 3 } } }] },
      "Init:ExitCode:3",
    ],
    [
      { phase: "Running", containerStatuses: [{ state: { waiting: { reason: "CrashLoopBackOff" } } }] },
      "CrashLoopBackOff",
    ],
    [{ phase: "Failed", reason: "Evicted" }, "Evicted"],
  ])("read %j as %s", (status, reason) => {
    expect(infoOf(status)["Status Reason"]).toBe(reason);
  });

  it("count a Pod's containers, restarts and requests", () => {
    const status = {
      phase: "Running",
      containerStatuses: [{ ready: true, restartCount: 2, state: { running: {} } }],
    };
    expect(infoOf(status, { deletionTimestamp: "now" })).toEqual({
      "Status Reason": "Terminating",
      Node: "n1",
      Containers: "1/1",
      "Restart Count": "2",
      cpu: "2000",
      memory: "1024000",
    });
  });

  it("give an Ingress its links and services", () => {
    const paths = [{ path: "/api/*", backend: { service: { name: "api" } } }];
    const { networkingInfo } = nodeDetails({
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: {
        namespace: "prod",
        annotations: { "link.argocd.argoproj.io/docs": "https://docs.example.com" },
      },
      spec: {
        tls: [{ hosts: ["*.example.com"] }],
        rules: [{ host: "a.example.com", http: { paths } }, { http: { paths } }],
      },
      status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } },
    });
    expect(networkingInfo.externalURLs).toEqual([
      "https://docs.example.com",
      "https://a.example.com/api/",
      "http://192.0.2.1/api/",
    ]);
    expect(networkingInfo.targetRefs).toEqual([{ kind: "Service", namespace: "prod", name: "api" }]);
  });
});
