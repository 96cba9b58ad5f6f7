import { type ApiApp, apiAppPath, isOperatingPhase } from "@flotilla/proto";
import type { ReactElement } from "react";
import { post } from "../api/client.ts";
import { Action } from "../ui/action.tsx";
import { count } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";
import { List, resourceLabel, Spared } from "./plan.tsx";
import { SyncAction } from "./sync-action.tsx";

type ActionsProps = { readonly app: ApiApp; readonly allowed: boolean };

export function AppActions({ app, allowed }: ActionsProps): ReactElement {
  const refresh = (hard: boolean) => (): ReturnType<typeof post> =>
    post(apiAppPath(app, "refresh"), { hard });
  const isSyncing = isOperatingPhase(app.operation);
  return (
    <>
      <Action label="Refresh" subject={app.name} allowed={allowed} run={refresh(false)} />
      <Action label="Hard refresh" subject={app.name} allowed={allowed} run={refresh(true)} />
      {/* The keys close an open question when the other action takes its place. */}
      {isSyncing ? (
        <Action
          key="terminate"
          label="Terminate"
          subject={app.name}
          look="danger"
          allowed={allowed}
          question={`Terminate the sync of ${app.name}?`}
          run={() => post(apiAppPath(app, "terminate"))}
        >
          <p>Running hooks are deleted. What has been applied stays.</p>
        </Action>
      ) : (
        <SyncAction app={app} allowed={allowed} />
      )}
    </>
  );
}

export function HeldDeletion({ app, allowed }: ActionsProps): ReactElement | null {
  if (!app.heldDeletion) return null;
  const { id, message, resources, spared, deletesApp } = app.heldDeletion;
  return (
    <Notice tone="warn" title="A deletion waits for approval">
      <div className="line">
        <span className="grow">{message}</span>
        {/* If the set changes while it is being read, the key closes the question. */}
        <Action
          key={id}
          label="Approve"
          subject={app.name}
          look="danger"
          allowed={allowed}
          question={`Delete ${count(resources.length, "resource")} from ${app.cluster}${deletesApp ? `, and the app ${app.name}` : ""}?`}
          run={() => post(apiAppPath(app, "approve"), { id })}
        >
          <List
            title={deletesApp ? "Deletes the app, and these" : "Deletes"}
            lines={resources.map(resourceLabel)}
          />
          <Spared spared={spared} />
        </Action>
      </div>
    </Notice>
  );
}

export function HeldRender({ app, allowed }: ActionsProps): ReactElement | null {
  if (!app.heldRender) return null;
  const { id, message } = app.heldRender;
  return (
    <Notice tone="warn" title="Auto-sync is held, because the app renders differently">
      <div className="line">
        <span className="grow">{message}. The Diff tab shows it.</span>
        <Action
          key={id}
          label="Approve"
          subject={app.name}
          look="danger"
          allowed={allowed}
          question={`Let ${app.name} be synced to ${app.cluster} as it renders now?`}
          run={() => post(apiAppPath(app, "approve"), { id })}
        >
          <p>{message}.</p>
        </Action>
      </div>
    </Notice>
  );
}
