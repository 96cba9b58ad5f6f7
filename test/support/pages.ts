import { join } from "node:path";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";

/** A page that fails the running test on any script error or breach of the Content-Security-Policy. */
export async function openPage(
  browser: Browser,
  url: string,
  options?: BrowserContextOptions,
): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
  const errors: string[] = [];
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy/i.test(message.text()) && errors.push(message.text()),
  );
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(await page.locator("body").innerText());
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Set FLOTILLA_SCREENSHOTS to a folder to keep them. */
export async function shoot(page: Page, name: string): Promise<void> {
  const folder = process.env.FLOTILLA_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

export function button(scope: Page | Locator, name: string): Locator {
  return scope.getByRole("button", { name, exact: true });
}

/** The value of a titled figure, such as "Queued work". */
export function fact(scope: Page | Locator, title: string): Locator {
  return scope.locator(`.fact:has(> dt:text-is(${JSON.stringify(title)})) > dd`);
}

export async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Bearer token").fill(token);
  await button(page, "Sign in").click();
}
