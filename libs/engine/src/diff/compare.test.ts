import { ArgoAnnotation, DEFAULT_SETTINGS, LAST_APPLIED_ANNOTATION } from "@flotilla/proto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { clientSideApplyPatch, replacementBody, serverSideRepairPatch } from "./apply/bodies.ts";
import { isLastApplied, withLastApplied, withOutline } from "./apply/last-applied.ts";
import { managerMigrationPatch } from "./apply/managers.ts";
import { diffDryRun, diffResource } from "./compare.ts";
import { findIgnoredPaths } from "./ignore/paths.ts";
import { keepIgnoredFields } from "./ignore/respect.ts";
import { ignoreRulesFor } from "./ignore/rules.ts";
import { isIgnorableUpdate } from "./ignore/updates.ts";
import { sameJson } from "./json.ts";
import { reduceOpenApi } from "./schema/reduce.ts";
import { withoutWebhookChanges } from "./webhook-changes.ts";

const ref = (type) => ({ allOf: [{ $ref: `#/components/schemas/io.k8s.api.core.v1.${type}` }] });
const text = { type: "string" };
const keyed = (type, ...keys) => ({
  type: "array",
  items: ref(type),
  "x-kubernetes-patch-strategy": "merge",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": keys,
});
const definitions = {
  Pod: { properties: { apiVersion: text, kind: text, metadata: ref("ObjectMeta"), spec: ref("PodSpec") } },
  ObjectMeta: { properties: { name: text, namespace: text, annotations: { additionalProperties: text } } },
  PodSpec: {
    properties: {
      hostNetwork: { type: "boolean" },
      enableServiceLinks: { type: "boolean" },
      securityContext: ref("PodSecurityContext"),
      containers: keyed("Container", "name"),
    },
  },
  Container: {
    properties: {
      name: text,
      image: text,
      args: { type: "array", items: text },
      env: keyed("EnvVar", "name"),
      ports: keyed("ContainerPort", "containerPort", "protocol"),
      limits: {
        additionalProperties: { $ref: "#/components/schemas/io.k8s.apimachinery.pkg.api.resource.Quantity" },
      },
    },
  },
  PodSecurityContext: { properties: { runAsUser: { type: "integer" } } },
  EnvVar: { properties: { name: text, value: text, valueFrom: { type: "object" } } },
  ContainerPort: {
    properties: { name: text, containerPort: { type: "integer" }, protocol: { ...text, default: "TCP" } },
  },
};
definitions.Pod["x-kubernetes-group-version-kind"] = [{ group: "", version: "v1", kind: "Pod" }];
const schemas = Object.fromEntries(
  Object.entries(definitions).map(([type, one]) => [`io.k8s.api.core.v1.${type}`, one]),
);
const core = reduceOpenApi({ components: { schemas } }, "v1");
const schema = core.kinds.get("Pod");

const metadata = { name: "one", namespace: "prod" };
const pod = (spec) => ({ apiVersion: "v1", kind: "Pod", metadata, spec });
const main = (fields) => ({ containers: [{ name: "main", ...fields }] });
const widget = (spec) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata, spec });
const appliedAs = (live, previous) => ({ ...live, metadata: withLastApplied(previous).metadata });
const managed = (live, ...managedFields) => ({ ...live, metadata: { ...metadata, managedFields } });
const owner = (manager, operation, spec) => ({ manager, operation, fieldsV1: { "f:spec": spec } });
const diff = (desired, live, more = {}) =>
  diffResource({
    desired,
    live,
    settings: DEFAULT_SETTINGS,
    schema: live.kind === "Pod" ? schema : undefined,
    ...more,
  });

const [a, b, sidecar] = [
  { name: "a", value: "1" },
  { name: "b", value: "2" },
  { name: "x", value: "9" },
];

