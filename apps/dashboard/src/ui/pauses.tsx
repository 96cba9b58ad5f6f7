import { describePause, type Pause, pauseRemedy } from "@flotilla/proto";
import type { ReactElement } from "react";
import { Notice } from "./states.tsx";

export function Pauses({ pauses = [] }: { readonly pauses?: readonly Pause[] }): ReactElement {
  return (
    <>
      {pauses.map((pause) => (
        <Notice
          key={pause.id}
          tone={pause.scope === "unreadable" ? "bad" : "warn"}
          title={describePause(pause)}
        >
          {pauseRemedy(pause)}
        </Notice>
      ))}
    </>
  );
}
