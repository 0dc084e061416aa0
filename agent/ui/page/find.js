// The search for an application, running or ended.
import {chosen} from './address.js';
import {show} from './dom.js';
import {moment} from './format.js';
import {choice, note} from './parts.js';
import {storageNote} from './period.js';
import {recordedTable} from './recorded.js';
import {get, start} from './shell.js';

start({
  load: () => get('api/applications', {
    search: chosen('search').trim(),
    state: chosen('state'),
    since: chosen('since'),
    until: chosen('until'),
  }),
  named: ({loaded}) => loaded.applications,
  render({loaded: {applications, more, history}, live}) {
    const begins = history.since_ms && `The history begins at ${moment(history.since_ms)}.`;
    show('choices', choice('state', ['', 'running', 'ended'], chosen('state')));
    show(
        'found',
        applications.length ? recordedTable(applications, live) : note('No application matches.'),
        more &&
            note(`These are the newest ${applications.length}. Narrow the search to see others.`),
        note(begins, storageNote(history)));
  },
});
