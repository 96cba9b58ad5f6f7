import { type Assignment, isPartId, type Plan, spanOfId } from "@flotilla/proto";

/*
 * A coordinator of a release without parts takes them for clusters that were removed, and would grant the whole
 * cluster at once, while their owners still write. So the stored plan gives the whole cluster an owner that is no
 * shard's lease. That coordinator revokes it and waits out one lease. The parts' owners have stopped by then,
 * because each must keep reading a plan that upholds its part (see `Holdings.confirmParts`).
 */

const PREFIX = "parts-of-plan-";

export function isPlaceholder(owner: string | undefined): owner is string {
  return owner?.startsWith(PREFIX) ?? false;
}

/** The plan's assignments as the rules see them. */
export function withoutPlaceholders(plan: Plan): Map<string, Assignment> {
  const assignments = new Map(Object.entries(plan.assignments));
  for (const [id, assignment] of assignments) {
    if (isPlaceholder(assignment.owner))
      assignments.set(id, { ...assignment, owner: undefined, releaseFrom: undefined });
  }
  return assignments;
}

/** The assignments to store after `before`. A placeholder that `isRevoked` would hold nobody back, and is replaced. */
export function withPlaceholders(
  assignments: ReadonlyMap<string, Assignment>,
  before: Plan,
  isRevoked: (leaseId: string) => boolean,
): Record<string, Assignment> {
  const stored = Object.fromEntries(assignments);
  for (const [id, { owner }] of assignments) {
    if (!owner || !isPartId(id)) continue;
    const { server } = spanOfId(id);
    const former = before.assignments[server]?.owner;
    const placeholder = isPlaceholder(former) && !isRevoked(former) ? former : PREFIX + (before.sequence + 1);
    const whole = stored[server] ?? { epoch: 0 };
    stored[server] = { ...whole, owner: whole.owner ?? placeholder };
  }
  return stored;
}
