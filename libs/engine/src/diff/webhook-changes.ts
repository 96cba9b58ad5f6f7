import { isRecord, type KubeObject } from "@flotilla/proto";
import { appliedFieldSet, unite } from "./apply/managers.ts";
import { stepOfFieldKey } from "./ignore/paths.ts";
import { asRecord, type JsonObject, own, withChanges } from "./json.ts";

/**
 * The answer to a dry-run apply, without what mutating webhooks changed beside our own fields.
 * Ownership is worked out before admission, so a webhook's changes belong to nobody.
 */
export function withoutWebhookChanges(answer: KubeObject, live: KubeObject): KubeObject {
  const ours = appliedFieldSet(answer);
  if (!ours) return answer;
  return keepOurs(unite(ours, appliedFieldSet(live) ?? {}), answer, live) as KubeObject;
}

function keepOurs(fields: JsonObject, answer: unknown, live: unknown): unknown {
  if (live === undefined || Object.keys(fields).length === 0) return answer;
  if (Array.isArray(answer) && Array.isArray(live)) return keepOurItems(fields, answer, live);
  if (!isRecord(answer) || !isRecord(live)) return answer;
  const changes = Object.keys(answer).map((name) => {
    const children = asRecord(own(fields, `f:${name}`));
    return [name, children ? keepOurs(children, answer[name], own(live, name)) : own(live, name)] as const;
  });
  return withChanges(answer, changes);
}

function keepOurItems(fields: JsonObject, answer: readonly unknown[], live: readonly unknown[]): unknown[] {
  const pairs = Object.keys(fields).map((key) => ({
    children: asRecord(fields[key]) ?? {},
    answerIndex: stepOfFieldKey(key, answer),
    liveIndex: stepOfFieldKey(key, live),
  }));
  const others = live.filter((_, index) => !pairs.some(({ liveIndex }) => liveIndex === index));
  return answer.flatMap((item, index) => {
    const pair = pairs.find(({ answerIndex }) => answerIndex === index);
    return pair ? [keepOurs(pair.children, item, live[Number(pair.liveIndex)])] : others.splice(0, 1);
  });
}