describe("a built-in kind", () => {
  test.each([
    ["a field that only live has", main({}), main({ image: "x" })],
    ["an injected list item", main({ env: [a, b] }), main({ env: [a, sidecar, b] })],
    ["a zero value that the server drops", { hostNetwork: false }, {}],
    ["an empty list", main({ args: [] }), main({})],
    ["a null", main({ image: null }), main({})],
    ["a loose quantity", main({ limits: { cpu: "1000m" } }), main({ limits: { cpu: "1" } })],
    [
      "a defaulted key",
      main({ ports: [{ containerPort: 53 }] }),
      main({ ports: [{ containerPort: 53, protocol: "TCP" }] }),
    ],
    ["an unknown field that the server has dropped", main({ imgae: "x" }), main({})],
  ])("is Synced despite %s", (_title, desired, live) => {
    expect(diff(pod(desired), pod(live)).modified).toBe(false);
  });

  const [tcp, udp] = [
    { containerPort: 53, protocol: "TCP" },
    { containerPort: 53, protocol: "UDP" },
  ];
  test.each([
    ["a zero value set by hand", { hostNetwork: false }, { hostNetwork: true }, {}],
    [
      "a missing false that the server keeps",
      { enableServiceLinks: false },
      {},
      { enableServiceLinks: false },
    ],
    ["items out of order", main({ env: [a, b] }), main({ env: [b, a] }), main({ env: [a, b] })],
    [
      "one of two ports with the same number",
      main({ ports: [tcp, udp] }),
      main({ ports: [tcp] }),
      main({ ports: [tcp, udp] }),
    ],
    [
      "an edited key",
      main({ ports: [tcp] }),
      main({ ports: [{ ...tcp, containerPort: 54 }] }),
      main({ ports: [tcp] }),
    ],
    [
      "the other arm of a union",
      main({ env: [a] }),
      main({ env: [{ name: "a", valueFrom: {} }] }),
      main({ env: [a] }),
    ],
    [
      "a later item that overrides Git's",
      main({ env: [a] }),
      main({ env: [a, { name: "a" }] }),
      main({ env: [a] }),
    ],
    [
      "an item added to a list without keys",
      main({ args: ["x"] }),
      main({ args: ["x", "y"] }),
      main({ args: ["x"] }),
    ],
  ])("is repaired after %s", (_title, desired, live, predicted) => {
    const result = diff(pod(desired), pod(live));
    expect(result.modified).toBe(true);
    expect(result.predictedLive.spec).toEqual(predicted);
  });

  test("loses what Git dropped and keeps what others added", () => {
    const live = appliedAs(
      pod(main({ image: "x", env: [a, sidecar, b] })),
      pod(main({ image: "x", env: [a, b] })),
    );
    expect(diff(pod(main({ env: [b] })), live).predictedLive.spec).toEqual(main({ env: [sidecar, b] }));
  });

  test("never takes what Git dropped or cleared for a newer default", () => {
    const before = pod({ securityContext: { runAsUser: 1 } });
    const results = [diff(pod({}), appliedAs(before, before)), diff(pod({ securityContext: null }), before)];
    for (const { modified, mayBeDefaults } of results)
      expect([modified, mayBeDefaults]).toEqual([true, undefined]);
  });

  test("is OutOfSync when a commit adds an unknown field, so that the sync can refuse it", () => {
    expect(diff(pod(main({ imgae: "x" })), appliedAs(pod(main({})), pod(main({})))).modified).toBe(true);
  });

  test("is compared with the manifest itself when the last-applied record is damaged", () => {
    const live = {
      ...pod(main({ image: "x" })),
      metadata: { ...metadata, annotations: { [LAST_APPLIED_ANNOTATION]: "{" } },
    };
    expect(diff(pod(main({})), live).modified).toBe(false);
  });

  test("deployed under label tracking is Synced without a tracking id", () => {
    const desired = {
      ...pod({}),
      metadata: { ...metadata, annotations: { [ArgoAnnotation.trackingId]: "web:/Pod:prod/one" } },
    };
    const live = {
      ...pod({}),
      metadata: { ...metadata, labels: { [DEFAULT_SETTINGS.instanceLabelKey]: "web" } },
    };
    expect([diff(desired, live).modified, diff(desired, pod({})).modified]).toEqual([false, true]);
  });
});

