import { DELETIONS_APPROVED_ANNOTATION, holdOf } from "@flotilla/appset/hold";
import { Kinds } from "@flotilla/kube";
import type { ApplicationSet } from "@flotilla/proto";
import { withHub } from "../hub/connect.ts";
import { parseAppName } from "../hub/names.ts";
import { print } from "../output/print.ts";
import { count, oneLine } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { unavailable } from "../program/errors.ts";
import type { HubOptions } from "../program/options.ts";

interface ApproveOptions extends HubOptions {
  readonly id?: string;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

export function approve(given: string, options: ApproveOptions): Promise<void> {
  return withHub(options, async ({ kube, namespace }) => {
    const name = parseAppName(given, namespace);
    const set = await kube.find<ApplicationSet>(Kinds.applicationSet, name);
    if (!set) throw unavailable(`no ApplicationSet "${name.name}" in namespace "${name.namespace}"`);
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
    await kube.patch(Kinds.applicationSet, name, {
      metadata: { annotations: { [DELETIONS_APPROVED_ANNOTATION]: hold.digest } },
    });
    print([`${given}: deletion approved`]);
  });
}
