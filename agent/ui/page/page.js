// The overview.
import {chosen, flipped} from './address.js';
import {showApplications, showKeeping, showWaiting} from './applications.js';
import {namedInChart, showChart} from './chart.js';
import {showConsumers} from './consumers.js';
import {show} from './dom.js';
import {showHosts} from './hosts.js';
import {namedInLedger, RECLAIMS, showLedger} from './ledger.js';
import {choice} from './parts.js';
import {start} from './shell.js';
import {showTiles} from './tiles.js';

const MOST_RECLAIMS = 1000;

start({
  stateQuery: () => ({
    range: chosen('range'),
    by: chosen('by'),
    resource: chosen('resource'),
    rows: flipped().has('ledger') ? MOST_RECLAIMS : RECLAIMS,
  }),
  named: ({state}) => [...namedInChart(state.chart), ...namedInLedger(state.ledger)],
  render({state, live}) {
    const {cluster, chart, ledger} = state;
    showTiles(state);
    showWaiting(cluster);
    showKeeping(cluster);
    show(
        'choices', choice('by', ['application', 'user', 'consumer'], chart.by),
        choice('resource', chart.resources, chart.resource),
        choice('range', ['5m', '1h', '24h'], chart.range));
    showChart(chart, {stacked: true, whole: true, marks: ledger.done_at_ms, live});
    showLedger('ledger', ledger, Math.min(ledger.total, MOST_RECLAIMS));
    showApplications(cluster);
    showConsumers(state);
    showHosts(state);
  },
});
