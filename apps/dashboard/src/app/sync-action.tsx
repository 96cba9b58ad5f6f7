import { type ApiApp, type ApiPlan, apiAppPath, shortRevision } from "@flotilla/proto";
import { type ReactElement, useEffect, useState } from "react";
import { asRequestError, get, post } from "../api/client.ts";
import { Action } from "../ui/action.tsx";
import { count } from "../ui/format.ts";
import { Loading, Notice } from "../ui/states.tsx";
import { Caveat, Hooks, List, Revisions, resourceLabel, Spared } from "./plan.tsx";
import { revisionsBeingRead } from "./read-diff.ts";

type Review = { readonly plan?: ApiPlan; readonly problem?: string };

function reviewOf(plan: ApiPlan): Review {
  const read = revisionsBeingRead();
  if (!read || read.join() === plan.revisions.join()) return { plan };
  const [from, to] = [read, plan.revisions].map((revisions) => revisions.map(shortRevision).join(", "));
  return {
    problem: `Git has moved from ${from} to ${to} since you opened the diff. Read the new diff first.`,
  };
}

/** The plan is read once, when the dialog opens. It never changes under the reader, and the sync is bound to it. */
export function SyncAction({
  app,
  allowed,
}: {
  readonly app: ApiApp;
  readonly allowed: boolean;
}): ReactElement {
  const [openings, setOpenings] = useState(0);
  const [{ plan, problem }, setReview] = useState<Review>({});
  const path = apiAppPath(app, "plan");
  useEffect(() => {
    if (openings === 0) return undefined;
    const life = new AbortController();
    get<ApiPlan>(path, life.signal).then(
      (plan) => life.signal.aborted || setReview(reviewOf(plan)),
      (error: unknown) => life.signal.aborted || setReview({ problem: asRequestError(error).message }),
    );
    return () => life.abort();
  }, [path, openings]);
  return (
    <Action
      label="Sync"
      subject={app.name}
      look="primary"
      allowed={allowed}
      question={`Sync ${app.name} to ${app.cluster}?`}
      refusal={problem}
      isLoading={!plan && !problem}
      onAsk={() => {
        setReview({});
        setOpenings(openings + 1);
      }}
      run={(fields) =>
        post(apiAppPath(app, "sync"), {
          prune: fields.has("prune"),
          dryRun: fields.has("dryRun"),
          plan: { id: plan?.id, revisions: plan?.revisions },
        })
      }
    >
      {plan ? <SyncPlan app={app} plan={plan} /> : openings > 0 && <Loading what="what the sync would do" />}
    </Action>
  );
}

function SyncPlan({ app, plan }: { readonly app: ApiApp; readonly plan: ApiPlan }): ReactElement {
  const [prunes, setPrunes] = useState(false);
  const [isDryRun, setDryRun] = useState(false);
  const { revisions, changes, deletions, hold } = plan;
  const latest = app.sources.flatMap(({ revision }) => revision ?? []);
  const hasMoved = latest.length > 0 && latest.join() !== revisions.join();
  const amount = count(deletions.length, "resource");
  return (
    <>
      <p>
        {isDryRun ? "Checks" : "Deploys"} revision <Revisions of={revisions} />.
        {changes.length + deletions.length === 0 && " No resource would change."}
      </p>
      {hasMoved && (
        <Notice tone="warn" title="Git has moved">
          It is now at <Revisions of={latest} />, which this sync does not deploy. Cancel to review that.
        </Notice>
      )}
      {hold && (
        <Notice tone="warn" title="Auto-sync is held for approval">
          It is held because {hold.message}. A sync by hand goes ahead without that approval.
        </Notice>
      )}
      {app.syncCaution && (
        <Notice tone="warn" title="Before you sync">
          {app.syncCaution}
        </Notice>
      )}
      <Caveat caveat={plan.caveat} />
      <label className="check">
        <input type="checkbox" name="prune" onChange={(event) => setPrunes(event.target.checked)} /> Prune:
        delete what Git no longer has
      </label>
      <label className="check">
        <input type="checkbox" name="dryRun" onChange={(event) => setDryRun(event.target.checked)} /> Dry run:
        change nothing
      </label>
      <List
        title={
          prunes
            ? `${isDryRun ? "Would delete" : "Deletes"} ${amount}`
            : `Leaves ${amount} that Git no longer has`
        }
        lines={deletions.map(resourceLabel)}
      />
      <Spared spared={plan.spared} />
      <List
        title={`${isDryRun ? "Would change" : "Changes"} ${count(changes.length, "resource")}`}
        lines={changes.map((one) => resourceLabel(one) + (one.change === "create" ? " (new)" : ""))}
      />
      {!isDryRun && <Hooks hooks={plan.hooks} />}
    </>
  );
}
