import type { ApiDiff, ApiResourceDiff } from "@flotilla/proto";
import { type ReactElement, useState } from "react";
import { Badge } from "../ui/badge.tsx";
import { Empty, Notice } from "../ui/states.tsx";

const OPEN_AT_FIRST = 10;
const LINE_CLASS: Readonly<Record<string, string>> = { "+": "added", "-": "removed", "@": "muted" };

export function Diff({ diff: { items, problem } }: { readonly diff: ApiDiff }): ReactElement {
  if (items.length === 0 && !problem)
    return <Empty title="No differences">The cluster says what Git says.</Empty>;
  return (
    <div className="diffs">
      {problem && (
        <Notice tone="bad" title="The last comparison failed, so differences may be missing">
          {problem}
        </Notice>
      )}
      {items.map((item, index) => (
        <ResourceDiff key={item.id} diff={item} startsOpen={index < OPEN_AT_FIRST} />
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
        <Badge word={diff.change} /> <span className="muted">{diff.kind}</span> {diff.name}{" "}
        <span className="muted">{diff.namespace && `in ${diff.namespace}`}</span>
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
