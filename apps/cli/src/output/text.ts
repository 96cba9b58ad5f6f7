import { shortRevision } from "@flotilla/proto";
/** Replaces control characters, so that text from a cluster or a repository cannot drive the terminal or reorder a line. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu, "\uFFFD");
}

export function oneLine(text: string): string {
  return printable(text.trim().replace(/\s*[\r\n]\s*/g, " "));
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86_400)}d`;
}

export function ago(time: string | undefined, nowMs = Date.now()): string | undefined {
  return time ? `${duration(nowMs - Date.parse(time))} ago` : undefined;
}

/** `Deployment prod/web`, or `Namespace prod`. */
export function resourceLabel({
  kind,
  namespace,
  name,
}: {
  kind?: string;
  namespace?: string;
  name?: string;
}): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

export function shortRevisions(revisions: readonly string[]): string {
  return revisions.map(shortRevision).join(",");
}
