import { approvalPatch, holdOf } from "@flotilla/appset/hold";
import { isKubeError, Kinds } from "@flotilla/kube";
import { type Hub, withHub } from "../hub/connect.ts";
import { print } from "../output/print.ts";
import { count, oneLine } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import type { HubOptions } from "../program/options.ts";
import { getSet } from "./stored.ts";

const MAX_CONFLICTS = 20;

interface ApproveOptions extends HubOptions {
  readonly id?: string;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

export function approve(given: string, options: ApproveOptions): Promise<void> {
  return withHub(options, async (hub) => {
    const set = await getSet(hub, given);
    const hold = holdOf(set);
    if (!hold) throw new Error(`no deletion in ${given} waits for approval`);
    const apps = count(hold.names.length, "Application");
    print([
      `${given}: deletion of ${apps} is held (id ${hold.digest}):`,
      ...hold.names.map((app) => `  ${oneLine(app)}`),
    ]);
    if (options.dryRun) return;
    if (options.id === undefined) await confirm(`Delete ${apps}?`, options);
    await approveHold(hub, given, options.id ?? hold.digest);
    print([`${given}: deletion approved`]);
  });
}

/** The set is read again, because its hold may have changed or ended while the question was open. */
async function approveHold(hub: Hub, given: string, id: string): Promise<void> {
  for (let conflicts = 0; ; conflicts++) {
    const set = await getSet(hub, given);
    const patch = approvalPatch(set, id);
    if ("refusal" in patch) throw new Error(patch.refusal);
    try {
      await hub.kube.patch(Kinds.applicationSet, set.metadata, patch);
      return;
    } catch (error) {
      if (!isKubeError(error, "Conflict") || conflicts >= MAX_CONFLICTS) throw error;
    }
  }
}
