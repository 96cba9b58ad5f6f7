import {
  controllerSettings,
  generate,
  hubSources,
  jqPathsWith,
  type Preview,
  previewSet,
  repoAccess,
  type SetDefinition,
  validatorFor,
} from "@flotilla/appset";
import { compactApplication, type Hub } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import type { Application, ApplicationSet } from "@flotilla/proto";
import { abortable, systemClock } from "@flotilla/runtime";
import { ScriptRunner } from "@flotilla/scripting";
import { withHub } from "../hub/connect.ts";
import { loadHub } from "../hub/load.ts";
import { paint } from "../output/colour.ts";
import { present, sections } from "../output/print.ts";
import { oneLine } from "../output/text.ts";
import { deadline } from "../program/deadline.ts";
import { ExitCode } from "../program/errors.ts";
import type { HubOptions, OutputOptions, TimeoutOptions } from "../program/options.ts";
import { LocalGit } from "./local-git.ts";
import { readSets } from "./read-sets.ts";

const VALUE_LENGTH = 100;

export async function preview(
  file: string,
  options: HubOptions & OutputOptions & TimeoutOptions,
): Promise<void> {
  const signal = deadline(options.timeout);
  const sets = await abortable(readSets(file, options.namespace), signal);
  const git = new LocalGit(signal);
  const previews: Preview[] = [];
  await withHub(options, async ({ kube, namespace }) => {
    const hub = await loadHub(kube, namespace, signal);
    for (const set of sets) previews.push(await previewOnHub(set, hub, git, signal));
  }).finally(() => git.close());
  await present(options.output, previews, () => sections(...previews.map(describe)));
  if (previews.some(({ skipped }) => skipped.length > 0)) process.exitCode = ExitCode.failed;
}

async function previewOnHub(
  definition: SetDefinition,
  hub: Hub,
  git: LocalGit,
  signal: AbortSignal,
): Promise<Preview> {
  const { name, namespace } = definition.metadata;
  const settings = controllerSettings(hub.settings.params, hub.namespace, hub.settings.acceptedFields);
  const reader = git.reader((url) => repoAccess(hub, definition, url).credentials, settings);
  const generation = await generate(definition, hubSources(hub, reader, false, signal), settings, signal);
  signal.throwIfAborted();
  if (generation.kind === "failed")
    throw new Error(`${name} would change nothing, because ${generation.message}`);
  const stored = await hub.client.find<ApplicationSet>(Kinds.applicationSet, { namespace, name }, { signal });
  const existing = await hub.client.list<Application>(Kinds.application, { namespace, signal });
  return previewSet(definition, stored, existing.items.map(compactApplication), {
    generation,
    settings,
    signal,
    validate: validatorFor(hub),
    jqPaths: jqPathsWith(new ScriptRunner(systemClock)),
  });
}

function shown(value: unknown): string {
  const json = JSON.stringify(value) ?? "(none)";
  return json.length > VALUE_LENGTH ? `${json.slice(0, VALUE_LENGTH)}…` : json;
}

function describe(preview: Preview): string[] {
  const { name, create, change, delete: doomed, skipped, unchanged, hold, warning } = preview;
  const target = ({ destination: { name, server, namespace } }: Application["spec"]): string =>
    [name ?? server, namespace].filter(Boolean).join(", ");
  return [
    `${name}: ${create.length} to create, ${change.length} to change, ${doomed.length} to delete, ${unchanged} unchanged`,
    ...create.map(({ metadata, spec }) => paint("green", oneLine(`+ ${metadata.name} (${target(spec)})`))),
    ...change.flatMap(({ name, fields }) => [
      paint("yellow", `~ ${name}`),
      ...fields.map(({ path, from, to }) => `    ${oneLine(`${path}: ${shown(from)} -> ${shown(to)}`)}`),
    ]),
    ...doomed.map((name) => paint("red", `- ${name}`)),
    ...skipped.map(({ name, reason }) => oneLine(`! ${name} is skipped: ${reason}`)),
    ...(warning ? [paint("yellow", oneLine(`Warning: ${warning}.`))] : []),
    ...(hold ? [`The deletions would wait for approval, because ${hold}.`] : []),
  ];
}
