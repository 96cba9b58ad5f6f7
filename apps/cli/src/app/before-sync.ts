import { outOfTurn, pauseBlockers, standstillOf } from "@flotilla/control";
import { some } from "@flotilla/proto";
import { readSurroundings } from "../hub/surroundings.ts";
import { note } from "../output/print.ts";
import { oneLine } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import type { Batch, Job } from "../wait/job.ts";
import { refuseStandstill } from "../wait/standstill.ts";

/**
 * Asks before a sync would skip a step of a RollingSync, and tells of a pause that it goes past.
 * Each job then calls `admit`, which throws if no shard would ever start its sync.
 */
export async function checkBeforeSync(
  { hub, apps, signal }: Batch,
  options: { readonly dryRun?: boolean; readonly yes?: boolean },
): Promise<{ readonly hasAsked: boolean; admit(job: Job): void }> {
  const around = await readSurroundings(hub, apps, signal);
  const writing = options.dryRun ? [] : apps.filter((app) => !standstillOf(app, around.of(app)));
  const early = writing.flatMap((app) => {
    const reason = outOfTurn(app, around.of(app));
    return reason ? [{ name: app.metadata.name, reason }] : [];
  });
  if (early[0]) {
    const names = some(early.map(({ name }) => name));
    const question = `${early[0].name}: ${early[0].reason}. Sync ${names} ahead of the rollout?`;
    await confirm(oneLine(question), options);
  }
  const pauses = writing.flatMap((app) => pauseBlockers(app, around.of(app)).map(({ message }) => message));
  for (const pause of new Set(pauses)) note(oneLine(`A sync by hand goes ahead, although ${pause}`));
  return { hasAsked: early.length > 0, admit: ({ app }) => refuseStandstill(app, around.of(app)) };
}
