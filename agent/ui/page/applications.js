// The running applications: who waits, who is above their share, and the list of all.
import {address, chosen} from './address.js';
import {controlMark} from './controls.js';
import {html, show} from './dom.js';
import {amount, count, duration} from './format.js';
import {applicationLink, name, reason, sentence, userLink} from './names.js';
import {badge, meter, moreButton, note, shorten, table} from './parts.js';

const LISTED = 4;
const APPLICATIONS = 12;
const AGENT_TONES = {
  live: 'good',
  none: 'plain',
  dry_run: 'plain',
  silent: 'bad',
  other_plan: 'warn'
};

export const waits = (row) => row.held < row.wanted;
export const isStarved = (row) => waits(row) && row.held === 0;
export const isShort = (row) => waits(row) && row.held < row.share;
export const isAbove = (row) => row.held > row.share;
export const agentBadge = (row) => badge(AGENT_TONES[row.agent], row.agent_words);

export function waitBadge(row) {
  if (!waits(row)) return null;
  // The wait may have begun before the server was there to see it.
  const since = row.short_for_ms >= 1000 ? `, waiting at least ${duration(row.short_for_ms)}` : '';
  if (isStarved(row)) return badge('bad', `no executor${since}`);
  return isShort(row) ? badge('warn', `below share${since}`) : badge('plain', 'wants more');
}

export function figures(row) {
  const draining = row.draining > 0 ? ` and ${row.draining} draining` : '';
  const wants = row.wanted === null ? 'demand unknown' : `wants ${row.wants}`;
  return `Holds ${count(row.held, 'executor')}${draining}, share ${row.share}, ${wants}`;
}

export const remarks = (row) => [row.fixed && `Gives nothing back: ${row.fixed}.`, row.note].map(
    (text) => text && note(sentence(text)));

function showList(id, cluster, rows, {mark, why, otherwise}) {
  const item = (row) => html.li(
      {'data-key': row.id},
      html.div(
          html.span(applicationLink(row.id, {detailed: true})),
          controlMark(cluster, 'protect', row.id), mark(row)),
      html.p(figures(row), ': ', why(row)));
  show(
      id, rows.length ? html.ul(shorten(rows, id, LISTED).map(item)) : note(otherwise),
      moreButton(rows.length, id, LISTED));
}

export function showWaiting(cluster, among = cluster.applications) {
  const urgency = (row) => 2 * isStarved(row) + isShort(row);
  const rows = among.filter(waits).sort(
      (a, b) => urgency(b) - urgency(a) || b.short_for_ms - a.short_for_ms);
  const unsure = cluster.partial || among.some((row) => row.wanted === null);
  showList('waiting', cluster, rows, {
    mark: waitBadge,
    why: (row) => reason(row.waiting, row.behind),
    otherwise: unsure ? 'None is known to wait.' : 'None waits.',
  });
}

export function showKeeping(cluster, among = cluster.applications) {
  const surplus = (row) => row.held - row.share;
  const rows = among.filter(isAbove).sort((a, b) => surplus(b) - surplus(a));
  const tone = cluster.applications.some(isShort) ? 'warn' : 'plain';
  showList('keeping', cluster, rows, {
    mark: (row) => badge(tone, `${surplus(row)} above`),
    why: (row) => reason(row.keeping),
    otherwise: cluster.partial ? 'None is known to be above its share.' :
                                 'None is above its share.',
  });
}

function columns(cluster, most) {
  const size = (row) => Object.entries(row.executor_size).map((entry) => amount(...entry));
  return [
    {
      title: 'Application',
      class: 'main',
      cell: (row) =>
          [applicationLink(row.id), ' ', controlMark(cluster, 'protect', row.id), remarks(row)],
    },
    {title: 'User', class: 'text', cell: (row) => userLink(row.user)},
    {title: 'Consumer', class: 'text', cell: (row) => name(row.consumer || '–')},
    {title: 'Size', cell: (row) => size(row).join(', ') || 'unknown'},
    {title: 'Executors', class: 'bar', cell: (row) => meter(row.held, most, row.share)},
    {
      title: 'Holds',
      class: 'number',
      cell: (row) => [row.draining > 0 && html.small(`${row.draining} draining + `), row.held],
    },
    {title: 'Share', class: 'number', cell: (row) => row.share},
    {title: 'Wants', class: 'number', cell: (row) => row.wanted === null ? 'unknown' : row.wants},
    {title: 'Agent', cell: agentBadge},
  ];
}

export function applicationsTable(cluster, rows) {
  const size = (row) => Math.max(row.held, row.share);
  const sorted = [...rows].sort((a, b) => size(b) - size(a));
  const shown = shorten(sorted, 'applications', APPLICATIONS);
  return [
    table(columns(cluster, size(sorted[0])), shown, (row) => row.id),
    moreButton(rows.length, 'applications', APPLICATIONS),
  ];
}

export function showApplications(cluster) {
  const search = chosen('filter').trim();
  const matches = (row) => [row.name, row.id, row.user, row.consumer].some(
      (text) => text.toLowerCase().includes(search.toLowerCase()));
  const rows = cluster.applications.filter(matches);
  const none = search ? 'No running application matches.' : 'The manager lists no application.';
  show(
      'applications', rows.length ? applicationsTable(cluster, rows) : note(none),
      cluster.partial && note('The manager hides some applications from this account.'),
      search &&
          note(html.a({href: address('find', {search})}, 'Search those that have ended too')));
}
