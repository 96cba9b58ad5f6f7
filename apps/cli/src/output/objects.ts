import { dumpYaml } from "@flotilla/yaml";
import { present } from "./print.ts";

/** Prints Kubernetes objects in a form that `kubectl apply -f -` takes. */
export async function printObjects(
  format: "yaml" | "json" | undefined,
  objects: readonly object[],
): Promise<void> {
  if (format !== "json") return void process.stdout.write(objects.map((one) => dumpYaml(one)).join("---\n"));
  const list = { apiVersion: "v1", kind: "List", items: objects };
  await present(format, objects.length === 1 ? objects[0] : list, () => []);
}
