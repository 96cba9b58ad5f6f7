import type { ApiDiff, ApiResourceDiff } from "@flotilla/proto";
import { type ReactElement, useState } from "react";
import { Badge } from "../ui/badge.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { Caveat, Hooks, Revisions } from "./plan.tsx";
import { useReadDiff } from "./read-diff.ts";

const OPEN_AT_FIRST = 10;
const LINE_CLASS: Readonly<Record<string, string>> = { "+": "added", "-": "removed", "@": "muted" };

export function Diff({ diff }: { readonly diff: ApiDiff }): ReactElement {
  const { items, problem, plan } = diff;
  const { outdated, takeNote } = useReadDiff(diff);
  const at = plan && (
    <>
      {" "}
      at <Revisions of={plan.revisions} />
    </>
  );
  if (items.length === 0 && !problem && !plan?.hooks.length && !plan?.caveat)
    return <Empty title="No differences">The cluster says what Git says{at}.</Empty>;
  return (
    <div className="diffs">
      {outdated && (
        <Notice tone="warn" title="Git has moved since you opened this diff">
          <div className="line">
            <span className="grow">
              It was at <Revisions of={outdated} />. What follows is the new diff.
            </span>
            <button type="button" onClick={takeNote}>
              I have read it
            </button>
          </div>
        </Notice>
      )}
      {plan && (
        <>
          <p>
            {items.length === 0 ? "No resource differs from Git" : "Compared with Git"}
            {at}.
          </p>
          <Caveat caveat={plan.caveat} />
          <Hooks hooks={plan.hooks} />
        </>
      )}
      {problem && (
        <Notice tone="bad" title="The last comparison failed, so differences may be missing">
          {problem}
        </Notice>
      )}
      {items.map((item, index) => (
        <ResourceDiff key={item.id} diff={item} startsOpen={index < OPEN_AT_FIRST && !item.spared} />
      ))}
    </div>
  );
}

function ResourceDiff({
  diff,
  startsOpen,
}: {
  readonly diff: ApiResourceDiff;
  readonly startsOpen: boolean;
}): ReactElement {
  const [isOpen, setOpen] = useState(startsOpen);
  const lines = isOpen ? diff.hunks.flatMap(({ header, lines }) => [header, ...lines]) : [];
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Badge word={diff.spared ? "kept" : diff.change} /> <span className="muted">{diff.kind}</span>{" "}
        {diff.name} <span className="muted">{diff.namespace && `in ${diff.namespace}`}</span>
        {diff.spared && ` is no longer in Git, and stays because ${diff.spared}`}
      </summary>
      <pre>
        {lines.map((line, number) => (
          <span key={number} className={LINE_CLASS[line.charAt(0)]}>
            {line}
          </span>
        ))}
      </pre>
    </details>
  );
}
