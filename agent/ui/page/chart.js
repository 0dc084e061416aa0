// Holdings over time: one holder against its share, or several stacked and then each against
// theirs.
import {html, show, svg} from './dom.js';
import {clock, day, duration, minute, moment, number, unitOf} from './format.js';
import {applicationLink, name, userLink} from './names.js';

const HEIGHT = 210;
const MARGIN = {
  left: 48,
  right: 8,
  top: 24,
  bottom: 22
};
const LANE_HEIGHT = 100;
const FEWEST_STEPS = 30;
const HOUR_MS = 3600000;
const DAY_MS = 24 * HOUR_MS;
const TICKS_MS = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * 60000),
  ...[1, 2, 7, 14, 28].map((days) => days * DAY_MS),
];
const COLOURS = [0, 1, 2, 3, 4, 5, 6, 7];

// Only an application's series has a user.
export const namedInChart = ({series}) =>
    series.filter(({user}) => user).map((each) => ({...each, id: each.key}));

// A series keeps its colour for as long as it stays in the chart.
let colours = new Map();
function assignColours(series) {
  colours = new Map([...colours].filter(([key]) => series.some((each) => each.key === key)));
  for (const {key} of series) {
    if (key === '' || colours.has(key)) continue;
    colours.set(key, COLOURS.find((colour) => ![...colours.values()].includes(colour)));
  }
}
const colourOf = ({key}) => `colour-${colours.get(key) ?? 'others'}`;

// The stretches [from, to) of the steps that pass `test`.
function stretches(values, test) {
  const found = [];
  values.forEach((value, at) => {
    if (!test(value)) return;
    if (found.at(-1)?.[1] !== at) found.push([at, at]);
    found.at(-1)[1] = at + 1;
  });
  return found;
}

// Paths of steps, which leave out the times when the cluster could not be seen.
function pen(chart, x, y) {
  const seen = stretches(chart.capacity, (value) => value !== null);
  const point = (at, value) => `${x(at).toFixed(1)} ${y(value).toFixed(1)}`;
  const corners = (values, [from, to]) => values.slice(from, to).flatMap(
      (value, offset) => [point(from + offset, value), point(from + offset + 1, value)]);
  const outline = (upper, lower, span) =>
      corners(upper, span).concat(corners(lower, span).reverse());
  return {
    line: (values) => seen.map((span) => `M${corners(values, span).join('L')}`).join(''),
    band: (upper, lower = upper.map(() => 0)) =>
        seen.map((span) => `M${outline(upper, lower, span).join('L')}Z`).join(''),
  };
}

function valueTicks(most, unit, y, right) {
  const step = Math.max(2 ** Math.ceil(Math.log2(most / unit.size / 4)), 1) * unit.size;
  const values = [most];
  for (let value = 0; value < 0.88 * most; value += step) values.push(value);
  return values.map(
      (value) =>
          [svg.path({class: 'grid', d: `M${MARGIN.left} ${y(value)}H${right}`}),
           svg.text({class: 'end', x: MARGIN.left - 8, y: y(value) + 4}, number(value / unit.size)),
  ]);
}

function timeTicks(start, end, xOfTime, width) {
  const every = TICKS_MS.find((ms) => (end - start) / ms < width / 90) ?? (end - start) / 2;
  const zoneAt = (time) => new Date(time).getTimezoneOffset() * 60000;
  const zone = zoneAt(start);
  const ticks = [];
  for (let even = Math.ceil((start - zone) / every) * every + zone; even < end; even += every) {
    // Once summer time has ended, an even step would fall on the day before.
    const time = every > HOUR_MS ? even - zone + zoneAt(even) : even;
    const place = {class: 'middle', x: xOfTime(time).toFixed(1), y: HEIGHT - 5};
    const isDate = every >= DAY_MS || (time - zoneAt(time)) % DAY_MS === 0;
    const label = (isDate ? day : every < 60000 ? clock : minute)(time);
    if (place.x < width - 28) ticks.push(svg.text(place, label));
  }
  return ticks;
}

