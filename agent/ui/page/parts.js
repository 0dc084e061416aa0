// Pieces that several panels use.
import {flipped} from './address.js';
import {html} from './dom.js';
import {number} from './format.js';

export const note = (...text) => html.p({class: 'note'}, text);

// `tone` is good, warn, bad or plain.
export const badge = (tone, text) => html.span({class: `badge ${tone}`}, text);

// With an `href`, it leads to what it counts.
export function tile(title, figure, detail, {tone = '', href} = {}) {
  return html[href ? 'a' : 'div'](
      {class: `tile ${tone}`, ...(href && {href})}, html.h2(title),
      html.div({class: 'figure'}, figure), html.div({class: 'detail'}, detail));
}

// A bar of what is held. With a `share`, it is marked, and what is missing of it is hatched.
export function meter(held, most, share) {
  const percent = (value) => `${(100 * Math.min(value / most || 0, 1)).toFixed(1)}%`;
  return html.div(
      {class: 'meter', 'aria-hidden': true},
      share > held && html.i({class: 'missing', style: `width: ${percent(share)}`}),
      html.i({class: 'held', style: `width: ${percent(held)}`}),
      share > 0 && html.i({class: 'mark', style: `left: ${percent(share)}`}));
}

// Buttons that set `key` in the address. The empty option stands for all.
export function choice(key, options, chosen) {
  const button = (value) =>
      html.button({'data-choose': key, value, 'aria-pressed': value === chosen}, value || 'all');
  return html.div({class: 'choice', role: 'group', 'aria-label': key}, options.map(button));
}

// Each column is {title, cell: (row) => content, class}, and may have a `heading` of its own
// making. On a phone each row is a card, whose cells carry their titles.
export function table(columns, rows, keyOf) {
  const heading = (column) => column.heading ?? html.th({class: column.class ?? ''}, column.title);
  const cell = (row) => (column) =>
      html.td({class: column.class ?? '', 'data-title': column.title}, column.cell(row));
  return html.table(
      html.thead(html.tr(columns.map(heading))),
      html.tbody(rows.map((row) => html.tr({'data-key': keyOf(row)}, columns.map(cell(row))))));
}

// Lists show their first rows until the reader asks for all.
export const shorten = (rows, id, most) => flipped().has(id) ? rows : rows.slice(0, most);

export function moreButton(total, id, most) {
  return total > most &&
      html.button(
          {class: 'more', 'data-flip': id},
          flipped().has(id) ? 'Show fewer' : `Show ${number(total - most)} more`);
}
