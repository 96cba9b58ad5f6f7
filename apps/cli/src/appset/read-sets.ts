import { parseSetDefinition, type SetDefinition } from "@flotilla/appset";
import { readObjects } from "../program/input.ts";

export async function readSets(file: string, namespace: string): Promise<SetDefinition[]> {
  const found = await readObjects(file, "ApplicationSet");
  return found.map(({ object, origin }) => parseSetDefinition(object, namespace, origin));
}
