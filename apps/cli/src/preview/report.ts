import {
  type ApiPreview,
  type ApiPreviewApp,
  type ApiPreviewDiff,
  type ApiPreviewFinding,
  groupBy,
  shortRevision,
  shownName,
} from "@flotilla/proto";
import { count } from "../output/text.ts";

/** A string is our own wording. All that comes from a repository, the hub or a tool is `quoted`. */
export type Line = readonly (string | { readonly quoted: string })[];

/** A preview for people, most important first. */
export interface Report {
  readonly title: Line;
  readonly summary: readonly Line[];
  readonly sections: readonly { readonly heading: string; readonly items: readonly Line[] }[];
  readonly diffs: readonly { readonly caption: Line; readonly text: string; readonly isCut: boolean }[];
}

/** The apps that share a diff. */
type Fold = { readonly diff: ApiPreviewDiff; readonly apps: readonly ApiPreviewApp[] };

const NAMES_SHOWN = 5;

export function reportOf(preview: ApiPreview): Report {
  const { base, revision, fleetNamespace } = preview;
  const folds = preview.diffs.map((diff): Fold & { apps: ApiPreviewApp[] } => ({ diff, apps: [] }));
  for (const app of preview.apps) folds[app.diffId]?.apps.push(app);
  const weightOf = ({ diff, apps }: Fold): number => diff.deleted * apps.length;
  folds.sort((a, b) => weightOf(b) - weightOf(a) || b.apps.length - a.apps.length);
  const named = (apps: readonly ApiPreviewApp[]): Line =>
    listed(apps.map((app) => shownName(app, fleetNamespace)));
  const withChange = (change: ApiPreviewApp["change"]): Line[] =>
    Array.from(
      groupBy(
        preview.apps.filter((app) => app.change === change),
        ({ via = "" }) => via,
      ),
      ([via, apps]) => [`${count(apps.length, "app")} of `, { quoted: via }, ": ", ...named(apps)],
    );
  const sections = [
    { heading: "Could not be judged", items: findings(preview.problems, fleetNamespace) },
    { heading: "Would be held", items: findings(preview.holds, fleetNamespace) },
    { heading: "Apps that would be deleted", items: withChange("delete") },
    { heading: "Objects that would be deleted", items: folds.flatMap((fold) => deletionsOf(fold, named)) },
    { heading: "Warnings", items: findings(preview.warnings, fleetNamespace) },
    { heading: "Apps that would be added", items: withChange("create") },
  ];
  return {
    title: titleOf(revision.name, base.name),
    summary: summaryOf(preview),
    sections: sections.filter(({ items }) => items.length > 0),
    diffs: folds.map(({ diff, apps }) => ({
      caption: [...named(apps), ...placesOf(apps), `: ${countsOf(diff)}`],
      text: diff.text,
      isCut: diff.isCut,
    })),
  };
}

export function failureReport({ revision, base }: { revision: string; base: string }, cause: string): Report {
  const summary: Line[] = [["There is no preview, so any app may change: ", { quoted: cause }]];
  return { title: titleOf(revision, base), summary, sections: [], diffs: [] };
}

function titleOf(revision: string, base: string): Line {
  return ["Preview of merging ", { quoted: revision }, " into ", { quoted: base }];
}

function summaryOf(preview: ApiPreview): Line[] {
  const { apps, problems, unchanged, followingOthers, base, revision, merged, caveat } = preview;
  const unjudged = new Set(problems.map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`)).size;
  const clusters = new Set(apps.map(({ cluster }) => cluster)).size;
  const commit = (id: string): Line[number] => ({ quoted: shortRevision(id) });
  const isEmpty = apps.length + unjudged + unchanged === 0;
  const sentences = [
    apps.length > 0 && `${count(apps.length, "app")} on ${count(clusters, "cluster")} would change.`,
    unjudged > 0 && `${unjudged} could not be judged, and may change.`,
    apps.length + unjudged === 0 && (isEmpty ? "No app follows this base." : "No app would change."),
    unchanged > 0 && `${count(unchanged, "app")} would stay the same.`,
    followingOthers > 0 &&
      `Left out: ${count(followingOthers, "app")} on other revisions of this repository.`,
  ];
  const isMerge = merged !== revision.commit;
  return [
    [sentences.filter(Boolean).join(" ")],
    [
      "Compared ",
      commit(base.commit),
      isMerge ? " with the result of merging " : " with ",
      commit(revision.commit),
      ".",
    ],
    // A commit does not say which branch is meant, and the guess decides which apps are looked at.
    ...(base.commit.startsWith(base.name.toLowerCase())
      ? [["The base was taken for ", ...listed(base.refs), "."]]
      : []),
    ...(caveat ? [[{ quoted: caveat }]] : []),
  ];
}

function findings(all: readonly ApiPreviewFinding[], fleetNamespace: string): Line[] {
  const nameOf = (one: ApiPreviewFinding): string =>
    (one.kind === "ApplicationSet" ? "ApplicationSet " : "") + shownName(one, fleetNamespace);
  return Array.from(
    groupBy(all, ({ message }) => message),
    ([message, same]) => [...listed(same.map(nameOf)), ": ", { quoted: message }],
  );
}

function deletionsOf({ diff, apps }: Fold, named: (apps: readonly ApiPreviewApp[]) => Line): Line[] {
  const doomed = diff.deletions.flatMap(({ object, spared }) => (spared === undefined ? [object] : []));
  const spared = groupBy(
    diff.deletions.filter((one) => one.spared !== undefined),
    ({ spared: reason = "" }) => reason,
  );
  const lines = Array.from(
    groupBy(diff.deleted > 0 ? apps : [], ({ prunes }) => (prunes ? "" : " (only by a sync with prune)")),
    ([remark, same]): Line => [
      ...named(same),
      ": ",
      ...listed(doomed, diff.deleted, 2 * NAMES_SHOWN),
      remark,
    ],
  );
  return [
    ...lines,
    ...[...spared].map(
      ([reason, same]): Line => [
        ...named(apps),
        ": not ",
        ...listed(same.map(({ object }) => object)),
        ", which would leave the source and stay: ",
        { quoted: reason },
      ],
    ),
  ];
}

function placesOf(apps: readonly ApiPreviewApp[]): Line {
  const clusters = [...new Set(apps.map(({ cluster }) => cluster))];
  const manual = apps.filter(({ automated }) => !automated).length;
  const remark =
    manual === 0 ? "" : manual === apps.length ? ", synced by hand" : `, ${manual} synced by hand`;
  if (clusters.length > 1) return [`, the same on ${clusters.length} clusters${remark}`];
  return [apps.length > 1 ? `, the same in ${apps.length} apps on ` : " on ", ...listed(clusters), remark];
}

function countsOf({ created, updated, deleted }: ApiPreviewDiff): string {
  const counts = Object.entries({ delete: deleted, create: created, update: updated });
  return (
    counts.flatMap(([verb, amount]) => (amount > 0 ? `${amount} to ${verb}` : [])).join(", ") ||
    "nothing to write"
  );
}

function listed(names: readonly string[], total = names.length, limit = NAMES_SHOWN): Line {
  const shown = names.slice(0, limit);
  const more = total > shown.length ? [` and ${total - shown.length} more`] : [];
  return [
    ...shown.flatMap((quoted, index): Line => (index > 0 ? [", ", { quoted }] : [{ quoted }])),
    ...more,
  ];
}
