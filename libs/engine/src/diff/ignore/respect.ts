import { isRecord, type KubeObject } from "@flotilla/proto";
import { asRecord, childAt, type FieldPath, own, withChanges, withoutPaths } from "../json.ts";
import { identifyBy } from "../merge/list-items.ts";
import { fieldOf, itemsOf, type SchemaNode } from "../schema/types.ts";
import type { IgnoredPaths } from "./paths.ts";

/** `RespectIgnoreDifferences=true`: the manifest with each ignored field as it stands in `live`. */
export function keepIgnoredFields(
  desired: KubeObject,
  live: KubeObject,
  ignored: IgnoredPaths,
  schema: SchemaNode | undefined,
): KubeObject {
  // Ascending, so that items are put back at the positions that they had.
  const paths = ignored.live.filter((path) => path.length > 0 && path[0] !== "status").sort(comparePaths);
  const outermost = paths.filter(
    (path, index) => !paths.slice(0, index).some((other) => startsWith(path, other)),
  );
  return outermost.reduce(
    (target, path) => copyPath(schema, target, live, path) as KubeObject,
    withoutPaths(desired, ignored.desired),
  );
}

function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.every((step, depth) => path[depth] === step);
}

function comparePaths(left: FieldPath, right: FieldPath): number {
  const depth = left.findIndex((step, at) => step !== right[at]);
  const [one, other] = [left[depth], right[depth]];
  if (one === undefined || other === undefined) return left.length - right.length;
  return one < other ? -1 : 1;
}

function copyPath(node: SchemaNode | undefined, target: unknown, live: unknown, path: FieldPath): unknown {
  const [step, ...rest] = path;
  if (step === undefined) return live;
  if (typeof step === "string") {
    const before = own(asRecord(target), step);
    const after = copyPath(fieldOf(node, step)?.node, before, childAt(live, step), rest);
    return after === before ? target : withChanges(asRecord(target), [[step, after]]);
  }
  const items: readonly unknown[] = Array.isArray(target) ? target : [];
  const item = childAt(live, step);
  const keys = keysOf(node, item);
  const identify = keys && identifyBy(keys, itemsOf(node));
  const index = identify ? items.findIndex((other) => identify(other) === identify(item)) : step;
  if (rest.length === 0)
    return identify && index >= 0 ? items.with(index, item) : items.toSpliced(step, 0, item);
  // Git has dropped the item, and its ignored field goes with it.
  if (items[index] === undefined) return target;
  return items.with(index, copyPath(itemsOf(node), items[index], item, rest));
}

/** A position would give one container the image of another as soon as Git reorders them. */
function keysOf(node: SchemaNode | undefined, item: unknown): readonly string[] | undefined {
  const declared = node?.kind === "list" ? (node.clientKeys ?? node.serverKeys) : undefined;
  return declared ?? (isRecord(item) && typeof item.name === "string" ? ["name"] : undefined);
}
