import { echoChart, under } from "../../support/sources/index.ts";

export const hoard = (megabytes: number): string =>
  `{{ $all := list }}{{ range until ${megabytes / 10} }}{{ $all = append $all (repeat 10000000 "x") }}{{ end }}`;

/** Templates that take all the memory that Helm can get. */
export const RUNAWAYS = [
  hoard(100_000),
  hoard(100_000),
  hoard(100_000),
  '{{ $text := "x" }}{{ range until 64 }}{{ $text = print $text $text }}{{ end }}',
  "{{ until 2000000000 | len }}",
  // One allocation, which a limit on data alone would let through.
  '{{ repeat 3000000000 "x" | len }}',
];

export const chartWith = (name: string, template: string) =>
  under(name, { ...echoChart(name), "templates/extra.yaml": template });
