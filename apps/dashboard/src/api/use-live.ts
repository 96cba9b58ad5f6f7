import type { ApiFleet, ApiSession } from "@flotilla/proto";
import { useEffect, useState } from "react";
import { type AppList, type AppMap, applyAppsEvent } from "./app-list.ts";
import { asRequestError } from "./client.ts";
import { readStream } from "./stream.ts";

const RETRY_MS = 2_000;

export type Live = {
  readonly fleet?: ApiFleet;
  readonly apps?: AppMap;
  /** Set while the stream is down. What was last seen stays. */
  readonly outage?: { readonly message: string; readonly since: Date };
};

/** The fleet and every app that the user may see, kept current. It reconnects for ever. */
export function useLive(can: ApiSession["can"]): Live {
  const [live, setLive] = useState<Live>({});
  const topics = [can.viewFleet && "fleet", can.viewApps && "apps"].filter(Boolean).join();
  useEffect(() => {
    if (!topics) return undefined;
    const life = new AbortController();
    let list: AppList = {};
    const connect = (): void => {
      readStream(topics, life.signal, ({ event, data }) => {
        if (event === "apps") list = applyAppsEvent(list, data);
        const apps = list.shown;
        setLive(({ fleet }) => ({ fleet: event === "fleet" ? data : fleet, apps }));
      }).catch((error: unknown) => {
        if (life.signal.aborted) return;
        const { message } = asRequestError(error);
        setLive((last) => ({ ...last, outage: { message, since: last.outage?.since ?? new Date() } }));
        setTimeout(connect, RETRY_MS);
      });
    };
    connect();
    return () => life.abort();
  }, [topics]);
  return live;
}
