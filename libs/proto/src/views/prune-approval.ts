/**
 * Set on an Application by its shard while a large automated prune is held. The value is a digest of
 * the exact objects (UIDs included); they are among the `status.resources` marked `requiresPruning`.
 */
export const PRUNE_HELD_ANNOTATION = "flotilla/prune-held";

/**
 * Set by a person, to the value of `PRUNE_HELD_ANNOTATION`. It approves that set and no other, and the
 * shard removes it when the sync ends.
 */
export const PRUNE_APPROVED_ANNOTATION = "flotilla/prune-approved";
