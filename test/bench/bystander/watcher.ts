// Follows Applications that are not its own by one mechanism, so that the benchmark can read what that costs.
import { outlineOfEvent } from "@flotilla/hub";
import { Kinds, KubeClient, loadConnection, Reflector } from "@flotilla/kube";
import { childScope } from "@flotilla/runtime";
import type { Mechanism } from "../bystander.bench.ts";

const OPTIONS = {
  "parsing every event": {},
  "skimming every event": { skim: outlineOfEvent },
  "a metadata-only watch": { metadataOnly: true },
  "a label selector": { labelSelector: "partition=none" },
} satisfies Record<Mechanism, object>;

const [kubeconfig = "", namespace, mechanism] = process.argv.slice(2);
const client = new KubeClient(await loadConnection(kubeconfig), { userAgent: "watcher" });
const options = { namespace, signal: childScope().signal, transform: () => undefined };
await new Reflector(client, Kinds.application, {
  ...options,
  ...OPTIONS[mechanism as Mechanism],
}).whenSynced();
process.send?.("synced");
process.on("disconnect", () => process.exit());
