import {
  API_ROOT,
  type ApiAppMigration,
  type ApiMigration,
  type ApiMigrationApp,
  type ApiMigrationCluster,
  apiAppPath,
  type SetVerdict,
  shownName,
  some,
  VERDICTS,
} from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { describeDiff } from "../app/plan-text.ts";
import { aboutApp } from "../coordinator/apps.ts";
import { Coordinator } from "../coordinator/client.ts";
import { describeFinding, diagnose } from "../doctor/doctor.ts";
import type { Finding } from "../doctor/finding.ts";
import { readInstallation } from "../doctor/installation.ts";
import { withHub } from "../hub/connect.ts";
import { parseAppName } from "../hub/names.ts";
import { paint } from "../output/colour.ts";
import { present, sections } from "../output/print.ts";
import { type Column, fields, table } from "../output/table.ts";
import { count, oneLine } from "../output/text.ts";
import { unavailable } from "../program/errors.ts";
import type { CoordinatorOptions, HubOptions, OutputOptions } from "../program/options.ts";

type StatusOptions = HubOptions & CoordinatorOptions & OutputOptions & { readonly cluster?: string };

const PENDING_SHOWN = 10;

const CLUSTER_COLUMNS: readonly Column<ApiMigrationCluster>[] = [
  { header: "CLUSTER", value: ({ name }) => name },
  { header: "CONTROLLER", value: ({ controller }) => controller },
  ...VERDICTS.map((verdict) => ({
    header: verdict.toUpperCase(),
    value: (one: ApiMigrationCluster) => one[verdict],
  })),
];

export async function status(app: string | undefined, options: StatusOptions): Promise<void> {
  const coordinator = new Coordinator(options);
  if (app !== undefined) return statusOfApp(coordinator, app, options);
  const { cluster, namespace, output } = options;
  const query = cluster === undefined ? "" : `?${new URLSearchParams({ cluster })}`;
  const [migration, findings] = await Promise.all([
    coordinator.get<ApiMigration>(`${API_ROOT}/migration${query}`),
    doctorsFindings(options),
  ]);
  if (cluster !== undefined && migration.clusters.length === 0)
    throw unavailable(`cluster "${cluster}" is not registered`);
  const wide = output === "wide";
  const { apps, causes, applicationSets } = migration;
  const nameOf = (one: ApiMigrationApp | SetVerdict): string => shownName(one, namespace);
  const totals = VERDICTS.map(
    (verdict) => `${apps.filter((one) => one.verdict === verdict).length} ${verdict}`,
  );
  const pending = apps.filter(({ verdict }) => verdict === "pending");
  const listed = wide ? apps : pending.slice(0, PENDING_SHOWN);
  const appColumns: Column<ApiMigrationApp>[] = [
    { header: "APP", value: nameOf },
    { header: "CLUSTER", value: (one) => one.cluster },
    { header: "VERDICT", value: ({ verdict }) => verdict },
    { header: "REASON", value: ({ reason }) => reason },
  ];
  await present(output, { ...migration, findings }, () =>
    sections(
      table(CLUSTER_COLUMNS, migration.clusters),
      ...causes.map(({ cause, apps: amount, example }) => [
        paint(
          "bold",
          `Cause ${cause}, ${count(amount, "app")}: ${oneLine(some(apps.filter((one) => one.cause === cause).map(nameOf), 5))}`,
        ),
        `  ${oneLine(example)}`,
      ]),
      listed.length > 0 ? table(appColumns, listed) : [],
      describeSets(applicationSets, nameOf),
      ...findings
        .filter(({ level }) => wide || level !== "note")
        .map((finding) => describeFinding(finding, wide)),
      [
        `${count(apps.length, "app")}: ${totals.join(", ")}.${causes.length > 0 ? " For a diff, run: flotilla migrate status APP" : ""}`,
      ],
    ),
  );
}

function describeSets(
  { controller, problem, items }: ApiMigration["applicationSets"],
  nameOf: (set: SetVerdict) => string,
): string[] {
  const others = items.filter(({ verdict }) => verdict !== "same");
  const summary =
    controller === "flotilla" ? "" : `; ${items.length - others.length} of ${items.length} the same`;
  return [
    oneLine(`ApplicationSets: ${problem ?? `controlled by ${controller}${summary}`}`),
    ...others.flatMap((set) => [
      oneLine(`${nameOf(set)} (${set.verdict}): ${set.reason}`),
      ...fields(
        (["creates", "changes", "deletes"] as const).map((verb) => [`  ${verb}`, some(set[verb], 10)]),
      ),
    ]),
  ];
}

/** That Argo CD runs is no finding here. A hub that cannot be read is one, since the verdicts do not need it. */
async function doctorsFindings(options: HubOptions): Promise<Finding[]> {
  try {
    return diagnose(await withHub(options, readInstallation)).filter(
      ({ code }) => code !== "argo-controllers",
    );
  } catch (error) {
    const message = "The hub could not be read, so the checks of flotilla doctor are missing";
    return [
      {
        level: "warning",
        code: "not-checked",
        message,
        advice: "Pass --kubeconfig.",
        subjects: [describeError(error)],
      },
    ];
  }
}

async function statusOfApp(coordinator: Coordinator, name: string, options: StatusOptions): Promise<void> {
  const app = parseAppName(name, options.namespace);
  const answer = await aboutApp(
    coordinator,
    app,
    coordinator.get<ApiAppMigration>(apiAppPath(app, "migration")),
  );
  const { verdict, reason, cause, items } = answer;
  await present(options.output, answer, () =>
    sections(
      fields([
        ["Verdict", verdict],
        ["Reason", reason],
        ["Cause", cause],
      ]),
      ...items.map(describeDiff),
    ),
  );
}
