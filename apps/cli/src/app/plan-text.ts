import type { ApiPlan, ApiResourceDiff, ApiSparedResource, ResourceRef } from "@flotilla/proto";
import { type Colour, paint } from "../output/colour.ts";
import { count, oneLine, printable, resourceLabel } from "../output/text.ts";

const LINE_COLOURS: Readonly<Record<string, Colour>> = { "+": "green", "-": "red" };

export function describeDiff(resource: ApiResourceDiff): string[] {
  const { spared, change } = resource;
  const title = `=== ${resourceLabel(resource)} (${spared ? `not in Git, and kept: ${spared}` : change})`;
  const hunks = (spared ? [] : resource.hunks).flatMap(({ header, lines }) => [
    paint("cyan", oneLine(header)),
    ...lines.map((line) => paint(LINE_COLOURS[line.charAt(0)], printable(line))),
  ]);
  return [paint("bold", oneLine(title)), ...hunks];
}

export function listResources(resources: readonly ResourceRef[]): string[] {
  return resources.map((resource) => `  ${oneLine(resourceLabel(resource))}`);
}

/** A titled list, or nothing if it is empty. */
export function titled(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [oneLine(title), ...lines] : [];
}

export function describeSpared(spared: readonly ApiSparedResource[] = []): string[] {
  return spared.map((one) => oneLine(`Kept: ${resourceLabel(one)}, because ${one.reason}`));
}

export function describeHooks(title: string, hooks: ApiPlan["hooks"]): string[] {
  const when = (type: string): string => (type === "SyncFail" ? "SyncFail, only if the sync fails" : type);
  return titled(
    title,
    hooks.map((hook) => `  ${oneLine(`${resourceLabel(hook)} (${when(hook.type)})`)}`),
  );
}

export function describeDeletions({ deletions }: ApiPlan, prunes: boolean): string[] {
  const amount = count(deletions.length, "resource");
  return titled(
    prunes ? `It deletes ${amount}:` : `With --prune it would also delete ${amount}:`,
    listResources(deletions),
  );
}

/** What a reader must know besides the lists. */
export function describeWarnings({ hold, caveat }: ApiPlan): string[] {
  return [
    ...(hold ? [`Held for approval: ${hold.message}. A sync by hand is not held.`] : []),
    ...(caveat ? [`Note: ${caveat}.`] : []),
  ].map(oneLine);
}