describe("any JSON", () => {
  const key = fc.constantFrom("a", "b", "c", "constructor");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, 1, "", "x", true, false),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  const spec = fc.dictionary(key, value, { noNullPrototype: true });
  const isMap = (one) => typeof one === "object" && one !== null && !Array.isArray(one);
  const says = (live, desired) =>
    isMap(desired)
      ? isMap(live) &&
        Object.keys(desired).every((name) => Object.hasOwn(live, name) && says(live[name], desired[name]))
      : JSON.stringify(live) === JSON.stringify(desired) || sameJson(live, desired);
  const patched = (target, patch) => {
    if (!isMap(patch)) return patch;
    const entries = new Map(Object.entries(isMap(target) ? target : {}));
    for (const [name, change] of Object.entries(patch)) {
      if (change === null) entries.delete(name);
      else entries.set(name, patched(entries.get(name), change));
    }
    return Object.fromEntries(entries);
  };

  test("is Synced only if live says what Git says, and one patch makes it so", () => {
    const property = fc.property(spec, spec, spec, (previous, wanted, found) => {
      const [desired, live] = [widget(wanted), appliedAs(widget(found), widget(previous))];
      if (!diff(desired, live).modified) expect(says(found, wanted)).toBe(true);
      const after = patched(live, clientSideApplyPatch({ desired, live, schema: undefined }) ?? {});
      expect(says(after.spec, wanted)).toBe(true);
      for (const name of Object.keys(found).filter((one) => !Object.hasOwn(wanted, one))) {
        expect(Object.hasOwn(after.spec, name)).toBe(!Object.hasOwn(previous, name));
      }
      expect(diff(desired, after).modified).toBe(false);
      expect(clientSideApplyPatch({ desired, live: after, schema: undefined })).toBeUndefined();
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
  });
});

test("a patch leaves a status that only the last-applied record names", () => {
  const withStatus = { ...widget({ size: 1 }), status: { ready: true } };
  const patch = clientSideApplyPatch({
    desired: widget({ size: 2 }),
    live: appliedAs(withStatus, withStatus),
    schema: undefined,
  });
  expect(Object.keys(patch).sort()).toEqual(["metadata", "spec"]);
});

describe("Replace=true", () => {
  const large = "x".repeat(300 * 1024);
  const holding = (kind, fields) => ({ apiVersion: "v1", kind, metadata, ...fields });
  const config = (data) => holding("ConfigMap", { data });

  test.each([
    ["a field", pod(main({ image: "x" })), pod(main({}))],
    ["a list item", pod(main({ env: [a, b] })), pod(main({ env: [b] }))],
    ["a field of a custom resource", widget({ size: 1, colour: "red" }), widget({ size: 1 })],
    ["a key beside a 300 KiB value", config({ large, small: "1" }), config({ large })],
  ])("sees a commit that only drops %s, and one replace settles it", (_title, before, after) => {
    const live = withOutline(before);
    expect([diff(before, live).modified, diff(after, live).modified]).toEqual([false, true]);
    expect([isLastApplied(before, live), isLastApplied(after, live)]).toEqual([true, false]);
    const replaced = replacementBody(after, live);
    expect([diff(after, replaced).modified, diff(before, replaced).modified]).toEqual([false, true]);
  });

  test("leaves what others add since", () => {
    const desired = pod(main({ env: [a] }));
    const live = { ...withOutline(desired), spec: main({ image: "x", env: [a, sidecar] }) };
    expect(diff(desired, live).modified).toBe(false);
  });

  test("is followed by a client-side apply that removes what Git dropped", () => {
    const live = withOutline(widget({ size: 1, colour: "red" }));
    const patch = clientSideApplyPatch({ desired: widget({ size: 1 }), live, schema: undefined });
    expect(patch.spec).toEqual({ colour: null });
  });

  test("records a Secret's keys and none of its values", () => {
    const secret = holding("Secret", { data: { a: "c2VjcmV0" }, stringData: { b: "secret" } });
    const [record] = Object.values(withOutline(secret).metadata.annotations);
    expect(JSON.parse(record).data).toEqual({ a: 0, b: 0 });
    expect(record).not.toMatch(/secret|c2VjcmV0/);
  });

  test("records nothing where even the outline is large", () => {
    expect(withOutline(widget({ parts: [large] })).metadata).toEqual(metadata);
  });
});

describe("server-side apply", () => {
  const serverSide = { migrateFrom: "kubectl-client-side-apply" };
  const ours = owner("argocd-controller", "Apply", { "f:size": {}, "f:colour": {} });
  const live = widget({ size: 1, colour: "red" });

  test.each([
    ["is ours alone", [], true],
    ["another manager also owns", [owner("autoscaler", "Apply", { "f:colour": {} })], false],
    [
      "only a client-side apply also owns",
      [owner("kubectl-client-side-apply", "Update", { "f:colour": {} })],
      true,
    ],
  ])("removes, or not, a dropped field that %s", (_title, others, removed) => {
    expect(diff(widget({ size: 1 }), managed(live, ours, ...others), { serverSide }).modified).toBe(removed);
  });

  test("is preceded by a patch only where another manager's field is in the way", () => {
    const repair = (env) =>
      serverSideRepairPatch(
        { desired: pod(main({ env: [a] })), live: pod(main({ env })), schema },
        undefined,
      );
    expect(repair([{ name: "a", value: "edited" }])).toBeUndefined();
    expect(repair([{ name: "a", valueFrom: {} }]).spec).toEqual(main({ env: [a] }));
  });

  test("takes over the fields of client-side applies, and no others", () => {
    const [kubectl, other] = [
      owner("kubectl-client-side-apply", "Update", { "f:shape": {} }),
      owner("other", "Update", { "f:x": {} }),
    ];
    expect(
      managerMigrationPatch(managed(live, ours, kubectl, other), serverSide.migrateFrom).metadata
        .managedFields,
    ).toEqual([owner("argocd-controller", "Apply", { "f:size": {}, "f:colour": {}, "f:shape": {} }), other]);
    expect(managerMigrationPatch(managed(live, ours, other), serverSide.migrateFrom)).toBeUndefined();
  });

  test("a dry run shows our changes and not a webhook's", () => {
    const before = managed(widget({ size: 1, colour: "red", stamp: "old" }), ours);
    const compared = (spec) => {
      const desired = withoutWebhookChanges(managed(widget(spec), ours), before);
      return diffDryRun({ desired, live: before, settings: DEFAULT_SETTINGS }).modified;
    };
    expect(compared({ size: 1, colour: "red", stamp: "new", extra: 1 })).toBe(false);
    expect(compared({ size: 2, colour: "red", stamp: "new" })).toBe(true);
  });
});

describe("ignoreDifferences", () => {
  const desired = widget({ size: 1, "a/b": 1, parts: [a, b] });
  const live = managed(
    widget({ size: 2, "a/b": 2, parts: [sidecar, a, { ...b, value: "3" }] }),
    owner("tuner", "Update", {
      "f:size": {},
      "f:parts": { 'k:{"name":"x"}': { ".": {}, "f:value": {} }, 'k:{"name":"b"}': { "f:value": {} } },
    }),
  );
  const byJq = ['.spec.parts[] | select(.name == "x")', '.spec.parts[]? | select(.name == "b") | .value'];

  test.each([
    ["pointers and jq", { jsonPointers: ["/spec/size", "/spec/a~1b", "/absent/0"], jqPathExpressions: byJq }],
    ["a manager and jq", { managedFieldsManagers: ["tuner"], jqPathExpressions: ['.spec["a/b"]'] }],
  ])("by %s hides the fields, and can keep their live values", (_title, rule) => {
    const ignored = findIgnoredPaths([rule], desired, live);
    expect(diff(desired, live, { ignored }).modified).toBe(false);
    expect(keepIgnoredFields(desired, live, ignored, undefined).spec).toEqual(live.spec);
  });

  test("leaves other differences visible", () => {
    const ignored = findIgnoredPaths(
      [{ jsonPointers: ["/spec/size"], managedFieldsManagers: ["nobody"] }],
      desired,
      live,
    );
    expect(diff(desired, live, { ignored }).predictedLive.spec).toEqual({ "a/b": 1, parts: [a, b] });
  });

  test("keeps each item's own value when Git reorders a list", () => {
    const [reordered, running] = [
      widget({ parts: [{ name: "b" }, { name: "a" }] }),
      widget({ parts: [a, b, sidecar] }),
    ];
    const ignored = findIgnoredPaths([{ jqPathExpressions: [".spec.parts[].value"] }], reordered, running);
    expect(keepIgnoredFields(reordered, running, ignored, undefined).spec).toEqual({ parts: [b, a] });
  });

  test.each([
    [{ group: "*", kind: "*" }, 1],
    [{ group: "*.com", kind: "Widget", name: "one", namespace: "prod" }, 1],
    [{ kind: "Widget" }, 0],
    [{ group: "example.com", kind: "Widget", name: "o*" }, 0],
    [{ group: "example.com", kind: "Widget", namespace: "dev" }, 0],
  ])("the rule %j applies %i times", (rule, count) => {
    expect(ignoreRulesFor(live, [rule], DEFAULT_SETTINGS)).toHaveLength(count);
  });

  test("rules in argocd-cm add up, and a key without a group means the core group", () => {
    const rule = (name) => ({ ignoreDifferences: { jsonPointers: [name] } });
    const resourceOverrides = {
      "*/*": rule("all"),
      "example.com/Widget": rule("exact"),
      Widget: rule("core"),
    };
    const rules = ignoreRulesFor(live, [], { ...DEFAULT_SETTINGS, resourceOverrides });
    expect(rules.flatMap(({ jsonPointers }) => jsonPointers)).toEqual(["exact", "all"]);
  });
});

describe("settings", () => {
  test.each([
    ["all", false],
    ["crd", true],
    ["none", true],
  ])("ignoreResourceStatusField %s", (ignoreResourceStatusField, modified) => {
    const settings = { ...DEFAULT_SETTINGS, compareOptions: { ignoreResourceStatusField } };
    expect(diff({ ...widget({}), status: { x: 1 } }, widget({}), { settings }).modified).toBe(modified);
  });

  test("knownTypeFields compares parts of a custom resource as built-in types", () => {
    const knownTypeFields = [
      { field: "spec.pools.pod", type: "core/v1/PodSpec" },
      { field: "spec.disk", type: "core/Quantity" },
      { field: "spec.every", type: "meta/v1/Duration" },
    ];
    const settings = {
      ...DEFAULT_SETTINGS,
      resourceOverrides: { "example.com/Widget": { knownTypeFields } },
    };
    const sized = (cpu, disk, every, more) =>
      widget({ pools: [{ pod: main({ limits: { cpu }, ...more }) }], disk, every });
    const live = sized("1", "1Gi", "1h0m0s");
    expect(
      diff(sized("1000m", "1024Mi", "60m", { args: [] }), live, { settings, coreTypes: core }).modified,
    ).toBe(false);
    expect(diff(sized("1001m", "1024Mi", "60m"), live, { settings, coreTypes: core }).modified).toBe(true);
    expect(diff(sized("1000m", "1024Mi", "60m"), live).modified).toBe(true);
  });

  const noisy = {
    ...DEFAULT_SETTINGS,
    resourceOverrides: { "*/*": { ignoreResourceUpdates: { jsonPointers: ["/spec/tick"] } } },
  };
  const running = { ...pod({ tick: 1 }), status: { phase: "Pending" } };
  test.each([
    ["bookkeeping", { metadata: { ...metadata, resourceVersion: "2", generation: 2 } }, noisy, true],
    ["an ignored field", { spec: { tick: 2 } }, noisy, true],
    ["a status that leaves health alone", { status: { phase: "Pending", hostIP: "x" } }, noisy, true],
    ["a status that changes health", { status: { phase: "Failed" } }, noisy, false],
    ["another field", { spec: { tick: 1, other: 1 } }, noisy, false],
    [
      "anything, when switched off",
      { spec: { tick: 2 } },
      { ...noisy, ignoreResourceUpdatesEnabled: false },
      false,
    ],
  ])("ignoreResourceUpdates and a change of %s", (_title, change, settings, ignorable) => {
    expect(isIgnorableUpdate(running, { ...running, ...change }, settings)).toBe(ignorable);
  });
});
