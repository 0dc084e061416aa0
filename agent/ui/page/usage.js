// The usage report.
import {address, chosen} from './address.js';
import {html, show} from './dom.js';
import {duration, number} from './format.js';
import {applicationLink, name, userLink} from './names.js';
import {choice, meter, moreButton, note, shorten, table} from './parts.js';
import {period, showEvents, showPeriod} from './period.js';
import {get, start} from './shell.js';

const USUAL_PERIOD = '7d';
const USUAL_ORDER = '-held_core_hours';
const ROWS = 50;
const TITLES = {
  user: 'User',
  consumer: 'Consumer',
  application: 'Application'
};

const query = () => ({
  by: chosen('by'),
  ...period(USUAL_PERIOD),
  user: chosen('user'),
  consumer: chosen('consumer')
});

function label(row, by) {
  if (row.label) return html.b(row.label);
  if (!row.key) return by === 'consumer' ? 'In no consumer' : 'Lent by consumers';
  if (by === 'application') return applicationLink(row.key, {detailed: true});
  if (by === 'user') return userLink(row.key);
  return html.a(
      {href: address('usage', {...query(), by: 'user', consumer: row.key})}, name(row.key));
}

function columnsOf({by, rows, total}) {
  const figure = (id, title, {format = number, value = (row) => row[id]} = {}) =>
      ({id, title, value, class: 'number', cell: (row) => format(value(row))});
  const most = Math.max(...rows.map((row) => row.held_core_hours));
  const slots = total.slots_borrowed_core_hours + total.slots_lent_core_hours > 0;
  return [
    {
      id: 'name',
      title: TITLES[by],
      class: 'main',
      value: (row) => row.name,
      cell: (row) => label(row, by)
    },
    by !== 'application' && figure('applications', 'apps'),
    {title: '', class: 'bar', cell: (row) => !row.label && meter(row.held_core_hours, most)},
    ['held', 'borrowed', 'lent'].map(
        (kind) =>
            [figure(`${kind}_core_hours`, `${kind}\ncore-hours`),
             figure(`${kind}_gib_hours`, `${kind}\nGiB-hours`),
  ]),
    Object.keys(total.held_other_hours)
        .map((resource) => figure(`held_${resource}`, `held\n${resource}-hours`, {
               value: (row) => row.held_other_hours[resource] ?? 0
             })),
    slots &&
        [
          figure('slots_borrowed_core_hours', 'idle core-hours\nborrowed'),
          figure('slots_lent_core_hours', 'idle core-hours\nlent')
        ],
    figure('waited_ms', 'waited\nfor more', {format: duration}),
    figure('short_ms', 'below share\nor with none', {format: duration}),
  ].flat(2)
      .filter(Boolean);
}

// An order is a column's id, after a "-" if the largest comes first.
function sortable(column, order) {
  if (!column.id) return column;
  const [up, down] = [column.id, `-${column.id}`];
  const direction = {[up]: 'ascending', [down]: 'descending'}[order] ?? 'none';
  const [first, second] = column.id === 'name' ? [up, down] : [down, up];
  const button =
      html.button({'data-choose': 'sort', value: order === first ? second : first}, column.title);
  return {...column, heading: html.th({class: column.class, 'aria-sort': direction}, button)};
}

function report(usage) {
  const columns = columnsOf(usage);
  const columnOf = (order) => columns.find(({id}) => id === order.replace(/^-/, ''));
  const order = columnOf(chosen('sort')) ? chosen('sort') : USUAL_ORDER;
  const {value} = columnOf(order);
  const compare = (a, b) => a.localeCompare?.(b, 'en', {numeric: true}) ?? a - b;
  const sign = order.startsWith('-') ? -1 : 1;
  const rows = [...usage.rows].sort((a, b) => sign * compare(value(a), value(b)));
  const sums =
      [usage.others && {...usage.others, label: 'All others'}, {...usage.total, label: 'Total'}];
  return [
    table(
        columns.map((column) => sortable(column, order)),
        [...shorten(rows, 'usage', ROWS), ...sums.filter(Boolean)],
        (row) => row.label ?? `/${row.key}`),
    moreButton(rows.length, 'usage', ROWS),
    usage.others &&
        note(`Only the ${
            number(rows.length)} that held most are sorted here. The CSV file has more.`),
  ];
}

function render({loaded: usage}) {
  const only = (key) => chosen(key) &&
      html.button(
          {class: 'badge plain', 'data-choose': key, value: '', title: 'Remove this filter'},
          `Only ${key} `, name(chosen(key)), ' ×');
  const csv = {href: address('api/usage', {...query(), format: 'csv'}), download: 'usage.csv'};
  showPeriod(USUAL_PERIOD, usage);
  show(
      'choices', only('user'), only('consumer'), choice('by', Object.keys(TITLES), usage.by),
      html.a(csv, 'Download CSV'));
  show('usage', usage.rows.length ? report(usage) : note('No use is recorded.'));
  showEvents(usage);
}

start({
  load: () => get('api/usage', query()),
  named: ({loaded: {by, rows}}) =>
      by === 'application' ? rows.map((row) => ({...row, id: row.key})) : [],
  render,
});
