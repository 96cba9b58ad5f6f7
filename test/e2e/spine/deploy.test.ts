import { test } from "vitest";
import { argoCrds, closeAfterTest, sharedData, startHub, worldForTest } from "../../support/index.ts";
import { liveTheGuestbooksLife } from "./guestbook.ts";

const guestbook = sharedData("example-apps/guestbook");
const crds = argoCrds();

test.skipIf(!guestbook)("an app deploys, follows commits, heals, prunes and shows its Pods", async () => {
  await liveTheGuestbooksLife(await worldForTest(), guestbook);
});

test.skipIf(!guestbook || !crds)("it does the same on Argo CD's own CRDs", async () => {
  const hub = closeAfterTest(await startHub({ crds, workloads: true }));
  await liveTheGuestbooksLife(await worldForTest({ plane: hub.access }), guestbook);
});
