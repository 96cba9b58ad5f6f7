import { type ApiAppSummary, type AttentionReason, isOperatingPhase } from "@flotilla/proto";
import type { ReactElement } from "react";
import { Badge } from "../ui/badge.tsx";

const WORDS: Readonly<Record<AttentionReason, string>> = {
  "cluster-unreachable": "Unreachable",
  "deletion-held": "Needs approval",
  "render-held": "Needs approval",
  error: "Error",
  "sync-failed": "Sync failed",
  degraded: "Failing",
  rollout: "In no step",
  "files-skipped": "Files skipped",
};
const FAULTS: readonly AttentionReason[] = ["cluster-unreachable", "error", "sync-failed", "degraded"];

/** What an app is doing or waiting for, in one cell. */
export function Activity({ app }: { readonly app: ApiAppSummary }): ReactElement {
  const { attention: [reason] = [], operation, blocker, paused, problem } = app;
  const isUnderWay = isOperatingPhase(operation);
  const text = [...new Set([blocker?.message ?? problem, paused])].filter(Boolean).join("; ");
  return (
    <>
      {paused && <Badge word="Paused" tone="warn" />}{" "}
      {reason ? (
        <Badge word={WORDS[reason]} tone={FAULTS.includes(reason) ? "bad" : "warn"} />
      ) : (
        isUnderWay && <Badge word={operation} />
      )}{" "}
      <span className="muted" title={text}>
        {text}
      </span>
    </>
  );
}