function layers(chart, draw) {
  let floor = chart.capacity.map(() => 0);
  return chart.series.map((series) => {
    const lower = floor;
    floor = lower.map((value, at) => value + series.held[at]);
    return svg.path(
        {class: `layer ${colourOf(series)}`, d: draw.band(floor, lower)}, svg.title(series.name));
  });
}

// `between` makes the path of what is missing, from the two lines that bound it.
function againstShare({held, share}, draw, between) {
  const within = held.map((value, at) => Math.min(value, share[at]));
  return [
    between(draw.band(share, within)), svg.path({class: 'within', d: draw.band(within)}),
    svg.path({class: 'beyond', d: draw.band(held, within)}),
    svg.path({class: 'share', d: draw.line(share)})
  ];
}

function hatched(d) {
  const tile = {id: 'hatch', width: 5, height: 5, patternUnits: 'userSpaceOnUse'};
  return [
    svg.pattern({...tile, patternTransform: 'rotate(45)'}, svg.rect({width: 1.5, height: 5})),
    svg.path({class: 'missing', d})
  ];
}

// Steps in which nothing was recorded, and gaps that are shorter than a step.
function gaps(chart, xOfTime) {
  const timeOf = (at) => chart.start_ms + at * chart.step_ms;
  const [start, end] = [timeOf(0), timeOf(chart.capacity.length)];
  const empty =
      stretches(chart.capacity, (value) => value === null).map((span) => span.map(timeOf));
  const brief =
      chart.gaps.map((gap) => [Math.max(gap.from_ms, start), Math.min(gap.until_ms, end)]);
  const bottom = HEIGHT - MARGIN.bottom;
  const box = ([left, right]) => svg.path(
      {class: 'gap', d: `M${left} ${MARGIN.top}H${Math.max(right, left + 2)}V${bottom}H${left}Z`});
  const label = ([left, right]) => right - left > 90 &&
      svg.text({class: 'middle', x: (left + right) / 2, y: HEIGHT / 2}, 'not recorded');
  const placed = (spans) =>
      spans.filter(([from, to]) => from < to).map((span) => span.map(xOfTime));
  return [placed([...empty, ...brief]).map(box), placed(empty).map(label)];
}

function plot(chart, {stacked, whole, marks, steps, width, most, unit, cursor}) {
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (at) => MARGIN.left + (right - MARGIN.left) * at / steps;
  const y = (value) => bottom - (bottom - MARGIN.top) * value / most;
  const xOfTime = (time) => x((time - chart.start_ms) / chart.step_ms);
  const end = chart.start_ms + steps * chart.step_ms;
  const draw = pen(chart, x, y);
  const triangles = marks.filter((time) => time >= chart.start_ms && time <= end)
                        .map((time) => `M${xOfTime(time).toFixed(0)} ${MARGIN.top - 3}l-4 -8h8Z`);
  const label = `${chart.resource} held over time, by ${chart.by}`;
  const alone = (series) => svg.g({class: colourOf(series)}, againstShare(series, draw, hatched));
  return svg.svg(
      {width, height: HEIGHT, role: 'img', 'aria-label': label}, svg.text({x: 0, y: 10}, unit.name),
      valueTicks(most, unit, y, right), timeTicks(chart.start_ms, end, xOfTime, width),
      stacked ? layers(chart, draw) : chart.series.map(alone),
      whole && svg.path({class: 'capacity', d: draw.line(chart.capacity)}), gaps(chart, xOfTime),
      svg.path({class: 'reclaims', d: triangles.join('')}),
      cursor !== null &&
          svg.path({class: 'cursor', d: `M${x(cursor + 0.5)} ${MARGIN.top}V${bottom}`}));
}

// A step's mean only where the reader points. Otherwise the present, which no step is.
function reading(chart, series, {unit, cursor, live}) {
  const [held, share] = cursor === null ? [series.held_now, series.share_now] :
                                          [series.held[cursor], series.share[cursor]];
  if (cursor === null ? !live || held === null : chart.capacity[cursor] === null) {
    return html.span({class: 'reading'}, cursor === null ? 'unknown' : 'not recorded');
  }
  const figure = (value) => html.b(number(value / unit.size));
  return html.span(
      {class: held < share ? 'reading short' : 'reading'}, cursor === null ? 'holds ' : 'held ',
      figure(held), ', share ', figure(share));
}

