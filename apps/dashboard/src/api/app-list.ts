import type { ApiAppSummary, ApiAppsEvent } from "@flotilla/proto";

export type AppMap = ReadonlyMap<string, ApiAppSummary>;

/** `shown` is absent until a first snapshot is whole. A later snapshot gathers in `incoming` and is swapped in. */
export type AppList = { readonly shown?: AppMap; readonly incoming?: AppMap };

export function appKey({ namespace, name }: { readonly namespace: string; readonly name: string }): string {
  return `${namespace}/${name}`;
}

export function applyAppsEvent(list: AppList, event: ApiAppsEvent): AppList {
  const apps = new Map(event.reset ? undefined : (list.incoming ?? list.shown));
  for (const key of event.removed) apps.delete(key);
  for (const app of event.changed) apps.set(appKey(app), app);
  return event.complete ? { shown: apps } : { shown: list.shown, incoming: apps };
}
