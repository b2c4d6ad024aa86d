// The plot of lag over time, against a target.
import { h, svg } from './dom.js';
import { clock, seconds } from './format.js';
import { section } from './parts.js';
import { pipeline } from './pipeline.js';

const SPANS = new Map([[60, '1 min'], [600, '10 min'], [3600, '1 h']]);
const AREA = { left: 46, top: 8, width: 322, height: 104 };
const MOST_POINTS = 120;
/** Samples come every second or so. A longer pause is a time with no leader, and the line breaks there. */
const LONGEST_PAUSE = 5;

let span = 60;

export const choosePlotSpan = (chosen) => (span = Number(chosen));

export function lagPlot(target) {
  const step = Math.ceil(span / MOST_POINTS);
  const samples = pipeline.lag.filter((sample) => sample.second >= pipeline.now - span);
  const points = peaks(samples, step);
  const peak = Math.max(0.1, ...points.map((point) => point.lag));
  // A target far above the lag would flatten the line, so it is then only named.
  const showsTarget = target != null && target < 10 * peak;
  const top = roundUp(showsTarget ? Math.max(peak, target) : peak);
  const x = (second) => +(AREA.left + AREA.width * Math.max(0, 1 - (pipeline.now - second) / span)).toFixed(1);
  const y = (lag) => +(AREA.top + AREA.height * (1 - lag / top)).toFixed(1);
  const line = (run) => run.map((point) => `${x(point.second)} ${y(point.lag)}`).join('L');
  const across = (lag, style) => svg('path', { class: style, d: `M${AREA.left} ${y(lag)}h${AREA.width}` });
  const label = (at, text) => svg('text', at, text);
  const lags = samples.map((sample) => sample.lagSeconds).sort((a, b) => a - b);
  const quantile = (share) => seconds(lags[Math.ceil(share * lags.length) - 1]);
  const summary = lags.length ? `median ${quantile(0.5)}, 95% ${quantile(0.95)}, worst ${quantile(1)}` : 'No samples yet';

  return section(
    ['Lag', h('span', { class: 'choices' }, [...SPANS].map(([value, name]) =>
      h('button', { 'data-action': 'span', value, 'aria-pressed': String(value === span) }, name)))],
    svg('svg', { class: 'plot', viewBox: '0 0 372 132', role: 'img', 'aria-label': `Lag: ${summary}` },
      [0, top / 2, top].map((lag) => [across(lag, 'rule'), label({ x: AREA.left - 6, y: y(lag) + 3, class: 'end' }, lag ? seconds(lag) : '0')]),
      label({ x: AREA.left, y: 128 }, clock(pipeline.now - span)),
      label({ x: AREA.left + AREA.width, y: 128, class: 'end' }, clock(pipeline.now)),
      runs(points, Math.max(LONGEST_PAUSE, 2 * step)).map((run) => [
        svg('path', { class: 'fill', d: `M${x(run[0].second)} ${y(0)}L${line(run)}V${y(0)}z` }),
        svg('path', { class: 'trace', d: `M${line(run)}h0` })]),
      showsTarget && [across(target, 'target'), label({ x: AREA.left + 4, y: y(target) + (target > top / 2 ? 12 : -4), class: 'target' }, `target ${seconds(target)}`)],
      points.map((point) => svg('circle', { cx: x(point.second), cy: y(point.lag), r: 4 }, svg('title', {}, `${seconds(point.lag)} at ${clock(point.second)}`)))),
    h('p', { class: 'muted' }, summary, target != null && !showsTarget && `; target ${seconds(target)}`));
}

/** The worst of each step, so that a longer span hides no spike. */
function peaks(samples, step) {
  const worst = new Map();
  for (const { second, lagSeconds } of samples) {
    const start = second - (second % step);
    worst.set(start, Math.max(worst.get(start) ?? 0, lagSeconds));
  }
  return [...worst].map(([second, lag]) => ({ second, lag }));
}

function runs(points, longestPause) {
  const all = [];
  points.forEach((point, index) => {
    if (index === 0 || point.second - points[index - 1].second > longestPause) all.push([]);
    all.at(-1).push(point);
  });
  return all;
}

function roundUp(lag) {
  const unit = lag > 7200 ? 3600 : lag > 100 ? 60 : 1;
  const decade = unit * 10 ** Math.floor(Math.log10(lag / unit));
  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((digit) => digit * decade).find((top) => top >= lag);
}