function holder({by}, series) {
  if (series.user) return applicationLink(series.key);
  return series.key && by === 'user' ? userLink(series.key) : name(series.name);
}

function lane(chart, series, frame) {
  const {steps, cursor} = frame;
  const most = 1.2 * Math.max(...series.held, ...series.share) || 1;
  const draw = pen(chart, (at) => at, (value) => LANE_HEIGHT * (1 - value / most));
  // A pattern would be stretched with the lane, so its hatched background shows through a hole.
  const cover = (hole) =>
      svg.path({class: 'cover', d: `M-9 -9H${steps + 9}V${LANE_HEIGHT + 9}H-9Z${hole}`});
  const box = {viewBox: `0 0 ${steps} ${LANE_HEIGHT}`, preserveAspectRatio: 'none'};
  return html.div(
      {class: `lane ${colourOf(series)}`, 'data-key': series.key},
      html.div(
          html.i({class: 'swatch'}), html.span(holder(chart, series)),
          reading(chart, series, frame)),
      frame.stacked &&
          svg.svg(
              {...box, 'aria-hidden': true}, againstShare(series, draw, cover),
              cursor !== null &&
                  svg.path({class: 'cursor', d: `M${cursor + 0.5} 0V${LANE_HEIGHT}`})));
}

const element = document.getElementById('chart');
const stepsOf = (chart, {whole}) => Math.max(chart.capacity.length, whole ? FEWEST_STEPS : 1);
let shown = null;
let pointed = NaN;  // the step that the reader points at

// The options are `stacked`, `whole` for a chart of the whole cluster, `marks` with the times of
// reclaims, and `live` if the chart's present values still hold.
export function showChart(chart, options) {
  shown = [chart, options];
  const cursor = pointed >= 0 && pointed < chart.capacity.length ? pointed : null;
  const sumAt = (key, at) => chart.series.reduce((sum, series) => sum + series[key][at], 0);
  const tops = options.whole ?
      chart.capacity :
      chart.capacity.flatMap((_, at) => [sumAt('held', at), sumAt('share', at)]);
  const most = Math.max(...tops, 1);
  const frame =
      {...options, steps: stepsOf(chart, options), width: element.clientWidth, most, cursor};
  frame.unit = unitOf(chart.resource, most);
  assignColours(chart.series);

  show('chart', plot(chart, frame));
  const keys = {share: 'share', beyond: 'beyond it', missing: 'short of it', mark: 'reclaim'};
  if (chart.gaps.length) keys.gap = 'not recorded';
  const when = cursor === null ? 'now' :
                                 `on average in the ${duration(chart.step_ms)} from ${
                                     moment(chart.start_ms + cursor * chart.step_ms)}`;
  show(
      'key',
      html.h3({'aria-live': 'polite'}, chart.series.length > 0 && `${frame.unit.name} ${when}`),
      Object.entries(keys).map(([kind, text]) => html.span(html.i({class: kind}), text)));
  show('lanes', chart.series.map((series) => lane(chart, series, frame)));
}

function pointAt(step) {
  pointed = step;
  showChart(...shown);
}

for (const type of ['pointerdown', 'pointermove']) {
  element.addEventListener(type, ({clientX}) => {
    const {left, width} = element.getBoundingClientRect();
    const part = (clientX - left - MARGIN.left) / (width - MARGIN.left - MARGIN.right);
    pointAt(Math.floor(part * stepsOf(...shown)));
  });
}
// A finger leaves as soon as it is lifted, before its owner can read anything.
element.addEventListener(
    'pointerleave', ({pointerType}) => pointerType === 'touch' || pointAt(NaN));
element.addEventListener('blur', () => pointAt(NaN));
element.addEventListener('keydown', (event) => {
  const last = shown[0].capacity.length - 1;
  const at = pointed >= 0 && pointed <= last ? pointed : last + 1;
  const moves =
      {ArrowLeft: Math.max(at - 1, 0), ArrowRight: at + 1, Home: 0, End: last, Escape: NaN};
  if (!(event.key in moves) || event.altKey || event.metaKey) return;
  event.preventDefault();
  pointAt(moves[event.key]);
});
