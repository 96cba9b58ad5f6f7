import { approvePatch, changeApplication, heldDeletion, refuse } from "@flotilla/control";
import { withHub } from "../hub/connect.ts";
import { getApp } from "../hub/select.ts";
import { print } from "../output/print.ts";
import { count, oneLine, resourceLabel } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { deadline } from "../program/deadline.ts";
import type { HubOptions } from "../program/options.ts";

interface ApproveOptions extends HubOptions {
  readonly id?: string;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

export function approve(name: string, options: ApproveOptions): Promise<void> {
  const signal = deadline(0);
  return withHub(options, async (hub) => {
    const app = await getApp(hub, name, signal);
    const held = heldDeletion(app) ?? refuse(`no deletion in ${name} waits for approval`);
    const resources = held.resources.map((resource) => `  ${oneLine(resourceLabel(resource))}`);
    print([`${name}: ${held.message} (id ${oneLine(held.id)}):`, ...resources]);
    if (options.dryRun) return;
    if (options.id === undefined) await confirm(`Delete ${count(resources.length, "resource")}?`, options);
    await changeApplication(hub.kube, app, (current) => approvePatch(current, options.id ?? held.id), signal);
    print([`${name}: deletion approved`]);
  });
}
