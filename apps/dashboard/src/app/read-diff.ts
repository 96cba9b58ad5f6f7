import type { ApiDiff } from "@flotilla/proto";
import { useEffect, useState } from "react";

let onView: readonly string[] | undefined;

/** The revisions of the diff that the person is reading, which the open Diff tab may have moved on from. */
export function revisionsBeingRead(): readonly string[] | undefined {
  return onView;
}

/**
 * The Diff tab follows Git, so a commit can replace a diff that has been read. `outdated` then names the
 * revisions that were read, until the person takes note of the new ones. An empty diff is nothing to read.
 */
export function useReadDiff({ items, plan }: ApiDiff): { outdated?: readonly string[]; takeNote(): void } {
  const [read, setRead] = useState<readonly string[]>();
  const hasContent = items.length > 0 || Boolean(plan?.hooks.length);
  if (!read && plan && hasContent) setRead(plan.revisions);
  if (read && plan && !hasContent) setRead(undefined);
  useEffect(() => {
    onView = read;
    return () => {
      onView = undefined;
    };
  }, [read]);
  const hasMoved = plan && read?.join() !== plan.revisions.join();
  return { outdated: hasMoved ? read : undefined, takeNote: () => setRead(plan?.revisions) };
}
