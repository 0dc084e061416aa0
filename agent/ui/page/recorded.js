// Applications as the history has them, running or ended.
import {moment} from './format.js';
import {applicationLink, name, userLink} from './names.js';
import {badge, table} from './parts.js';

// One that was not seen to end may have ended while nothing was recorded.
export function lifeBadge({id, ended}, live) {
  if (live?.applications.some((row) => row.id === id)) return badge('good', 'running');
  return ended ? badge('plain', 'ended') : badge('warn', 'unknown');
}

export function recordedTable(rows, live) {
  const columns = [
    {
      title: 'Application',
      class: 'main',
      cell: (row) => applicationLink(row.id, {detailed: false})
    },
    {title: 'Id', class: 'text', cell: (row) => name(row.id)},
    {title: 'User', class: 'text', cell: (row) => userLink(row.user)},
    {title: 'Consumer', class: 'text', cell: (row) => name(row.consumer || '–')},
    {title: 'First seen', cell: (row) => moment(row.first_seen_ms)},
    {title: 'Last seen', cell: (row) => moment(row.last_seen_ms)},
    {title: 'State', cell: (row) => lifeBadge(row, live)},
  ];
  return table(columns, rows, (row) => row.id);
}
