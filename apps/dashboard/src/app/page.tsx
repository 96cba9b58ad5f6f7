import {
  type ApiApp,
  type ApiDiff,
  type ApiTree,
  type ApiWhy,
  apiAppPath,
  shortRevision,
} from "@flotilla/proto";
import type { ReactElement } from "react";
import { get, getPages } from "../api/client.ts";
import { usePolled } from "../api/use-polled.ts";
import { Badge } from "../ui/badge.tsx";
import { ago } from "../ui/format.ts";
import { appSetUrl, appUrl, clusterAppsUrl, Link, useLocation, useTitle } from "../ui/router.tsx";
import { Fact, Loaded } from "../ui/states.tsx";
import { AppActions, HeldDeletion, HeldRender } from "./actions.tsx";
import { Diff } from "./diff.tsx";
import { Problems } from "./problems.tsx";
import { History, LastSync } from "./syncs.tsx";
import { Tree } from "./tree.tsx";

/** Pods come and go without a change to the Application, so the stream alone would not show them. */
const POLL_MS = 3_000;
const TABS = { tree: "Resources", diff: "Diff", sync: "Last sync", history: "History" } as const;

type PageProps = {
  readonly app: { readonly namespace: string; readonly name: string };
  /** Changes when the stream says that the app has. */
  readonly hint: unknown;
  readonly canManage: boolean;
};
type PartProps = { readonly app: ApiApp; readonly hint: unknown };

export function AppPage({ app: wanted, hint, canManage }: PageProps): ReactElement {
  useTitle(wanted.name);
  const polled = usePolled(get<ApiApp>, apiAppPath(wanted), POLL_MS, hint);
  return (
    <Loaded what="the application" polled={polled}>
      {(app) => (
        <>
          <div className="line">
            <h1>{app.name}</h1>
            <Badge word={app.sync} />
            <Badge word={app.health} />
            {app.paused && <Badge word="Paused" tone="warn" />}
            {app.attention && <Badge word="Needs attention" tone="bad" />}
            {app.deleting && <Badge word="Deleting" tone="bad" />}
            <span className="grow" />
            <AppActions app={app} allowed={canManage} />
          </div>
          <HeldDeletion app={app} allowed={canManage} />
          <HeldRender app={app} allowed={canManage} />
          <Overview app={app} hint={hint} />
          <Views app={app} hint={hint} />
        </>
      )}
    </Loaded>
  );
}

/** `why` adds what only the app's shard can tell, but it is slow where that shard is silent. */
function Overview({ app, hint }: PartProps): ReactElement {
  const { value, error } = usePolled(get<ApiWhy>, apiAppPath(app, "why"), POLL_MS, hint);
  const why = error ? undefined : value;
  return (
    <>
      <Problems app={app} blockers={why?.blockers ?? app.blockers} />
      <Summary app={app} lookupAgeMs={why?.lookupAgeMs} />
    </>
  );
}

function Summary({ app, lookupAgeMs }: Pick<PartProps, "app"> & Pick<ApiWhy, "lookupAgeMs">): ReactElement {
  return (
    <dl className="card facts">
      <Fact title="Destination">
        <Link href={clusterAppsUrl(app.cluster)}>{app.cluster}</Link> {app.destinationNamespace}
      </Fact>
      <Fact title={app.sources.length > 1 ? "Sources" : "Source"}>
        {app.sources.map((source) => (
          <div key={JSON.stringify(source)}>
            {source.repoURL} <strong>{source.chart ?? source.path}</strong>{" "}
            <span className="muted">{source.targetRevision || "HEAD"}</span>{" "}
            <code>{shortRevision(source.revision ?? "")}</code>
          </div>
        ))}
      </Fact>
      <Fact title="Project">{app.project}</Fact>
      {app.set && (
        <Fact title="ApplicationSet">
          <Link href={appSetUrl({ namespace: app.namespace, name: app.set })}>{app.set}</Link>
        </Fact>
      )}
      <Fact title="Sync policy">{app.automated ? "Automated" : "Manual"}</Fact>
      <Fact title="Shard">{app.shard ?? "none"}</Fact>
      <Fact title="Compared">{app.reconciledAt ? ago(app.reconciledAt) : "never"}</Fact>
      {lookupAgeMs !== undefined && (
        <Fact title="Looked up">{ago(new Date(Date.now() - lookupAgeMs).toISOString())}</Fact>
      )}
    </dl>
  );
}

function Views({ app, hint }: PartProps): ReactElement {
  const wanted = useLocation().searchParams.get("tab");
  const tab = Object.keys(TABS).find((name) => name === wanted) ?? "tree";
  return (
    <section className="card flush tall">
      <nav className="tabs" aria-label="Views">
        {Object.entries(TABS).map(([name, title]) => (
          <Link
            key={name}
            href={`${appUrl(app)}&tab=${name}`}
            aria-current={name === tab ? "page" : undefined}
          >
            {title}
          </Link>
        ))}
      </nav>
      {tab === "tree" && <TreeView app={app} hint={hint} />}
      {tab === "diff" && <DiffView app={app} hint={hint} />}
      {tab === "sync" && <LastSync operation={app.lastOperation} />}
      {tab === "history" && <History history={app.history} />}
    </section>
  );
}

function TreeView({ app, hint }: PartProps): ReactElement {
  const polled = usePolled(getPages<ApiTree>, apiAppPath(app, "tree"), POLL_MS, hint);
  return (
    <Loaded what="the resources" polled={polled}>
      {(tree) => <Tree app={app} tree={tree} />}
    </Loaded>
  );
}

function DiffView({ app, hint }: PartProps): ReactElement {
  const polled = usePolled(getPages<ApiDiff>, apiAppPath(app, "diff"), POLL_MS, hint);
  return (
    <Loaded what="the diff" polled={polled}>
      {(diff) => <Diff diff={diff} />}
    </Loaded>
  );
}
