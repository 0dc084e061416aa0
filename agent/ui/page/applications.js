// Who waits and why, and the list of all applications.
import {html, show} from './dom.js';
import {amount, count, duration} from './format.js';
import {badge, meter, moreButton, name, note, shorten, table} from './parts.js';

const WAITERS = 6;
const APPLICATIONS = 12;
const AGENT_TONES = {
  live: 'good',
  none: 'plain',
  dry_run: 'plain',
  silent: 'bad',
  other_plan: 'warn'
};

export const isShort = (row) => row.short_for_ms !== null;

function urgency(row) {
  if (!isShort(row)) return 0;
  return row.held === 0 ? 2 : 1;
}

function waiter(row) {
  const [tone, text] =
      [['plain', 'has its share'], ['warn', 'below share'], ['bad', 'no executor']][urgency(row)];
  const since = row.short_for_ms >= 1000 ? ` for ${duration(row.short_for_ms)}` : '';
  const why = row.waiting !== 'it has its share' && row.waiting;
  return html.li(
      html.div(name(row.name, row.id), badge(tone, text + since)),
      html.p(
          `Holds ${count(row.held, 'executor')}, share ${row.share}, wants ${row.wants}`,
          why && [': ', html.bdi(why)], '.'));
}

export function showWaiting({cluster}, view) {
  const rows = cluster.applications.filter((row) => row.held < row.wanted);
  rows.sort((a, b) => urgency(b) - urgency(a) || b.short_for_ms - a.short_for_ms);
  show(
      'waiting',
      rows.length ? html.ul(shorten(rows, view, 'waiting', WAITERS).map(waiter)) :
                    note('Nobody waits.'),
      moreButton(rows.length, view, 'waiting', WAITERS));
}

function columns(most) {
  const remarks = (row) => [row.fixed && `Gives nothing back: ${row.fixed}.`, row.note];
  const size = (row) => Object.entries(row.executor_size).map((entry) => amount(...entry));
  return [
    {
      title: 'Application',
      class: 'main',
      cell: (row) => [name(row.name, row.id), remarks(row).map((text) => text && note(text))],
    },
    {title: 'User', class: 'text minor', cell: (row) => name(row.user)},
    {title: 'Consumer', class: 'text minor', cell: (row) => name(row.consumer || '–')},
    {title: 'Size', class: 'minor', cell: (row) => size(row).join(', ')},
    {title: 'Executors', class: 'bar minor', cell: (row) => meter(row.held, most, row.share)},
    {
      title: 'Holds',
      class: 'number',
      cell: (row) => [row.draining > 0 && html.small(`${row.draining} draining + `), row.held],
    },
    {title: 'Share', class: 'number', cell: (row) => row.share},
    {title: 'Wants', class: 'number', cell: (row) => row.wants},
    {title: 'Agent', cell: (row) => badge(AGENT_TONES[row.agent], row.agent_words)},
  ];
}

export function showApplications({cluster}, view) {
  const matches = (row) => [row.name, row.id, row.user, row.consumer].some(
      (text) => text.toLowerCase().includes(view.filter));
  const size = (row) => Math.max(row.held, row.share);
  const rows = cluster.applications.filter(matches).sort((a, b) => size(b) - size(a));
  const shown = shorten(rows, view, 'applications', APPLICATIONS);
  show(
      'applications',
      rows.length ? table(columns(size(rows[0])), shown) :
                    note(view.filter ? 'No application matches.' : 'No application is running.'),
      moreButton(rows.length, view, 'applications', APPLICATIONS),
      cluster.partial && note('The manager hides some applications from this account.'));
}
