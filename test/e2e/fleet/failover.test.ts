import { test } from "vitest";
import { frozenShard } from "../../support/failover/shard-drills.ts";
import { worldForTest } from "../../support/index.ts";

test("a frozen shard's clusters are served by another, and when it wakes it writes to none of them", async () => {
  await frozenShard(await worldForTest({ clusters: 0 }));
});
