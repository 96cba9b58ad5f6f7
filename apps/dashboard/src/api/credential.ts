import { useSyncExternalStore } from "react";

const TOKEN_KEY = "flotilla.token";

/** What this tab sends to the coordinator. `unknown` is a tab that has not yet been asked for a token. */
export type Credential =
  | { readonly kind: "unknown" }
  | { readonly kind: "token"; readonly token: string }
  | { readonly kind: "signed-out"; readonly because?: string };

const listeners = new Set<() => void>();
const stored = sessionStorage.getItem(TOKEN_KEY);
let credential: Credential = stored ? { kind: "token", token: stored } : { kind: "unknown" };

export function currentCredential(): Credential {
  return credential;
}

/** A token is kept for this tab only, and never in a cookie, so that no other site can make the browser send it. */
export function setCredential(next: Credential): void {
  if (next.kind === "token") sessionStorage.setItem(TOKEN_KEY, next.token);
  else sessionStorage.removeItem(TOKEN_KEY);
  credential = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useCredential(): Credential {
  return useSyncExternalStore(subscribe, currentCredential);
}
