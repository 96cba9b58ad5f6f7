import type { ApiSession } from "@flotilla/proto";
import type { ReactElement } from "react";
import { appKey } from "./api/app-list.ts";
import { type Live, useLive } from "./api/use-live.ts";
import { AppPage } from "./app/page.tsx";
import { AppsPage } from "./apps/page.tsx";
import { AppSetsPage } from "./appsets/list.tsx";
import { AppSetPage } from "./appsets/page.tsx";
import { ClusterPage } from "./cluster/page.tsx";
import { FleetPage } from "./fleet/page.tsx";
import { MigrationPage } from "./migration/page.tsx";
import { Pauses } from "./ui/pauses.tsx";
import { Link, useLocation } from "./ui/router.tsx";
import { Empty, Loading, Notice } from "./ui/states.tsx";
import { Toasts } from "./ui/toasts.tsx";

/** All that a signed-in user sees below the header. Signing out unmounts it, with its data and its toasts. */
export function Pages({ session }: { readonly session: ApiSession }): ReactElement {
  const live = useLive(session.can);
  const { outage } = live;
  const { href, pathname } = useLocation();
  return (
    <Toasts situation={`${outage ? "disconnected" : "connected"} ${href}`}>
      {outage && (
        <div className="outage">
          <Notice tone="bad" title="Disconnected">
            {outage.message} This page has not changed since {outage.since.toLocaleTimeString()}.
            Reconnecting…
          </Notice>
        </div>
      )}
      <div className={outage ? "page outdated" : "page"}>
        {/* An app's own page shows the pauses that cover it. */}
        {pathname !== "/apps/view" && <Pauses pauses={live.fleet?.pauses} />}
        <Page session={session} live={live} />
      </div>
    </Toasts>
  );
}

type PageProps = { readonly session: ApiSession; readonly live: Live };

function Page({ session: { can, namespace: home }, live: { fleet, apps } }: PageProps): ReactElement {
  const { pathname, searchParams } = useLocation();
  const named = { namespace: searchParams.get("namespace") ?? home, name: searchParams.get("name") ?? "" };
  const key = appKey(named);
  const noFleet = <Empty title="No access">Your account may not view the fleet.</Empty>;
  switch (pathname.replace(/\/+$/, "")) {
    case "":
    case "/clusters":
      if (!can.viewFleet) return noFleet;
      if (!fleet) return <Loading what="the fleet" />;
      return <FleetPage fleet={fleet} apps={apps} canManage={can.manageFleet} />;
    case "/apps":
      if (!can.viewApps)
        return <Empty title="No access">Your account may not list Applications in {home}.</Empty>;
      return apps ? <AppsPage apps={apps} home={home} /> : <Loading what="applications" />;
    case "/apps/view":
      return <AppPage key={key} app={named} hint={apps?.get(key)} canManage={can.manageApps} />;
    case "/appsets":
      return <AppSetsPage home={home} />;
    case "/appsets/view":
      return <AppSetPage key={key} set={named} apps={apps} />;
    case "/clusters/view":
      if (!can.viewFleet) return noFleet;
      if (!fleet) return <Loading what="the cluster" />;
      return (
        <ClusterPage name={named.name} fleet={fleet} apps={apps} home={home} canManage={can.manageFleet} />
      );
    case "/migration":
      return can.viewFleet ? <MigrationPage home={home} /> : noFleet;
    default:
      return (
        <Empty title="No such page">
          <Link href="/">Go to the fleet</Link>
        </Empty>
      );
  }
}
