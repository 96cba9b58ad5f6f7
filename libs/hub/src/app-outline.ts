import type { Application, Destination } from "@flotilla/proto";

/** All that is read of an Application in order to tell whose it is. */
export interface AppOutline {
  readonly kind: "ApplicationOutline";
  readonly metadata: Pick<Application["metadata"], "name" | "namespace" | "resourceVersion">;
  readonly spec: { readonly destination: Destination };
}

/*
 * The API server writes the keys of a custom resource in alphabetical order, without spaces. A quote inside a
 * string is escaped, so none of these marks can occur in one.
 */
const END_OF_MANAGED_FIELDS = Buffer.from('}],"name":"');
const DESTINATION = Buffer.from('},"spec":{"destination":{');
const HEAD =
  /^\{"type":"(?:ADDED|MODIFIED)","object":\{"apiVersion":"[^"]+","kind":"Application","metadata":\{/;
const REST_OF_METADATA =
  /^\}\],"name":"([^"\\]+)","namespace":"([^"\\]+)",(?:"ownerReferences":\[[^\]]*\],)?"resourceVersion":"(\d+)","uid":"[^"\\]+"\},"(?:operation|spec)":/;
const DESTINATION_VALUE = /^\{(?:"\w+":"(?:[^"\\]|\\.)*",?)*\}/;
const HEAD_BYTES = 128;
const WINDOW_BYTES = 1024;

/**
 * Reads the name, version and destination out of a watch event, without parsing the rest of it. Undefined
 * wherever the text is not exactly as expected: the event must then be parsed.
 */
export function outlineOfEvent(line: Buffer): AppOutline | undefined {
  const metadataAt = line.indexOf(END_OF_MANAGED_FIELDS);
  const specAt = line.indexOf(DESTINATION);
  if (metadataAt < 0 || specAt < metadataAt || !HEAD.test(line.toString("latin1", 0, HEAD_BYTES)))
    return undefined;
  // Helm values may describe an Application of their own.
  if (line.includes(DESTINATION, specAt + 1)) return undefined;
  const window = (from: number): string => line.toString("utf8", from, from + WINDOW_BYTES);
  const [, name, namespace, resourceVersion] = REST_OF_METADATA.exec(window(metadataAt)) ?? [];
  const [destination] = DESTINATION_VALUE.exec(window(specAt + DESTINATION.length - 1)) ?? [];
  if (!name || !namespace || !resourceVersion || !destination) return undefined;
  return {
    kind: "ApplicationOutline",
    metadata: { name, namespace, resourceVersion },
    spec: { destination: JSON.parse(destination) },
  };
}

export function isOutline(app: Application | AppOutline): app is AppOutline {
  return app.kind === "ApplicationOutline";
}
