// Asks the server for the state, hands it to the panels, and says so when it is old.
import {showApplications, showWaiting} from './applications.js';
import {showChart} from './chart.js';
import {showConsumers} from './consumers.js';
import {html, show} from './dom.js';
import {moment} from './format.js';
import {showHosts} from './hosts.js';
import {RECLAIMS, showLedger} from './ledger.js';
import {badge} from './parts.js';
import {showTiles} from './tiles.js';

const PANELS =
    [showTiles, showChart, showWaiting, showConsumers, showLedger, showApplications, showHosts];
const PATIENCE_MS = 10000;

// What the reader has opened, typed and pointed at. The chart's choices are in the address.
const view = {
  flipped: new Set(),
  filter: '',
  pointer: NaN
};
let state = null;
let unreachable = false;
let newestRequest = 0;
let timer = 0;

const choices = () => new URLSearchParams(location.hash.slice(1));

function showProblem() {
  const age = state?.cluster && ` What you see is from ${moment(state.seen_at_ms)}.`;
  const problem = unreachable ?
      [html.b('giveway ui does not answer.'), age] :
      state.problem && [html.b('The cluster cannot be seen: '), `${state.problem}.`, age];
  show('problem', problem);
  show(
      'pulse',
      problem ? badge('bad', 'not live') : [moment(state.seen_at_ms), badge('good', 'live')]);
  document.body.classList.toggle('stale', Boolean(problem));
}

function render() {
  if (state || unreachable) showProblem();
  document.querySelector('main').hidden = !state?.cluster;
  if (!state?.cluster) return;
  show('cluster', state.cluster.cluster_url);
  show('release', `Giveway ${state.release}, configuration ${state.cluster.plan_hash},`);
  for (const panel of PANELS) panel(state, view);
}

async function fetchState() {
  const query = choices();
  query.set('rows', view.flipped.has('ledger') ? Number.MAX_SAFE_INTEGER : RECLAIMS);
  const reply = await fetch(`state?${query}`, {signal: AbortSignal.timeout(PATIENCE_MS)});
  return reply.ok ? reply.json() : null;
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden) return;
  const request = ++newestRequest;
  const fresh = await fetchState().catch(() => null);
  if (request !== newestRequest) return;
  unreachable = !fresh;
  state = fresh ?? state;
  timer = setTimeout(refresh, Math.min(state?.cluster ? state.interval_ms : 1000, 5000));
  render();
}

document.addEventListener('click', ({target}) => {
  const button = target.closest('button');
  const {choose, flip} = button?.dataset ?? {};
  if (choose) {
    const chosen = choices();
    chosen.set(choose, button.value);
    location.replace(`#${chosen}`);
  } else if (flip) {
    if (!view.flipped.delete(flip)) view.flipped.add(flip);
    render();
    refresh();
  }
});

document.getElementById('filter').addEventListener('input', ({target}) => {
  view.filter = target.value.trim().toLowerCase();
  showApplications(state, view);
});

const chart = document.getElementById('chart');
for (const type of ['pointerdown', 'pointermove', 'pointerleave']) {
  chart.addEventListener(type, ({clientX}) => {
    view.pointer = type === 'pointerleave' ? NaN : clientX - chart.getBoundingClientRect().left;
    showChart(state, view);
  });
}

addEventListener('resize', render);
addEventListener('hashchange', refresh);
document.addEventListener('visibilitychange', refresh);
refresh();
