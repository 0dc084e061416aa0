// The period that a page covers, and what was not recorded of it.
import {chosen} from './address.js';
import {html, show} from './dom.js';
import {dated, duration, isToday, moment} from './format.js';
import {sentence} from './names.js';
import {badge, choice, moreButton, note, shorten, table} from './parts.js';

const PERIODS = ['1h', '24h', '7d', '30d', '90d'];
const EVENTS = 6;

// `usual` is the period of an address that names none. Empty, it is all that was recorded.
export function period(usual) {
  const until = chosen('until');
  // It counts back from now, so it might begin after an end that was chosen.
  return {since: chosen('since') || (until ? '' : usual), until};
}

export function showPeriod(usual, {since_ms, until_ms, history, gaps}) {
  const {since, until} = period(usual);
  show('periods', choice('since', usual ? PERIODS : [...PERIODS, ''], until ? null : since));
  const missed = gaps.reduce(
      (sum, gap) => sum + Math.min(gap.until_ms, until_ms) - Math.max(gap.from_ms, since_ms), 0);
  const write = isToday(since_ms) ? moment : dated;
  const facts = [
    since_ms < until_ms ? `From ${write(since_ms)} to ${write(until_ms)}.` :
                          'Nothing is recorded for this period.',
    history.since_ms >= since_ms && `The history begins at ${moment(history.since_ms)}.`,
    missed > 0 && `Gaps of ${duration(missed)} in all are not counted.`,
  ];
  show('period', note(facts.filter(Boolean).join(' '), storageNote(history)));
}

export const storageNote = ({lasting}) =>
    !lasting && [' A restart clears this history, as there is no ', html.code('--state-dir'), '.'];

// Controls and gaps, the newest first.
export function showEvents({controls = [], gaps, history}, live) {
  const unended = live && history.live ? 'still in force' : 'not seen to end';
  const rows = [...controls, ...gaps].sort((a, b) => b.from_ms - a.from_ms);
  const columns = [
    {title: 'From', cell: (row) => moment(row.from_ms)},
    {title: 'Until', cell: (row) => row.until_ms === null ? unended : moment(row.until_ms)},
    {
      title: 'What',
      class: 'prose',
      cell: (row) => [row.cause && [badge('plain', 'gap'), ' '], sentence(row.sentence)]
    },
  ];
  const keyOf = (row) => `${row.from_ms} ${row.target}`;
  document.getElementById('events').closest('section').hidden = !rows.length;
  show(
      'events', table(columns, shorten(rows, 'events', EVENTS), keyOf),
      moreButton(rows.length, 'events', EVENTS));
}
