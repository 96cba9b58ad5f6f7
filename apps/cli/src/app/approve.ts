import { approvePatch, changeApplication, type HeldDeletion, heldDeletion, refuse } from "@flotilla/control";
import {
  type ApiAppMigration,
  type Application,
  apiAppPath,
  type HeldRender,
  heldRenderOf,
  shownName,
} from "@flotilla/proto";
import { Coordinator } from "../coordinator/client.ts";
import { fromHubError, type Hub, withHub } from "../hub/connect.ts";
import { listApps, type Selection, selectApps } from "../hub/select.ts";
import { note, print, sections } from "../output/print.ts";
import { count, oneLine } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { deadline } from "../program/deadline.ts";
import { report, usageError } from "../program/errors.ts";
import type { CoordinatorOptions, HubOptions } from "../program/options.ts";
import { describeDiff, describeSpared, listResources } from "./plan-text.ts";

interface ApproveOptions extends HubOptions, CoordinatorOptions, Selection {
  readonly id?: string;
  readonly cause?: string;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

type Held = HeldRender & { readonly app: Application };

/** A deletion is approved only for an app that is named alone. Changed renderings can be approved in bulk. */
export function approve(names: readonly string[], options: ApproveOptions): Promise<void> {
  const { cause, id, selector, project } = options;
  const isSingle = names.length === 1 && cause === undefined;
  if (id !== undefined && !isSingle) throw usageError("--id needs exactly one app, and no --cause");
  const signal = deadline(0);
  return withHub(options, async (hub) => {
    const byCauseAlone = cause !== undefined && names.length === 0 && !selector && !project;
    const apps = await (byCauseAlone
      ? listApps(hub, options, signal)
      : selectApps(hub, names, options, signal));
    const [first] = apps;
    const deletion = isSingle && first && heldDeletion(first);
    if (deletion) return approveDeletion(hub, first, deletion, options, signal);
    const held = apps.flatMap((app): Held[] => {
      const render = heldRenderOf(app);
      return render && (cause === undefined || render.cause === cause) ? [{ ...render, app }] : [];
    });
    if (held.length === 0)
      refuse(
        isSingle
          ? `no deletion in ${names[0]} waits for approval, and it is not held`
          : "none of these apps is held for rendering differently",
      );
    await approveRenders(hub, held, options, signal);
  });
}

async function approveDeletion(
  hub: Hub,
  app: Application,
  held: HeldDeletion,
  options: ApproveOptions,
  signal: AbortSignal,
): Promise<void> {
  const name = shownName(app.metadata, hub.namespace);
  const { resources, spared, deletesApp } = held;
  print([
    oneLine(`${name}: ${held.message} (id ${held.id}):`),
    ...listResources(resources),
    ...describeSpared(spared),
  ]);
  if (options.dryRun) return;
  if (options.id === undefined)
    await confirm(
      `Delete ${count(resources.length, "resource")}${deletesApp ? `, and the app ${name}` : ""}?`,
      options,
    );
  await changeApplication(hub.kube, app, (current) => approvePatch(current, options.id ?? held.id), signal);
  print([`${name}: deletion approved`]);
}

async function approveRenders(
  hub: Hub,
  held: readonly Held[],
  options: ApproveOptions,
  signal: AbortSignal,
): Promise<void> {
  const nameOf = ({ app }: Held): string => shownName(app.metadata, hub.namespace);
  print(held.map((one) => oneLine(`${nameOf(one)}: ${one.message} (id ${one.id}, cause ${one.cause})`)));
  if (!options.yes && options.id === undefined) await showDiffs(held, nameOf, options);
  if (options.dryRun) return;
  if (options.id === undefined)
    await confirm(`Let ${count(held.length, "app")} be synced as rendered now?`, options);
  for (const one of held) {
    try {
      await changeApplication(
        hub.kube,
        one.app,
        (current) => approvePatch(current, options.id ?? one.id),
        signal,
      );
      print([`${nameOf(one)}: approved`]);
    } catch (error) {
      process.exitCode = report(fromHubError(error));
    }
  }
}

/** Shows the diff of one app for each cause. */
async function showDiffs(
  held: readonly Held[],
  nameOf: (one: Held) => string,
  options: ApproveOptions,
): Promise<void> {
  if (!options.server) return note("To see the diffs too, pass --server.");
  const coordinator = new Coordinator(options);
  for (const one of new Map(held.map((each) => [each.cause, each])).values()) {
    const { items } = await coordinator.get<ApiAppMigration>(apiAppPath(one.app.metadata, "migration"));
    print(["", ...sections([`Cause ${one.cause}, in ${nameOf(one)}:`], ...items.map(describeDiff))]);
  }
}
