import { type ReactElement, useEffect, useRef, useState, useSyncExternalStore } from 'react';
import uPlot from 'uplot';
import type { ChartView } from '../../api.ts';
import { clock, count } from '../format.ts';
import { apiPath, useFetched } from '../requests.ts';

const darkness = matchMedia('(prefers-color-scheme: dark)');
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });
/** With more windows than this, only the provisional ones get a dot. */
const MOST_DOTS = 60;

function watchDarkness(changed: () => void): () => void {
  darkness.addEventListener('change', changed);
  return () => darkness.removeEventListener('change', changed);
}

function draw(host: HTMLElement, chart: ChartView, onHover: (index: number | undefined) => void): uPlot {
  const color = (name: string): string => getComputedStyle(host).getPropertyValue(name);
  const span = (chart.times.at(-1) ?? 0) - chart.times[0] || 60_000;
  const axis: uPlot.Axis = {
    stroke: color('--faint'),
    font: `11px ${color('--sans')}`,
    grid: { stroke: color('--line'), width: 1 },
    ticks: { show: false },
  };
  const series = chart.series.flatMap(({ values, provisional }, i) => {
    const stroke = color(`--series-${i}`);
    const open = new Set(provisional);
    const finalLine: uPlot.Series = { stroke, width: 2, points: { show: values.length <= MOST_DOTS, fill: stroke } };
    const openLine: uPlot.Series = {
      stroke,
      dash: [4, 4],
      points: { show: true, size: 8, width: 1.5, fill: color('--surface'), filter: provisional },
    };
    return [
      { style: finalLine, values: values.map((value, at) => (open.has(at) ? null : value)) },
      { style: openLine, values: values.map((value, at) => (open.has(at) || open.has(at + 1) ? value : null)) },
    ];
  });
  const options: uPlot.Options = {
    width: host.clientWidth,
    height: host.clientHeight,
    ms: 1,
    tzDate: (time) => uPlot.tzDate(new Date(time), 'Etc/UTC'),
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    padding: [10, 28, 0, 0],
    scales: {
      x: { range: (_plot, least, most) => [least - span / 30, most + span / 30] },
      y: { range: (_plot, least, most) => uPlot.rangeNum(Math.min(0, least), Math.max(0, most), 0.1, true) },
    },
    axes: [
      { ...axis, size: 26, space: 84, values: (_plot, times) => times.map((time) => clock(time, span)) },
      { ...axis, size: 52, values: (_plot, values) => values.map(compact.format) },
    ],
    series: [{}, ...series.map(({ style }) => style)],
    hooks: { setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)] },
  };
  return new uPlot(options, [chart.times, ...series.map(({ values }) => values)], host);
}

export function Chart({ node, version }: { node: string; version: string }): ReactElement | null {
  const [measure, setMeasure] = useState('');
  const [hovered, setHovered] = useState<number>();
  const chart = useFetched<ChartView>(apiPath('live/chart', { node, measure, version })).data;
  const host = useRef<HTMLDivElement>(null);
  const dark = useSyncExternalStore(watchDarkness, () => darkness.matches);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a canvas must be redrawn when the colours change
  useEffect(() => {
    const element = host.current;
    if (!element || !chart) return;
    const plot = draw(element, chart, setHovered);
    const sizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: element.clientHeight }));
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      plot.destroy();
    };
  }, [chart, dark]);

  if (!chart?.series.length) return null;
  return (
    <figure className="chart">
      <figcaption>
        <select aria-label="Charted field" value={chart.measure} onChange={({ target }) => setMeasure(target.value)}>
          {chart.measures.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        {chart.series.map(({ label, values }, i) => (
          <span key={label} title={label}>
            <i style={{ background: `var(--series-${i})` }} />
            {label} {hovered !== undefined && <b>{values[hovered] === null ? '–' : compact.format(values[hovered])}</b>}
          </span>
        ))}
        {chart.groups > chart.series.length && (
          <span className="faint">
            the {chart.series.length} largest of {count(chart.groups)} groups
          </span>
        )}
      </figcaption>
      <div ref={host} className="plot" role="img" aria-label={`${chart.measure} of ${node} over event time`} />
    </figure>
  );
}
