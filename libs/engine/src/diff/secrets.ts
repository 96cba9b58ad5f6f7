import { isRecord, type KubeObject, LAST_APPLIED_ANNOTATION } from "@flotilla/proto";
import { asRecord, type JsonObject, withChanges } from "./json.ts";
import { foldStringData, isSecret, lastAppliedOf } from "./normalize.ts";

/** The states of one object, by any names: target, live, predicted. */
type States = Readonly<Record<string, KubeObject | undefined>>;

/** Equal values of one key get equal masks, so a diff still shows which keys differ. */
class Masks {
  readonly #seen = new Map<string, string[]>();

  of(key: string, value: unknown): string {
    const values = this.#seen.get(key) ?? [];
    this.#seen.set(key, values);
    const text = JSON.stringify(value ?? "");
    if (!values.includes(text)) values.push(text);
    return "+".repeat(8 + 4 * values.indexOf(text));
  }

  over(values: JsonObject, section: string, keys: readonly string[] = Object.keys(values)): JsonObject {
    const present = keys.filter((key) => Object.hasOwn(values, key));
    return withChanges(
      values,
      present.map((key) => [key, this.of(`${section}/${key}`, values[key])] as const),
    );
  }
}

/**
 * Hides a Secret's values, and its `sensitiveAnnotations`, in every state and in each one's last-applied record.
 * The states of any other kind come back as they are.
 */
export function maskSecretStates<Given extends States>(
  states: Given,
  sensitiveAnnotations: readonly string[],
): Given {
  if (!Object.values(states).some((state) => state && isSecret(state))) return states;
  const masks = new Masks();
  const mask = (object: KubeObject): KubeObject => maskValues(object, masks, sensitiveAnnotations);
  // Records are masked last, so that the shortest masks go to the states themselves.
  const masked = Object.entries(states).map(([name, state]) => [name, state && mask(state)] as const);
  return Object.fromEntries(masked.map(([name, state]) => [name, state && maskRecord(state, mask)])) as Given;
}

function maskValues(object: KubeObject, masks: Masks, sensitiveAnnotations: readonly string[]): KubeObject {
  const { data, ...secret } = foldStringData({ ...object, apiVersion: "v1", kind: "Secret" });
  const annotations = asRecord(secret.metadata.annotations);
  const maskedAnnotations = annotations && masks.over(annotations, "annotations", sensitiveAnnotations);
  return {
    ...secret,
    metadata: withChanges(secret.metadata, [["annotations", maskedAnnotations]]),
    ...(data == null
      ? undefined
      : { data: isRecord(data) ? masks.over(data, "data") : masks.of("data", data) }),
  };
}

function maskRecord(secret: KubeObject, mask: (object: KubeObject) => KubeObject): KubeObject {
  const { annotations } = secret.metadata;
  if (annotations?.[LAST_APPLIED_ANNOTATION] === undefined) return secret;
  const record = lastAppliedOf(secret);
  const text = record ? JSON.stringify(maskRecord(mask(record), mask)) : "++++++++";
  return {
    ...secret,
    metadata: { ...secret.metadata, annotations: { ...annotations, [LAST_APPLIED_ANNOTATION]: text } },
  };
}

/** Masking a shorter value would also mask ordinary words, which would reveal the value. */
const MIN_SCRUBBED_LENGTH = 4;

/** `message` without the values of any Secret among `objects`. Servers, webhooks and scripts quote what they saw. */
export function scrubSecretValues(
  message: string,
  objects: Iterable<KubeObject | undefined>,
  sensitiveAnnotations: readonly string[] = [],
): string {
  const secrets = [...objects].flatMap((object) =>
    object && isSecret(object) ? [object, lastAppliedOf(object)] : [],
  );
  const values = secrets.flatMap((secret) => (secret ? valuesOf(secret, sensitiveAnnotations) : []));
  const forms = new Set(values.flatMap((value) => [value, value.trim(), JSON.stringify(value).slice(1, -1)]));
  return [...forms]
    .filter((form) => form.length >= MIN_SCRUBBED_LENGTH)
    .sort((left, right) => right.length - left.length)
    .reduce((text, form) => text.replaceAll(form, "++++++++"), message);
}

function valuesOf(secret: KubeObject, sensitiveAnnotations: readonly string[]): string[] {
  const texts = (values: unknown): string[] =>
    Object.values(asRecord(values) ?? {}).map((value) => String(value ?? ""));
  const encoded = [...texts(secret.data), ...texts(foldStringData(secret).data)];
  const annotations = sensitiveAnnotations.map((key) => String(secret.metadata.annotations?.[key] ?? ""));
  return [...annotations, ...encoded.flatMap((value) => [value, Buffer.from(value, "base64").toString()])];
}
