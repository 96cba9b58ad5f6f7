import { setFieldProblems } from "@flotilla/appset";
import {
  demandOn,
  integrityProblem,
  projectFieldProblems,
  syncWindowFaults,
  unknownFieldProblems,
} from "@flotilla/engine";
import { ACCEPTED_FIELDS_KEY, type Application, projectOf, shownName, sourcesOf } from "@flotilla/proto";
import type { Finding } from "./finding.ts";
import type { Installation } from "./installation.ts";

/** Projects are reported by themselves, and not once for each of their apps. */
const NO_PROJECT = { name: "", spec: {} };

export function checkFields({ namespace, apps, appSets, appProjects, settings }: Installation): Finding[] {
  const { acceptedFields } = settings;
  const projects = appProjects.map(({ metadata, spec }) => ({ name: metadata.name, spec }));
  const named = (metadata: { name: string; namespace: string }, problems: readonly string[]): string[] =>
    problems.map((problem) => `${shownName(metadata, namespace)}: ${problem}`);
  const overlapsOf = ({ spec }: Application): (string | undefined)[] => {
    const project = projects.find(({ name }) => name === projectOf(spec));
    return project ? sourcesOf(spec).map((source) => demandOn(project, source).problem) : [];
  };
  const faults = projects.map(syncWindowFaults);
  return [
    {
      level: "blocker",
      code: "unknown-field",
      message:
        "Nothing is applied, pruned or generated for a spec with a field that Flotilla does not implement",
      advice: `Put a field in ${ACCEPTED_FIELDS_KEY} only if it is safe to ignore.`,
      subjects: [
        ...projects.flatMap((project) => projectFieldProblems(project, acceptedFields)),
        ...appSets.flatMap(({ metadata, spec }) => named(metadata, setFieldProblems(spec, acceptedFields))),
        ...apps.flatMap((app) => named(app.metadata, unknownFieldProblems(app, NO_PROJECT, acceptedFields))),
      ],
    },
    {
      level: "blocker",
      code: "source-integrity",
      message:
        "No Git source is read under a sourceIntegrity that is malformed, or that has two policies for it",
      advice: "Correct the project.",
      subjects: [...new Set([...projects.map(integrityProblem), ...apps.flatMap(overlapsOf)])].filter(
        (problem) => problem !== undefined,
      ),
    },
    {
      level: "warning",
      code: "ignored-signature-keys",
      message: "As in Argo CD, signatureKeys have no effect in a project that sets sourceIntegrity.git",
      advice: "Put those keys in a policy.",
      subjects: projects
        .filter(({ spec }) => spec.signatureKeys?.length && spec.sourceIntegrity?.git)
        .map(({ name }) => name),
    },
    {
      level: "blocker",
      code: "sync-window",
      message: "A sync window that is invalid blocks every sync of the apps that it names",
      advice: "Correct or remove it.",
      subjects: faults.flatMap(({ errors }) => errors),
    },
    {
      level: "warning",
      code: "window-time-zone",
      message: "These sync windows run in UTC, as they do under Argo CD",
      advice: "Correcting the name moves the window.",
      subjects: faults.flatMap(({ warnings }) => warnings),
    },
  ];
}
