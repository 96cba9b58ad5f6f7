import { capitalized, type Prose } from "./prose.ts";

const DATA_SOURCE = { type: "prometheus", uid: "$datasource" };

/** A query in PromQL. */
export function queryOf(prose: Prose): string {
  const selector = `cluster="$cluster", job="${prose.noun()}", ${prose.noun()}=~"$${prose.noun()}"`;
  const rate = (): string => `sum by (${prose.noun()}) (\n  rate(${prose.metric()}{${selector}}[5m])\n)`;
  return prose.some(1, 2, rate).join("\n*\n");
}

function panelOf(prose: Prose, index: number): object {
  return {
    datasource: DATA_SOURCE,
    description: prose.sentence(),
    fieldConfig: {
      defaults: {
        custom: { fillOpacity: 10, showPoints: "never", spanNulls: true },
        unit: prose.oneOf(["bytes", "ops", "percentunit", "s"]),
      },
      overrides: prose.some(0, 3, () => ({
        matcher: { id: "byName", options: prose.noun() },
        properties: [{ id: "color", value: { fixedColor: prose.oneOf(["red", "orange"]), mode: "fixed" } }],
      })),
    },
    gridPos: { h: 7, w: 12, x: 12 * (index % 2), y: 7 * (index >> 1) },
    id: index + 1,
    options: { legend: { calcs: ["lastNotNull"], displayMode: "table" }, tooltip: { mode: "single" } },
    targets: prose.some(1, 4, () => ({
      datasource: DATA_SOURCE,
      expr: queryOf(prose),
      legendFormat: `{{${prose.noun()}}}`,
    })),
    title: `${capitalized(prose.noun())} by ${prose.noun()}`,
    type: prose.oneOf(["timeseries", "timeseries", "stat", "table"]),
  };
}

/** A Grafana dashboard of about 25 kB, as indented JSON. */
export function dashboardOf(prose: Prose, title: string): string {
  const variables = prose.some(2, 4, () => ({
    datasource: DATA_SOURCE,
    name: prose.noun(),
    query: `label_values(${prose.metric()}, ${prose.noun()})`,
    type: "query",
  }));
  const panels = prose.some(3, 14, (index) => panelOf(prose, index));
  const time = { from: "now-1h", to: "now" };
  return JSON.stringify({ panels, templating: { list: variables }, time, title, uid: prose.id() }, null, 4);
}
