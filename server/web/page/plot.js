// A line plot of one sim.v1.Preview.Curve.

import {html, svg} from './dom.js';
import {number} from './format.js';

const MARGIN = {
  left: 84,
  right: 24,
  top: 12,
  bottom: 44
};
const LOG_RATIO = 1e3;

function roundTicks(low, high, leastStep) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = Math.max(leastStep, [1, 2, 5, 10].map(factor => factor * unit).find(size => (high - low) / size <= 5.5));
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({length: Math.floor(high / step + 1e-9) - first + 1}, (_, index) => (first + index) * step);
}

/** Maps values to the pixels from `start` to `end`. */
function axis(values, isLog, start, end) {
  const scaled = isLog ? values.map(Math.log10) : values;
  let [low, high] = [Math.min(...scaled), Math.max(...scaled)];
  const largest = Math.max(-low, high);
  // What is constant but for rounding must not be drawn as a pattern.
  if (high - low <= 1e-6 * largest) [low, high] = [low - (largest || 1) / 10, high + (largest || 1) / 10];
  const place = value => start + (value - low) / (high - low) * (end - start);
  const digits = isLog ? 1 : 2 + Math.ceil(Math.log10(Math.max(largest / (high - low), 10)));
  return {
    at: value => place(isLog ? Math.log10(value) : value).toFixed(1),
    ticks: roundTicks(low, high, isLog ? 1 : 0).map(tick => [place(tick), number(isLog ? 10 ** tick : tick, digits)]),
  };
}

function spansDecades(values) {
  return Math.min(...values) > 0 && Math.max(...values) > LOG_RATIO * Math.min(...values);
}

/** `inDecades` is for a curve whose points lie evenly in the logarithm of x, and which then loses the one at 0. */
export function plot(curve, {width = 400, height = 220, inDecades = false} = {}) {
  const logX = inDecades && spansDecades(curve.x.filter(x => x > 0));
  const points = curve.x.map((x, index) => [x, curve.y[index]]).filter(([x]) => !logX || x > 0);
  if (points.length === 0) return false;
  const [xs, ys] = [0, 1].map(side => points.map(point => point[side]));
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const x = axis(xs, logX, MARGIN.left, right);
  // A rounding error's many decades are worth seeing, but a field's tails are not.
  const y = axis(ys, ['time', 'step'].includes(curve.x_name) && spansDecades(ys), bottom, MARGIN.top);
  return svg(
      'svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': `${curve.y_name} against ${curve.x_name}`},
      y.ticks.map(
          ([at, label]) =>
              [svg('line', {x1: MARGIN.left, x2: right, y1: at, y2: at}),
               svg('text', {x: MARGIN.left - 8, y: at + 5, 'text-anchor': 'end'}, label),
  ]),
      x.ticks.map(
          ([at, label]) =>
              [svg('line', {x1: at, x2: at, y1: MARGIN.top, y2: bottom}),
               svg('text', {x: at, y: bottom + 20, 'text-anchor': 'middle'}, label),
  ]),
      svg('text', {x: (MARGIN.left + right) / 2, y: height - 5, 'text-anchor': 'middle'}, curve.x_name),
      svg('polyline', {points: points.map(point => `${x.at(point[0])},${y.at(point[1])}`).join(' ')}),
      svg('circle', {cx: x.at(xs.at(-1)), cy: y.at(ys.at(-1)), r: 4}));
}

/** Each with its name and last value. */
export function seriesPlots(curves, inDecades) {
  const width = curves.length === 1 ? 800 : 400;
  return html(
      'div.plots', {},
      curves.map(
          curve => curve.y.length > 0 &&
              html('figure.plot', {},
                   html('figcaption.row.apart', {}, curve.y_name, html('strong', {}, number(curve.y.at(-1), 6))),
                   plot(curve, {width, height: 0.52 * width, inDecades}))));
}
