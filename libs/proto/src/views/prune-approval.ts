/**
 * Set on an Application by its shard while a large automated prune is held. The value is a digest of
 * the exact objects (UIDs included); they are among the `status.resources` marked `requiresPruning`.
 */
export const PRUNE_HELD_ANNOTATION = "flotilla/prune-held";

/**
 * Set by a person, to the value of `PRUNE_HELD_ANNOTATION`. It approves that set and no other, and the
 * shard removes it when the sync ends, or when that set is no longer to be pruned.
 */
export const PRUNE_APPROVED_ANNOTATION = "flotilla/prune-approved";

/** Set by the shard beside a hold of any kind: the objects that its approval would delete. */
export const HELD_OBJECTS_ANNOTATION = "flotilla/held-objects";

/** Set by the shard while a prune, or the app's deletion, would leave some objects: those objects, and why. */
export const SPARED_ANNOTATION = "flotilla/spared";

/** A hold's message without the command that ends it, for a page that has a button for that. */
export function withoutApproveCommand(message: string): string {
  return message.replace(/(: run|; review it with) "flotilla app approve [^"]*"$/, "");
}
