import { formatDuration } from "@flotilla/proto";
import { type ReactElement, useEffect, useRef } from "react";
import UPlot from "uplot";
import { useTheme } from "../ui/theme.tsx";

const HEIGHT_PX = 120;
const SHORTEST_SPAN_MS = 60_000;

type ChartProps = {
  readonly history: readonly number[];
  readonly stepMs: number;
  /** The same for every shard, so that the charts can be compared. */
  readonly ceiling: number;
};

export function QueueChart({ history, stepMs, ceiling }: ChartProps): ReactElement {
  const frame = useRef<HTMLDivElement>(null);
  const chart = useRef<UPlot>(undefined);
  const theme = useTheme();
  useEffect(() => {
    const element = frame.current;
    if (!element) return undefined;
    const plot = new UPlot(options(element), [[], []], element);
    const resizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT_PX }));
    resizes.observe(element);
    chart.current = plot;
    return () => {
      resizes.disconnect();
      plot.destroy();
    };
  }, []);
  // A canvas takes a new theme's colours only when it is drawn again.
  useEffect(() => {
    const plot = chart.current;
    const ages = history.map((_, index) => (index + 1 - history.length) * stepMs);
    plot?.batch(() => {
      plot.setData([ages, [...history]], false);
      plot.setScale("x", { min: Math.min(ages[0] ?? 0, -SHORTEST_SPAN_MS), max: 0 });
      plot.setScale("y", { min: 0, max: ceiling });
    });
  }, [history, stepMs, ceiling, theme]);
  const label = `Queue depth: now ${history.at(-1) ?? 0}, peak ${Math.max(0, ...history)}`;
  return <div ref={frame} className="chart" role="img" aria-label={label} />;
}

function options(element: HTMLElement): UPlot.Options {
  const colour = (name: string) => (): string => getComputedStyle(element).getPropertyValue(name);
  const axis = { stroke: colour("--muted"), font: "11px system-ui, sans-serif", ticks: { show: false } };
  return {
    width: element.clientWidth,
    height: HEIGHT_PX,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false, auto: false }, y: { auto: false } },
    axes: [
      {
        ...axis,
        size: 22,
        grid: { show: false },
        incrs: [15_000, 30_000, 60_000, 120_000, 300_000, 900_000],
        values: (_, ages) => ages.map((age) => (age === 0 ? "now" : `-${formatDuration(-age)}`)),
      },
      {
        ...axis,
        size: 40,
        space: 24,
        grid: { stroke: colour("--line"), width: 1 },
        incrs: [1, 10, 100, 1_000, 10_000, 100_000].flatMap((unit) => [unit, unit * 2, unit * 5]),
      },
    ],
    series: [
      {},
      { stroke: colour("--accent"), fill: colour("--accent-wash"), width: 2, points: { show: false } },
    ],
  };
}
