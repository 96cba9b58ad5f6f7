import { type ApiTreeNode, apiAppPath, type ObjectEvents } from "@flotilla/proto";
import type { ReactElement } from "react";
import { get } from "../api/client.ts";
import { usePolled } from "../api/use-polled.ts";
import { Badge } from "../ui/badge.tsx";
import { ago } from "../ui/format.ts";
import { nodeFacts, nodeReasons } from "./tree-rows.ts";

const POLL_MS = 5_000;

type PanelProps = {
  readonly app: { readonly namespace: string; readonly name: string };
  readonly node: ApiTreeNode;
  readonly onClose: () => void;
};

/** One object, with its reasons in full and its recent Events. */
export function ObjectPanel({ app, node, onClose }: PanelProps): ReactElement {
  const title = `${node.kind} ${node.name}`;
  return (
    <section className="object" aria-label={title}>
      <div className="line">
        <h2>{title}</h2>
        <Badge word={node.health?.status} />
        <span className="muted grow">{node.namespace}</span>
        <button type="button" className="quiet" onClick={onClose}>
          Close
        </button>
      </div>
      {nodeReasons(node).map((reason) => (
        <p key={reason}>{reason}</p>
      ))}
      <p className="muted">{nodeFacts(node).join(" · ")}</p>
      {node.uid ? (
        <Events path={`${apiAppPath(app, "events")}?${new URLSearchParams({ uid: node.uid })}`} />
      ) : (
        <p className="muted">It does not exist in the cluster.</p>
      )}
    </section>
  );
}

function Events({ path }: { readonly path: string }): ReactElement {
  const { value, error } = usePolled(get<ObjectEvents>, path, POLL_MS);
  if (error) return <p role="alert">Cannot read its Events: {error.message}</p>;
  if (!value?.items.length) return <p className="muted">{value ? "No recent Events." : "Loading Events…"}</p>;
  return (
    <ul aria-label="Recent Events">
      {value.items.map(({ type, reason, message, count, lastSeenAt }) => (
        <li key={`${reason} ${message} ${lastSeenAt}`}>
          <Badge word={reason} tone={type === "Warning" ? "warn" : "plain"} /> {message}{" "}
          <span className="muted">
            {count > 1 && `${count} times, last `}
            {lastSeenAt && ago(lastSeenAt)}
          </span>
        </li>
      ))}
    </ul>
  );
}
