import * as z from "zod";

/** The body of every answer that is not 2xx. */
export const apiErrorSchema = z.object({
  error: z.object({
    code: z
      .enum(["invalid", "unauthenticated", "forbidden", "not-found", "conflict", "unavailable", "internal"])
      .describe("`unauthenticated` (401) asks for a token. `forbidden` (403) means it has too few rights."),
    message: z.string().describe("One line that names the cause."),
  }),
});
export type ApiError = z.infer<typeof apiErrorSchema>;
export type ApiErrorCode = ApiError["error"]["code"];

/** `GET /api/v1/session`: who the caller is. It answers 401 when signed out, and never 403 for rights. */
export const apiSessionSchema = z.object({
  authentication: z.enum(["none", "token"]),
  user: z.string().optional(),
  namespace: z.string().describe("The fleet's own namespace on the hub."),
  can: z
    .object({
      viewFleet: z.boolean(),
      manageFleet: z.boolean(),
      viewApps: z.boolean(),
      manageApps: z.boolean(),
    })
    .describe("The caller's rights in the fleet's own namespace. Each request is still checked by itself."),
});
export type ApiSession = z.infer<typeof apiSessionSchema>;

export const apiPageQuerySchema = z.strictObject({
  limit: z.coerce.number().int().min(1).max(5000).default(500),
  after: z.string().optional().describe("The `next` of the page before."),
});

export const apiPageSchema = z.object({
  total: z.number().describe("How many items match, over all pages."),
  next: z.string().optional().describe("Pass as `after` to get the next page. Absent on the last."),
});
export type ApiPage<Item> = z.infer<typeof apiPageSchema> & { items: Item[] };

export const apiResourceRefSchema = z.object({
  group: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
});
