import { expect, test } from "vitest";
import { nextStep } from "./decide.ts";

const pod = (name, more) => ({
  name,
  uid: name,
  component: name.replace(/-\d$/, ""),
  hasNatsUsers: true,
  servers: 3,
  hasStarted: true,
  isServing: true,
  ...more,
});
const old = (name, more) => pod(name, { hasNatsUsers: false, ...more });
const standalone = (more) => old("nats-0", { servers: 1, ...more });
const pending = (name) => pod(name, { hasStarted: false, isServing: false });

test.each([
  ["a first install", [pending("nats-0"), pending("shard-0")], "open"],
  ["a restart within a cluster", [pod("nats-0"), pod("nats-1"), pod("shard-0")], "open"],
  ["an old shard on an old server", [standalone(), pod("nats-1"), old("shard-0")], "wait shard-0"],
  ["an old coordinator on an old cluster", [old("nats-0"), old("coordinator-0")], "wait coordinator-0"],
  [
    "no new repo-server running",
    [standalone(), pod("nats-1"), old("repo-server-0"), pending("repo-server-1")],
    "wait repo-server-0 repo-server-1",
  ],
  [
    "only repo-servers left to replace",
    [standalone(), pod("nats-1"), pod("shard-0"), old("repo-server-0"), pod("repo-server-1")],
    "replace nats-0",
  ],
  ["an old cluster of the same size", [old("nats-0"), old("nats-1"), pod("shard-0")], "open"],
  [
    "an old server that is down",
    [old("nats-0", { isServing: false }), old("nats-1"), old("shard-0")],
    "open",
  ],
  ["a new server that cannot be scheduled", [standalone(), pending("nats-1")], "wait nats-1"],
  ["a new server whose pod is not there yet", [standalone()], "wait"],
  ["a standalone server that is being deleted", [standalone({ isServing: false })], "replace nats-0"],
  ["a trial that grows", [pod("nats-0", { servers: 1 }), pod("nats-1"), pod("shard-0")], "replace nats-0"],
  [
    "a cluster of five that shrinks",
    [pod("nats-0", { servers: 5 }), pod("nats-1", { servers: 5 })],
    "replace nats-0 nats-1",
  ],
  ["old clients and no old server", [pod("nats-0"), old("shard-0")], "open"],
])("the gate of one of three servers, with %s", (_, others, expected) => {
  const step = nextStep(pod("nats-2"), others);
  expect([step.kind, ...(step.pods ?? []).map(({ name }) => name)].join(" ")).toBe(expected);
});
