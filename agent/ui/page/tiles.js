// The figures at the top of the page.
import {isShort} from './applications.js';
import {html, show} from './dom.js';
import {amount, count, number, unitOf} from './format.js';
import {meter} from './parts.js';

function tile(title, figure, detail, tone = '') {
  return html.div(
      {class: `tile ${tone}`}, html.h2(title), html.div({class: 'figure'}, figure),
      html.div({class: 'detail'}, detail));
}

function useTile(resource, {capacity, used}) {
  const [whole, part] = [capacity[resource] ?? 0, used[resource] ?? 0];
  const unit = unitOf(resource, whole);
  return tile(
      `${resource} in use`,
      [number(part / unit.size), html.small(` of ${number(whole / unit.size)} ${unit.name}`)],
      meter(part, whole));
}

function applicationsTile(applications) {
  const having = (agent) => applications.filter((row) => row.agent === agent).length;
  const [total, live, strays] = [applications.length, having('live'), having('other_plan')];
  if (strays) return tile('Applications', total, `${strays} with another configuration`, 'warn');
  const detail = live < total ? `${total - live} cannot give way` : 'all can give way';
  return tile('Applications', total, total ? detail : 'none is running');
}

function shortTile(applications) {
  const short = applications.filter(isShort);
  const starved = short.filter((row) => row.held === 0).length;
  const detail = short.length ? `${starved || 'none'} with no executor` : 'all have their share';
  return tile('Below share', short.length, detail, short.length ? 'warn' : 'good');
}

function reclaimsTile({done_at_ms, lost_bytes, killed_tasks}) {
  const losses = [
    lost_bytes && `${amount('memory', lost_bytes)} lost`,
    killed_tasks && `${count(killed_tasks, 'task')} killed`,
  ].filter(Boolean);
  const figure =
      [number(done_at_ms.length), html.small(done_at_ms.length === 1 ? ' executor' : ' executors')];
  return tile(
      'Given back', figure, losses.join(', ') || 'nothing lost', losses.length ? 'bad' : 'good');
}

function sidecarsTile(sidecars, hosts) {
  if (!sidecars) return tile('Sidecars', '–', 'not watched');
  const asked = Object.values(sidecars);
  const down = asked.filter((health) => health.problem).length;
  const figure = [asked.length - down, html.small(` of ${hosts.length}`)];
  if (down) return tile('Sidecars', figure, `${down} down`, 'bad');
  if (!asked.length || asked.length < hosts.length)
    return tile('Sidecars', figure, 'have answered');
  return tile('Sidecars', figure, 'all healthy', 'good');
}

export function showTiles({cluster, chart, ledger, sidecars}) {
  show(
      'tiles', chart.resources.map((resource) => useTile(resource, cluster)),
      applicationsTile(cluster.applications), shortTile(cluster.applications), reclaimsTile(ledger),
      sidecarsTile(sidecars, cluster.hosts));
}
