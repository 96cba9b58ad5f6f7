import type { ReactElement, ReactNode } from "react";
import type { Polled } from "../api/use-polled.ts";
import type { Tone } from "./badge.tsx";

type Titled = { readonly title: string; readonly children?: ReactNode };

export function Empty({ title, children }: Titled): ReactElement {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading({ what }: { readonly what: string }): ReactElement {
  return (
    <div className="empty" role="status">
      <span className="spinner" />
      <p>Loading {what}…</p>
    </div>
  );
}

export function Notice({ tone, title, children }: Titled & { readonly tone: Tone }): ReactElement {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

type LoadedProps<Value> = {
  readonly what: string;
  readonly polled: Polled<Value>;
  readonly children: (value: Value) => ReactNode;
};

/** Shows a polled value, or a notice while it is loading, missing or out of date. */
export function Loaded<Value>({
  what,
  polled: { value, error },
  children,
}: LoadedProps<Value>): ReactElement {
  if (error && (!value || error.code === "not-found"))
    return <Empty title={`Cannot show ${what}`}>{error.message}</Empty>;
  if (!value) return <Loading what={what} />;
  return (
    <>
      {error && (
        <div className="update-failed">
          <Notice tone="warn" title={`Cannot update ${what}`}>
            {error.message}
          </Notice>
        </div>
      )}
      {children(value)}
    </>
  );
}

export function Fact({ title, children }: Titled): ReactElement {
  return (
    <div className="fact">
      <dt>{title}</dt>
      <dd>{children}</dd>
    </div>
  );
}
