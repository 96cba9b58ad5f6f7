import { ScopedWatch } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import type { ApplicationSet } from "@flotilla/proto";
import type { CoordinatorContext } from "../context.ts";
import type { Fleet } from "../fleet/handle.ts";
import type { AppsetFlags } from "./flags.ts";

export { appsetFlags } from "./flags.ts";

function withoutManagedFields(set: ApplicationSet): ApplicationSet {
  return { ...set, metadata: { ...set.metadata, managedFields: undefined } };
}

/** Reconciles ApplicationSets whenever this coordinator leads. Until one exists, it is only a watch. */
export function startAppsets(
  flags: AppsetFlags,
  context: CoordinatorContext,
  fleet: Pick<Fleet, "onLeadership">,
): void {
  if (!flags.appsets) return;
  const { hub, log } = context;
  fleet.onLeadership((term) => {
    const sets = new ScopedWatch(hub, Kinds.applicationSet, {
      signal: term,
      log,
      transform: withoutManagedFields,
    });
    const stopWaiting = sets.onChange(() => {
      stopWaiting();
      Promise.all([import("./controller.ts"), context.apps.whenSynced(term)])
        .then(([{ SetController }]) => term.aborted || new SetController(flags, context, sets, term).start())
        .catch(
          (err: unknown) => term.aborted || log.error({ err }, "cannot start reconciling ApplicationSets"),
        );
    });
  });
}
