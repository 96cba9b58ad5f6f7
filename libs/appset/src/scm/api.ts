import * as z from "zod";
import { AppSetError } from "../errors.ts";
import { displayUrl, parseBody, refusal } from "../http/responses.ts";
import type { HttpRequest, HttpResponse, Sources } from "../sources.ts";

const MAX_PAGES = 500;
const MAX_REDIRECTS = 3;
const PAGE_SIZE = "100";

type Query = Readonly<Record<string, string | undefined>>;

/** A code host's REST API. Its token goes to the base address's origin and nowhere else. */
export class RestApi {
  readonly #base: string;
  readonly #access: Omit<HttpRequest, "url">;
  readonly #sources: Pick<Sources, "http">;

  constructor(base: string, access: Omit<HttpRequest, "url">, sources: Pick<Sources, "http">) {
    this.#base = base;
    this.#access = access;
    this.#sources = sources;
  }

  url(path: string, query: Query = {}): string {
    const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value ? [[name, value]] : [],
    );
    return this.#base + path + (given.length > 0 ? `?${new URLSearchParams(given)}` : "");
  }

  /** Undefined for 404. */
  async find<T>(schema: z.ZodType<T>, url: string): Promise<T | undefined> {
    const response = await this.#get(url);
    return response.status === 404 ? undefined : parseBody(schema, url, response);
  }

  async exists(url: string): Promise<boolean> {
    return (await this.#get(url)).status !== 404;
  }

  /** Every page, or undefined if the first is 404. A later page that fails in any way fails the list. */
  async findAll<T>(item: z.ZodType<T>, first: string): Promise<T[] | undefined> {
    const items: T[] = [];
    let url: string | undefined = withParameter(first, "per_page", PAGE_SIZE);
    for (let page = 1; url !== undefined; page++) {
      if (page > MAX_PAGES)
        throw new AppSetError("limit", `${displayUrl(first)} has more than ${MAX_PAGES} pages`);
      const response = await this.#get(url);
      if (response.status === 404 && page === 1) return undefined;
      if (response.status === 404) throw refusal(url, response);
      for (const entry of parseBody(z.array(item), url, response)) items.push(entry);
      url = nextPage(url, response);
    }
    return items;
  }

  async all<T>(item: z.ZodType<T>, url: string): Promise<T[]> {
    const items = await this.findAll(item, url);
    if (!items)
      throw new AppSetError(
        "source",
        `${displayUrl(url)} answered 404: it does not exist, or the token cannot see it`,
      );
    return items;
  }

  /** Resolves for 200 and 404 only. A renamed repository answers with a redirect. */
  async #get(first: string): Promise<HttpResponse> {
    let url = first;
    for (let redirects = 0; ; redirects++) {
      const response = await this.#sources.http({ ...this.#access, url });
      if (response.status === 200 || response.status === 404) return response;
      const location = [301, 302, 307, 308].includes(response.status) ? response.headers.location : undefined;
      const target = location === undefined ? undefined : new URL(location, url);
      if (target?.origin !== new URL(url).origin || redirects === MAX_REDIRECTS) throw refusal(url, response);
      url = target.href;
    }
  }
}

function withParameter(url: string, name: string, value: string): string {
  const changed = new URL(url);
  changed.searchParams.set(name, value);
  return changed.href;
}

/** Takes the query alone from a `next` link: behind a proxy, the link names another host than the API's. */
function nextPage(url: string, { headers }: HttpResponse): string | undefined {
  const link = /<([^>]*)>\s*;\s*rel="?next\b/.exec(headers.link ?? "")?.[1];
  if (link === undefined)
    return headers["x-next-page"] ? withParameter(url, "page", headers["x-next-page"]) : undefined;
  return [...new URL(link, url).searchParams].reduce(
    (next, [name, value]) => withParameter(next, name, value),
    url,
  );
}

/** Encodes each part of a path, keeping its slashes. */
export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}
