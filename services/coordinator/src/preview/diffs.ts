import { createHash } from "node:crypto";
import { maskSecretStates, scrubSecretValues } from "@flotilla/engine";
import {
  type ApiPreviewDiff,
  isRecord,
  type KubeObject,
  LAST_APPLIED_ANNOTATION,
  type ResourceRef,
} from "@flotilla/proto";
import { yieldToEventLoop } from "@flotilla/runtime";
import { LRUCache } from "lru-cache";
import { withHunks } from "../api/views/diff.ts";
import { isDeleted, type ObjectChange } from "./objects.ts";

/** In characters. */
const DIFF_LIMITS = { ofOne: 256 * 1024, ofAll: 8 * 1024 * 1024 };
const DELETIONS_LISTED = { usually: 200, whenFull: 5 };
const MAX_LABEL_LENGTH = 400;
/** An object is masked and compared in one turn of the loop that renews leadership. These keep that turn short. */
const MAX_YAML_LENGTH = 2 * 1024 * 1024;
const MAX_SCRUBBING = 32 * 1024 * 1024;
const TOO_LARGE = "@@ too large to show @@\n";

/** Such as `Deployment.apps web`. The app's own namespace is left out, so that diffs fold across namespaces. */
export function labelOf({ group, kind, namespace, name }: ResourceRef, ownNamespace: string): string {
  const place = namespace && namespace !== ownNamespace ? `${namespace}/` : "";
  return `${kind}${group && `.${group}`} ${place}${name}`
    .replace(/\p{Cc}/gu, "\uFFFD")
    .slice(0, MAX_LABEL_LENGTH);
}

