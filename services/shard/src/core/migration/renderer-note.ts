// `RENDERER_ANNOTATION` is three digests: of a trusted renderer, of its last render with that render's input,
// and of the input that the app's status names. The third tells whether another controller has had the app since.
import { type Application, RENDERER_ANNOTATION } from "@flotilla/proto";
import type { Change } from "../draft.ts";
import type { AppSnapshot } from "../snapshot.ts";
import type { Rendered } from "../sources/rendered.ts";
import { lastCompared } from "./last-compared.ts";
import { shortDigest } from "./short-digest.ts";

const digests = new WeakMap<Rendered, string>();

/** Equal where the same input gave the same manifests, under any renderer. */
export function renderDigest(rendered: Rendered): string {
  const { digest, pinned } = rendered;
  const known = digests.get(rendered) ?? shortDigest([digest, pinned.sources, pinned.revisions]);
  digests.set(rendered, known);
  return known;
}

const statusDigests = new WeakMap<Application, string>();

function statusDigest(app: Application): string {
  const known = statusDigests.get(app);
  if (known) return known;
  const { sources, revisions } = lastCompared(app);
  const digest = shortDigest([sources, revisions]);
  statusDigests.set(app, digest);
  return digest;
}

function partsOf({ metadata }: Application): (string | undefined)[] {
  return metadata.annotations?.[RENDERER_ANNOTATION]?.split(":") ?? [];
}

/** The annotation for manifests that are trusted. `followStatus` completes it. */
export function rendererNote(rendered: Rendered): string {
  return `${rendered.renderer}:${renderDigest(rendered)}`;
}

/** Keeps the annotation in step with the status that is about to be saved, unless it was out of step already. */
export function followStatus(stored: Application, next: Application): Change | undefined {
  const [renderer, render, status] = partsOf(next);
  if (!render || (status !== undefined && status !== statusDigest(stored))) return undefined;
  return { annotations: { [RENDERER_ANNOTATION]: `${renderer}:${render}:${statusDigest(next)}` } };
}

/** Whether this renderer is trusted with the app, or this very render was, before or in shadow. */
export function isVouchedFor({ app, memory }: AppSnapshot, rendered: Rendered): boolean {
  const [renderer, render, status] = partsOf(app);
  return (
    [render, memory.shadow?.verified].includes(renderDigest(rendered)) ||
    (renderer === rendered.renderer && status === statusDigest(app))
  );
}
