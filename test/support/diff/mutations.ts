import { isRecord, type KubeObject } from "@flotilla/proto";

type Path = readonly (string | number)[];

export type Mutation = { readonly title: string; readonly path: Path; readonly value: unknown };

const FIXED =
  /^(apiVersion|kind|status(\..*)?|metadata|metadata\.(name|creationTimestamp|finalizers|annotations))$/;

/** Every place in a manifest that can be changed, with what stands there. */
export function placesIn(value: unknown, path: Path = []): { path: Path; value: unknown }[] {
  const children = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  const here = path.length === 0 || FIXED.test(path.join(".")) ? [] : [{ path, value }];
  return [...here, ...children.flatMap(([step, child]) => placesIn(child, [...path, step]))];
}

export function mutation(path: Path, value: unknown): Mutation {
  return {
    title: `${path.join(".")} ${value === undefined ? "removed" : `= ${JSON.stringify(value)}`}`,
    path,
    value,
  };
}

const OPPOSITES: Readonly<Record<string, string>> = {
  Always: "Never",
  ClientIP: "None",
  NodePort: "ClusterIP",
  OnDelete: "RollingUpdate",
  Recreate: "RollingUpdate",
  RuntimeDefault: "Unconfined",
  UDP: "SCTP",
};

/** Another value of the same type, which the server is likely to accept. */
export function otherThan(value: unknown): unknown {
  if (typeof value === "boolean") return !value;
  if (typeof value === "number") return value + 1;
  if (typeof value !== "string") return undefined;
  if (Object.hasOwn(OPPOSITES, value)) return OPPOSITES[value];
  return /\d/.test(value) ? value.replace(/\d/, (digit) => `${(Number(digit) % 8) + 1}`) : `${value}x`;
}

export function zeroLike(value: unknown): unknown {
  if (Array.isArray(value)) return [];
  return isRecord(value) ? {} : { boolean: false, number: 0, string: "" }[typeof value as string];
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce(
    (value, step) => (value && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined),
    root,
  );
}

export function mutate(object: KubeObject, { path, value }: Pick<Mutation, "path" | "value">): KubeObject {
  const copy = JSON.parse(JSON.stringify(object));
  const [parent, step = ""] = [valueAt(copy, path.slice(0, -1)), path.at(-1)];
  if (typeof parent !== "object" || parent === null) return copy;
  if (value !== undefined)
    Object.defineProperty(parent, step, { value, enumerable: true, configurable: true, writable: true });
  else if (Array.isArray(parent)) parent.splice(Number(step), 1);
  else Reflect.deleteProperty(parent, step);
  return copy;
}

const INCIDENTAL = new Set(["clusterIP", "clusterIPs", "nodePort", "creationTimestamp"]);
const INCIDENTAL_ANNOTATION = /last-applied-configuration|^deployment\.kubernetes\.io|^deprecated\.daemonset/;

/** An object without what differs between two copies of one manifest. */
export function substanceOf({ metadata, status: _status, ...body }: KubeObject): unknown {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !INCIDENTAL_ANNOTATION.test(key),
  );
  const text = JSON.stringify({ ...body, labels: metadata.labels, annotations }, (key, value) =>
    INCIDENTAL.has(key) ? undefined : value,
  );
  return JSON.parse(text);
}