/** The diffs of one preview. Equal ones are one value, and together they stay within a limit. */
export class Diffs {
  readonly #byDigest = new Map<string, ApiPreviewDiff>();
  /** An add-on has the same objects on hundreds of clusters, and a large CRD takes long to compare. */
  readonly #hunks = new LRUCache<string, string>({
    maxSize: 2 * 1024 * 1024,
    sizeCalculation: ({ length }) => length + 128,
  });
  #room: number;

  constructor(
    private readonly sensitiveAnnotations: readonly string[],
    private readonly limits = DIFF_LIMITS,
  ) {
    this.#room = limits.ofAll;
  }

  /** Undefined if the objects differ in nothing that a sync would write. */
  async of(
    changes: readonly ObjectChange[],
    ownNamespace: string,
    signal: AbortSignal,
  ): Promise<ApiPreviewDiff | undefined> {
    const shown: { change: ObjectChange; label: string }[] = [];
    const hash = createHash("sha256");
    let text = "";
    let hasGap = false;
    for (const change of changes) {
      await yieldToEventLoop();
      signal.throwIfAborted();
      const { hunks, identity } = this.#hunksOf(change);
      if (!hunks) continue;
      const label = labelOf(change.ref, ownNamespace);
      const [from, to] = [change.before, change.after].map((object) => (object ? label : "/dev/null"));
      const header = `--- ${from}\n+++ ${to}\n`;
      shown.push({ change, label });
      hash.update(header).update(identity).update(`${change.spared}\0`);
      hasGap ||= hunks === TOO_LARGE;
      if (text.length <= this.limits.ofOne) text += header + hunks;
    }
    if (shown.length === 0) return undefined;
    const deletions = shown.flatMap(({ change: { after, spared }, label }) =>
      after ? [] : [{ object: label, spared: spared?.slice(0, MAX_LABEL_LENGTH) }],
    );
    const digest = hash.digest("base64");
    const count = (test: (change: ObjectChange) => unknown): number =>
      shown.filter(({ change }) => test(change)).length;
    const diff = this.#byDigest.get(digest) ?? {
      ...this.#fitted(text, deletions, hasGap),
      created: count(({ before }) => !before),
      updated: count(({ before, after }) => before && after),
      deleted: count(isDeleted),
    };
    this.#byDigest.set(digest, diff);
    return diff;
  }

  #fitted(
    whole: string,
    all: ApiPreviewDiff["deletions"],
    hasGap: boolean,
  ): Pick<ApiPreviewDiff, "text" | "deletions" | "isCut"> {
    const deletions = all.slice(0, this.#room > 0 ? DELETIONS_LISTED.usually : DELETIONS_LISTED.whenFull);
    const limit = Math.max(0, Math.min(this.limits.ofOne, this.#room));
    const start = whole.slice(0, limit);
    // Copied, because a slice would keep the whole string alive.
    const text =
      whole.length <= limit ? whole : Buffer.from(start.slice(0, start.lastIndexOf("\n") + 1)).toString();
    this.#room -= text.length + JSON.stringify(deletions).length;
    return { text, deletions, isCut: hasGap || text.length < whole.length || deletions.length < all.length };
  }

  /** Changes with an equal `identity` are the same, even where their hunks do not show it. */
  #hunksOf({ ref, ...change }: ObjectChange): { readonly hunks: string; readonly identity: string } {
    if (Math.max(yamlLength(change.before), yamlLength(change.after)) > MAX_YAML_LENGTH) {
      const [before = "", after = ""] = [change.before, change.after].map((one) =>
        JSON.stringify(one ?? null),
      );
      return { hunks: TOO_LARGE, identity: digestOf(before, after) };
    }
    const masked = maskedStates(change, this.sensitiveAnnotations);
    const [before = "", after = ""] = [masked.before, masked.after].map((object) =>
      JSON.stringify(object ? { ...object, metadata: { ...object.metadata, namespace: undefined } } : null),
    );
    const key = digestOf(before, after);
    const text =
      this.#hunks.get(key) ??
      withHunks({ ...ref, id: "", change: "update", before, after })
        .hunks.flatMap(({ header, lines }) => [header, ...lines].map((line) => `${line}\n`))
        .join("");
    this.#hunks.set(key, text);
    return { hunks: text, identity: text };
  }
}

/** An estimate. Indentation can make YAML a hundred times as long as its JSON. */
function yamlLength(value: unknown, indent = 0): number {
  if (typeof value === "string")
    return value.length + (indent + 1) * (value.match(/\n/g)?.length ?? 0) + indent;
  let length = indent + 4;
  if (Array.isArray(value)) for (const item of value) length += yamlLength(item, indent + 2);
  else if (isRecord(value))
    for (const key in value) length += key.length + yamlLength(value[key], indent + 2);
  return length;
}

type States = { readonly before: KubeObject | undefined; readonly after: KubeObject | undefined };

/** A Secret with a mistyped `apiVersion` is masked too, and so are its values where its annotations repeat them. */
function maskedStates({ before, after }: Partial<States>, sensitive: readonly string[]): States {
  if ((before ?? after)?.kind !== "Secret") return { before, after };
  const secrets = [before, after].map((object) => object && { ...object, apiVersion: "v1" });
  const keysOf = (pick: (secret: KubeObject) => unknown): string[] =>
    secrets.flatMap((secret) => Object.keys((secret && pick(secret)) ?? {}));
  const annotated = keysOf(({ metadata }) => metadata.annotations);
  const count =
    annotated.length + keysOf(({ data }) => data).length + keysOf(({ stringData }) => stringData).length;
  // Looking for each value in each annotation is quadratic. Beyond a bound, the annotations are masked whole.
  const isScrubbed = count * JSON.stringify(secrets).length <= MAX_SCRUBBING;
  const masked = maskSecretStates(
    { before: secrets[0], after: secrets[1] },
    isScrubbed ? sensitive : annotated,
  );
  const finished = (
    object: KubeObject | undefined,
    original: KubeObject | undefined,
  ): KubeObject | undefined => {
    if (!object || !original) return undefined;
    const { [LAST_APPLIED_ANNOTATION]: _record, ...others } = object.metadata.annotations ?? {};
    const entries = Object.entries(others).map(([key, text]) => [
      key,
      isScrubbed ? scrubSecretValues(text ?? "", secrets) : text,
    ]);
    const annotations = entries.length > 0 ? Object.fromEntries(entries) : undefined;
    return { ...object, apiVersion: original.apiVersion, metadata: { ...object.metadata, annotations } };
  };
  return { before: finished(masked.before, before), after: finished(masked.after, after) };
}

function digestOf(first: string, second: string): string {
  return createHash("sha256").update(first).update("\0").update(second).digest("base64");
}
