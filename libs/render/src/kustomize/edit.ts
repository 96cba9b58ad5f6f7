import type { KustomizeSource } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";

export type Kustomization = Record<string, unknown>;
type Expand = (text: string) => string;

/** The arguments of each `kustomize edit` that applies a source's options, in the order of Argo CD's. */
export function editCommands(options: KustomizeSource, expand: Expand): string[][] {
  const { images = [], replicas = [], components = [] } = options;
  const edit = (command: string, values: (string | undefined)[], flags = {}): string[][] => {
    const given = values.filter((value) => value !== undefined);
    const switches = Object.entries(flags).flatMap(([flag, isOn]) => (isOn ? `--${flag}` : []));
    return given.length > 0 ? [["edit", ...command.split(" "), ...switches, "--", ...given]] : [];
  };
  const annotations = pairs(options.commonAnnotations, options.commonAnnotationsEnvsubst ? expand : String);
  return [
    ...edit("set nameprefix", [options.namePrefix || undefined]),
    ...edit("set namesuffix", [options.nameSuffix || undefined]),
    ...edit("set image", images.map(expand)),
    ...edit("set replicas", replicas.map(replica)),
    ...edit("add label", pairs(options.commonLabels, expand), {
      force: options.forceCommonLabels,
      "without-selector": options.labelWithoutSelector,
      "include-templates": options.labelIncludeTemplates,
    }),
    ...edit("add annotation", annotations, { force: options.forceCommonAnnotations }),
    ...edit("set namespace", [options.namespace || undefined]),
    ...edit("add component", components),
  ];
}

/** Argo CD appends a source's patches to the file itself, since no `kustomize edit` takes all their fields. */
export function withPatches(kustomization: Kustomization, { patches = [] }: KustomizeSource): Kustomization {
  if (patches.length === 0) return kustomization;
  const own = kustomization.patches ?? [];
  if (!Array.isArray(own)) throw new RepoError("render", "the kustomization's patches are not a list");
  return { ...kustomization, patches: [...own, ...patches] };
}

/** Rewrites an error of `kustomize edit` for someone who writes an Application. */
export function explainEdit(error: unknown): never {
  if (!(error instanceof RepoError)) throw error;
  const message = error.message
    .replace(/ Usage: kustomize edit .*/s, "")
    .replace(/(label .* already in kustomization file).*/s, "$1; set forceCommonLabels to replace it")
    .replace(
      /(annotation .* already in kustomization file).*/s,
      "$1; set forceCommonAnnotations to replace it",
    )
    .replace(/--without-selector flag must .*/s, "labelIncludeTemplates needs labelWithoutSelector")
    .replace(
      /invalid format of image.*/s,
      "each of kustomize.images needs a tag, a digest or the form old=new",
    );
  throw message === error.message ? error : new RepoError("invalid", message);
}

function pairs(values: Readonly<Record<string, string>> = {}, expand: Expand): string[] {
  return Object.entries(values).map(([key, value]) => `${key}:${expand(value)}`);
}

function replica({ name, count }: { name: string; count: string | number }): string {
  if (!/^[-+]?\d+$/.test(String(count)))
    throw new RepoError("invalid", `the replica count of ${name} is not a number`);
  return `${name}=${Number(count)}`;
}
