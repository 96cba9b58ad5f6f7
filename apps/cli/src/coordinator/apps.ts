import { API_ROOT, type ApiAppSummary, type ApiPage } from "@flotilla/proto";
import { hasCode } from "@flotilla/runtime";
import { type AppName, noSuchApp } from "../hub/names.ts";
import { didYouMean } from "../output/suggest.ts";
import { unavailable } from "../program/errors.ts";
import type { Coordinator } from "./client.ts";

/** Waits for an answer about `app`, and suggests another name if there is no such app. */
export async function aboutApp<Answer>(
  coordinator: Coordinator,
  app: AppName,
  answer: Promise<Answer>,
): Promise<Answer> {
  try {
    return await answer;
  } catch (error) {
    if (!hasCode(error, "not-found")) throw error;
    const { items } = await coordinator
      .all<ApiPage<ApiAppSummary>>(`${API_ROOT}/apps`)
      .catch(() => ({ items: [] }));
    const elsewhere = items.find(({ name }) => name === app.name);
    const names = items.filter(({ namespace }) => namespace === app.namespace).map(({ name }) => name);
    const hint = elsewhere
      ? `; did you mean "${elsewhere.namespace}/${app.name}"?`
      : didYouMean(app.name, names);
    throw unavailable(noSuchApp(app) + hint);
  }
}
