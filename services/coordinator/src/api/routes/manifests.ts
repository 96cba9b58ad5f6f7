import { comparisonProblem, fullRef, placeBlocker, standstillOf } from "@flotilla/control";
import { apiManifestQuerySchema, apiManifestsSchema, type KubeObject, resourceKey } from "@flotilla/proto";
import { onApps } from "../access/permissions.ts";
import { pageOf } from "../views/page.ts";
import { readManagedResources } from "../views/stored.ts";
import { findApp } from "./find-app.ts";
import { type Route, route } from "./route.ts";

export const manifestsRoute: Route = route({
  id: "getManifests",
  method: "GET",
  path: "/apps/:namespace/:name/manifests",
  summary: "An app's manifests, or its live objects",
  input: apiManifestQuerySchema,
  output: apiManifestsSchema,
  needs: ({ namespace, name }) => onApps("get", namespace, name),
  async handle(call) {
    const app = await findApp(call);
    // While the app cannot be compared, Redis holds the manifests of an earlier commit, which would look current.
    const problem = comparisonProblem(app);
    if (problem) return { total: 0, items: [], problem };
    const present = (await readManagedResources(call.sources, app, call.signal))
      .map((one) => ({
        ...fullRef(one),
        json: call.input.source === "git" ? one.targetState : one.liveState,
      }))
      .filter(({ json }) => json !== "null");
    const page = pageOf(present, resourceKey, call.input);
    const items = page.items.map(({ json, ...ref }) => ({
      ...ref,
      id: resourceKey(ref),
      manifest: objectOf(json),
    }));
    const around = call.sources.surroundings(app);
    const stale = (standstillOf(app, around) ?? placeBlocker(around.place ?? {}))?.message;
    return { ...page, items, stale };
  },
});

function objectOf(json: string): KubeObject {
  const object = JSON.parse(json) as KubeObject;
  delete object.metadata.managedFields;
  return object;
}
