import { type ApiPlan, type ApiSparedResource, type ResourceRef, shortRevision } from "@flotilla/proto";
import type { ReactElement } from "react";
import { count } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";
import "../styles/plan.css";

export function Revisions({ of }: { readonly of: readonly string[] }): ReactElement {
  return <code title={of.join(", ")}>{of.map(shortRevision).join(", ")}</code>;
}

export function resourceLabel({ kind, namespace, name }: ResourceRef): string {
  return `${kind} ${namespace && `${namespace}/`}${name}`;
}

/** Nothing is drawn for an empty list. */
export function List({
  title,
  lines,
}: {
  readonly title: string;
  readonly lines: readonly string[];
}): ReactElement | null {
  if (lines.length === 0) return null;
  return (
    <section className="plan-list" aria-label={title}>
      <strong>{title}</strong>
      <pre>{lines.join("\n")}</pre>
    </section>
  );
}

export function Spared({ spared = [] }: { readonly spared?: readonly ApiSparedResource[] }): ReactElement {
  return (
    <List
      title={`Keeps ${count(spared.length, "resource")}`}
      lines={spared.map((one) => `${resourceLabel(one)}: ${one.reason}`)}
    />
  );
}

export function Hooks({ hooks }: Pick<ApiPlan, "hooks">): ReactElement {
  const when = (type: string): string => (type === "SyncFail" ? "SyncFail, only if the sync fails" : type);
  return (
    <List
      title={`A sync runs ${count(hooks.length, "hook")}`}
      lines={hooks.map((hook) => `${resourceLabel(hook)} (${when(hook.type)})`)}
    />
  );
}

export function Caveat({ caveat }: Pick<ApiPlan, "caveat">): ReactElement | null {
  return caveat ? (
    <Notice tone="warn" title="This may be incomplete">
      {caveat}
    </Notice>
  ) : null;
}
