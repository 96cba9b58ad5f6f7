import { expect, test } from "vitest";
import { closeAfterTest, configMap, isListening, startControlPlane } from "../../support/index.ts";

test("a control plane audits writes, goes back to a backup, and ends when closed", async () => {
  const plane = closeAfterTest(await startControlPlane({ audit: true }));
  const names = async () =>
    (await plane.objects.list("ConfigMap", "default")).map(({ metadata }) => metadata.name);
  await plane.objects.create(configMap("before"), "default");
  const backup = await plane.snapshot();
  await plane.objects.create(configMap("after"), "default");
  expect(await names()).toEqual(["after", "before"]);

  await backup.restore();
  expect(await names()).toEqual(["before"]);
  const written = await plane.auditEvents(({ userAgent }) => userAgent === "flotilla-sandbox");
  expect(written.map(({ verb, objectRef }) => `${verb} ${objectRef.name}`)).toEqual([
    "create before",
    "create after",
  ]);

  await plane.close();
  expect(await Promise.all([plane.apiServer.port, plane.etcd.port].map(isListening))).toEqual([false, false]);
});
