import { type Hub, ScopedWatch } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import { setsShadowProcedure } from "@flotilla/ownership";
import { type ApplicationSet, SETS_SHADOW_SUBJECT, type SetsShadow } from "@flotilla/proto";
import { abortable, type Cancel, FlotillaError, onAbort, serveProcedure } from "@flotilla/runtime";
import type { CoordinatorContext } from "../context.ts";
import type { Fleet } from "../fleet/handle.ts";
import type { SetController } from "./controller.ts";
import type { AppsetFlags } from "./flags.ts";

export { appsetFlags } from "./flags.ts";

function withoutManagedFields(set: ApplicationSet): ApplicationSet {
  return { ...set, metadata: { ...set.metadata, managedFields: undefined } };
}

/** A standby watches too, so that it is not ready unless it could take over. */
export function watchSets(
  hub: Hub,
  options: Pick<CoordinatorContext, "log" | "signal">,
): CoordinatorContext["sets"] {
  return new ScopedWatch(hub, Kinds.applicationSet, {
    ...options,
    transform: withoutManagedFields,
    mayLackKind: true,
  });
}

/** Reconciles ApplicationSets whenever this coordinator leads. Until one exists, it is only a watch. */
export function startAppsets(
  flags: AppsetFlags,
  context: CoordinatorContext,
  fleet: Pick<Fleet, "onLeadership">,
): void {
  const { hub, log, sets } = context;
  if (!sets) return;
  const lead = async (term: AbortSignal): Promise<void> => {
    let controller: SetController | undefined;
    const report = (): SetsShadow => {
      if (!controller && (!sets.synced || sets.items.size > 0))
        throw new FlotillaError("unavailable", "the leader is still loading them");
      return { controller: hub.setsController(), isWriting: false, sets: [], ...controller?.shadow() };
    };
    onAbort(term, serveProcedure(context.bus, SETS_SHADOW_SUBJECT, setsShadowProcedure, report));
    await untilAnyExists(sets, term);
    // An event that the watch lost while this coordinator stood by must not decide what is deleted.
    const [loaded] = await Promise.all([
      import("./controller.ts"),
      sets.relist(term),
      context.apps.whenSynced(term),
    ]);
    if (term.aborted) return;
    controller = new loaded.SetController(flags, context, sets, term);
    controller.start();
  };
  fleet.onLeadership((term) => {
    lead(term).catch(
      (err: unknown) => term.aborted || log.error({ err }, "cannot start reconciling ApplicationSets"),
    );
  });
}

async function untilAnyExists(
  sets: ScopedWatch<ApplicationSet, ApplicationSet>,
  signal: AbortSignal,
): Promise<void> {
  if (sets.items.size > 0) return;
  let cancel: Cancel | undefined;
  const changed = new Promise((resolve) => {
    cancel = sets.onChange(resolve);
  });
  await abortable(changed, signal).finally(cancel);
}
