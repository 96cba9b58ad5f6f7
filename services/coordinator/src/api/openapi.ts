import { API_ROOT, apiAppsEventSchema, apiErrorSchema, apiStreamQuerySchema } from "@flotilla/proto";
import * as z from "zod";
import { version } from "../../../../package.json";
import type { Route } from "./routes/route.ts";

const FAILURE = {
  description: "The request failed.",
  content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } },
};

export function describeApi(routes: readonly Route[]): object {
  const paths = routes.map((route) => [
    API_ROOT + route.path.replace(/:(\w+)/g, "{$1}"),
    { [route.method.toLowerCase()]: describeRoute(route) },
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "Flotilla", version },
    security: [{ hubToken: [] }],
    paths: { ...Object.fromEntries(paths), [`${API_ROOT}/stream`]: { get: describeStream() } },
    components: {
      securitySchemes: { hubToken: { type: "http", scheme: "bearer" } },
      schemas: { Error: jsonSchema(apiErrorSchema), AppsEvent: jsonSchema(apiAppsEventSchema) },
    },
  };
}

function describeRoute({ id, method, path, summary, input, output }: Route): object {
  const json = (schema: z.ZodType): object => ({ "application/json": { schema: jsonSchema(schema) } });
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  return {
    operationId: id,
    summary,
    parameters: [...inPath, ...(input && method === "GET" ? queryParameters(input) : [])],
    requestBody: input && method === "POST" ? { content: json(input) } : undefined,
    responses: {
      [method === "GET" ? 200 : 202]: { description: summary, content: json(output) },
      default: FAILURE,
    },
  };
}

function describeStream(): object {
  const description = "Events `fleet` (as getFleet answers), `apps` (AppsEvent), `ping` and `error` (Error).";
  return {
    operationId: "stream",
    summary: "A snapshot, then changes, as server-sent events",
    parameters: queryParameters(apiStreamQuerySchema),
    responses: {
      200: { description, content: { "text/event-stream": { schema: { type: "string" } } } },
      default: FAILURE,
    },
  };
}

function queryParameters(query: z.ZodType): object[] {
  return Object.entries(jsonSchema(query).properties ?? {}).map(([name, schema]) => ({
    name,
    in: "query",
    schema,
  }));
}

/** As input, an object admits unknown fields, which leaves room to add to an answer later. */
function jsonSchema(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
}
