import { DELETIONS_APPROVED_ANNOTATION, holdOf } from "@flotilla/appset/hold";
import { Kinds } from "@flotilla/kube";
import { withHub } from "../hub/connect.ts";
import { print } from "../output/print.ts";
import { count, oneLine } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import type { HubOptions } from "../program/options.ts";
import { getSet } from "./stored.ts";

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
    else if (options.id !== hold.digest)
      throw new Error(`the held list is ${hold.digest}, not ${options.id}`);
    // The digest names the list, so an approval that arrives after the list has changed approves nothing.
    await hub.kube.patch(Kinds.applicationSet, set.metadata, {
      metadata: { annotations: { [DELETIONS_APPROVED_ANNOTATION]: hold.digest } },
    });
    print([`${given}: deletion approved`]);
  });
}
