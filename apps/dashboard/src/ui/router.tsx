import {
  type ComponentProps,
  type MouseEvent,
  type ReactElement,
  useEffect,
  useMemo,
  useSyncExternalStore,
} from "react";

/** Browsers ignore or refuse a page that changes its address too often, as typing would. */
const ADDRESS_DELAY_MS = 200;

const listeners = new Set<() => void>();
/** What the page shows. The address bar can be `ADDRESS_DELAY_MS` behind. */
let shownHref = location.href;
let addressTimer = 0;

function show(href: string): void {
  clearTimeout(addressTimer);
  // The focused element is about to be removed, and a screen reader should start at the new page.
  if (new URL(href).pathname !== new URL(shownHref).pathname)
    document.querySelector("main")?.focus({ preventScroll: true });
  shownHref = href;
  for (const listener of listeners) listener();
}

addEventListener("popstate", () => show(location.href));

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function writeAddress(): void {
  if (location.href !== shownHref) history.replaceState(null, "", shownHref);
}

export function useLocation(): URL {
  const href = useSyncExternalStore(subscribe, () => shownHref);
  return useMemo(() => new URL(href), [href]);
}

function navigate(to: string): void {
  const [from, target] = [new URL(shownHref), new URL(to, shownHref)];
  writeAddress();
  if (target.href !== from.href) history.pushState(null, "", target);
  show(target.href);
  if (target.hash) document.getElementById(target.hash.slice(1))?.scrollIntoView();
  else if (target.pathname !== from.pathname) scrollTo(0, 0);
}

/** Filters live in the address, so that a view can be shared. An empty value removes one. */
export function setQuery(changes: Readonly<Record<string, string>>): void {
  const url = new URL(shownHref);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  show(url.href);
  addressTimer = window.setTimeout(writeAddress, ADDRESS_DELAY_MS);
}

export function appUrl({ namespace, name }: { readonly namespace: string; readonly name: string }): string {
  return `/apps/view?${new URLSearchParams({ namespace, name })}`;
}

export function appSetUrl({
  namespace,
  name,
}: {
  readonly namespace: string;
  readonly name: string;
}): string {
  return `/appsets/view?${new URLSearchParams({ namespace, name })}`;
}

/** Takes the cluster's name or its server. */
export function clusterUrl(name: string): string {
  return `/clusters/view?${new URLSearchParams({ name })}`;
}

export function clusterAppsUrl(cluster: string): string {
  return `/apps?${new URLSearchParams({ cluster })}`;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Flotilla`;
  }, [title]);
}

export function Link({ href, ...rest }: ComponentProps<"a"> & { readonly href: string }): ReactElement {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  };
  return <a href={href} onClick={follow} {...rest} />;
}
