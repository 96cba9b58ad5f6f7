import { type ApiShard, apiShardPath } from "@flotilla/proto";
import type { ReactElement } from "react";
import { post } from "../api/client.ts";
import { Action } from "../ui/action.tsx";
import { count } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";

type Allowed = { readonly allowed: boolean };

function Undrain({ id, allowed }: Allowed & { readonly id: string }): ReactElement {
  const run = (): ReturnType<typeof post> => post(apiShardPath(id, "undrain"));
  return <Action label="Undrain" subject={id} look="quiet" allowed={allowed} run={run} />;
}

export function DrainSwitch({ shard, allowed }: Allowed & { readonly shard: ApiShard }): ReactElement {
  const { id, state, expired, drained, drainRefusal, clusters } = shard;
  if (drained) return <Undrain id={id} allowed={allowed} />;
  const effect = expired
    ? `It is ${state}. If it returns, it gets no clusters until you undrain it.`
    : `Its ${count(clusters.length, "cluster")} will move to other shards, and it gets no more until you undrain it.`;
  return (
    <Action
      label="Drain"
      subject={id}
      look="quiet"
      allowed={allowed}
      question={`Drain ${id}?`}
      refusal={
        drainRefusal && `${id} cannot be drained, because ${drainRefusal}. Start or undrain another first.`
      }
      run={() => post(apiShardPath(id, "drain"))}
    >
      <p>{effect}</p>
    </Action>
  );
}

/** A drain outlives its shard, and would otherwise be forgotten until that shard came back and took nothing. */
export function GoneDrains({
  ids,
  allowed,
}: Allowed & { readonly ids: readonly string[] }): ReactElement | null {
  if (ids.length === 0) return null;
  return (
    <Notice tone="plain" title="Gone, and still drained">
      {ids.map((id) => (
        <div key={id}>
          <b>{id}</b> gets no clusters if it returns. <Undrain id={id} allowed={allowed} />
        </div>
      ))}
    </Notice>
  );
}
