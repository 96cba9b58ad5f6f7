import {
  type ComponentProps,
  type MouseEvent,
  type ReactElement,
  useEffect,
  useMemo,
  useSyncExternalStore,
} from "react";

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}

export function useLocation(): URL {
  const href = useSyncExternalStore(subscribe, () => location.href);
  return useMemo(() => new URL(href), [href]);
}

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Filters live in the address, so that a view can be shared. An empty value removes one. */
export function setQuery(changes: Readonly<Record<string, string>>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  navigate(url.href, { replace: true });
}

export function appUrl({ namespace, name }: { readonly namespace: string; readonly name: string }): string {
  return `/apps/view?${new URLSearchParams({ namespace, name })}`;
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
