import { useCallback, useEffect, useRef, useState } from "react";
import { asRequestError, type RequestError } from "./client.ts";

export type Polled<Value> = { readonly value?: Value; readonly error?: RequestError };

/**
 * Loads `path` now, again `intervalMs` after each answer, and sooner when `hint` changes.
 * One request runs at a time. A failure keeps the last value beside the error.
 */
export function usePolled<Value>(
  load: (path: string, signal: AbortSignal) => Promise<Value>,
  path: string,
  intervalMs: number,
  hint?: unknown,
): Polled<Value> {
  const [state, setState] = useState<Polled<Value> & { readonly path?: string }>({});
  const reload = useRef<() => void>(undefined);
  const start = useCallback((): (() => void) => {
    const life = new AbortController();
    let timer = 0;
    let phase: "idle" | "loading" | "outdated" = "idle";
    const run = async (): Promise<void> => {
      clearTimeout(timer);
      phase = "loading";
      const next = await load(path, life.signal).then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error: asRequestError(error) }),
      );
      if (life.signal.aborted) return;
      setState((last) => ({ ...(last.path === path && last), ...next, path }));
      timer = window.setTimeout(run, phase === "loading" ? intervalMs : 0);
      phase = "idle";
    };
    reload.current = () => {
      if (phase === "idle") void run();
      else phase = "outdated";
    };
    void run();
    return () => {
      life.abort();
      clearTimeout(timer);
    };
  }, [load, path, intervalMs]);
  useEffect(start, [start]);
  const lastHint = useRef(hint);
  useEffect(() => {
    if (lastHint.current !== hint) reload.current?.();
    lastHint.current = hint;
  }, [hint]);
  return state.path === path ? state : {};
}
