import type { ApiAppSummary, ApiPage } from "@flotilla/proto";
import type { RunResult, Service } from "@flotilla/sandbox";
import type { Browser, Page } from "playwright-core";
import { expect } from "vitest";
import { runFlotilla, type World } from "../../support/index.ts";
import { openPage } from "../../support/pages.ts";

const PATIENCE = { timeout: 90_000, interval: 500 };

/** The CLI, the API and the dashboard of one running fleet. */
export class Views {
  constructor(
    readonly world: World,
    readonly coordinator: Service,
    readonly browser: Browser,
  ) {}

  /** Runs a command on the hub alone, unless `env` names the coordinator. `text` is both streams. */
  async cli(line: string | string[], env = {}): Promise<RunResult & { readonly text: string }> {
    const { kubeconfig, namespace } = this.world;
    const args = Array.isArray(line) ? line : line.split(" ");
    const result = await runFlotilla(args, {
      env: { KUBECONFIG: kubeconfig, FLOTILLA_NAMESPACE: namespace, ...env },
    });
    return { ...result, text: result.stdout + result.stderr };
  }

  async ok(line: string | string[], env = {}): Promise<string> {
    const { code, text } = await this.cli(line, env);
    expect(code, `${line}\n${text}`).toBe(0);
    return text;
  }

  get withServer(): Record<string, string> {
    return { FLOTILLA_SERVER: this.coordinator.url };
  }

  async names(flags: string): Promise<string[]> {
    return (await this.ok(`app list -o name ${flags}`)).split("\n").filter(Boolean);
  }

  async row(name: string): Promise<ApiAppSummary | undefined> {
    const { items } = await this.coordinator.json<ApiPage<ApiAppSummary>>(`/api/v1/apps?search=${name}`);
    return items.find((app) => app.name === name);
  }

  open(path: string): Promise<Page> {
    return openPage(this.browser, this.coordinator.url + path);
  }

  /** Waits until every view gives `cause` for the app. Returns its page, reached from the list by one click. */
  async expectCause(name: string, cause: RegExp, attention?: string): Promise<Page> {
    await expect.poll(async () => (await this.row(name))?.blocker?.message, PATIENCE).toMatch(cause);
    const list = await this.ok("app list");
    expect(list.split("\n").find((line) => line.startsWith(`${name} `))).toMatch(cause);
    expect(await this.ok(`why ${name}`)).toMatch(cause);
    expect(await this.ok(`why ${name}`, this.withServer)).toMatch(cause);
    expect(await this.ok(`app get ${name}`)).toMatch(cause);
    expect((await this.row(name))?.attention?.[0]).toBe(attention);
    if (attention) {
      expect(await this.names("--attention")).toContain(name);
      expect(await this.coordinator.metric("flotilla_app_attention", { name, reason: attention })).toBe(1);
    }
    const page = await this.open(attention ? "/apps?attention=yes" : "/apps");
    const link = page.getByRole("link", { name, exact: true });
    await page.getByRole("row").filter({ has: link }).filter({ hasText: cause }).waitFor();
    await link.click();
    await page.locator(".notice", { hasText: cause }).first().waitFor();
    return page;
  }

  /** Waits until nothing holds the app back, also on its open page. */
  async expectClear(name: string, page: Page): Promise<void> {
    const state = async (): Promise<object> => {
      const { sync, blocker, attention, paused } = (await this.row(name)) ?? {};
      return { sync, blocker, attention, paused };
    };
    await expect.poll(state, PATIENCE).toEqual({ sync: "Synced" });
    expect(await this.ok(`why ${name}`)).toContain("Nothing holds it back");
    await expect.poll(() => page.locator(".notice").allInnerTexts(), PATIENCE).toEqual([]);
  }
}
