// How full each host is, and whether its sidecar is well.
import {controlMark, hasControl} from './controls.js';
import {html, show} from './dom.js';
import {number, unitOf} from './format.js';
import {name, sentence} from './names.js';
import {badge, meter, moreButton, note, shorten} from './parts.js';

const HOSTS = 8;

function host({host, capacity, used, health}, cluster, resource) {
  const [whole, part] = [capacity[resource] ?? 0, used[resource] ?? 0];
  const unit = unitOf(resource, whole);
  // Its capacity counts as no more than it still runs, so it would look full to the last.
  const cordoned = hasControl(cluster, 'cordon', host);
  const use = cordoned ? `${unit.name} in use` : `of ${number(whole / unit.size)} ${unit.name}`;
  return html.li(
      {class: health?.problem ? 'down' : '', 'data-key': host},
      html.div(
          name(host), controlMark(cluster, 'cordon', host),
          health && (health.problem ? badge('bad', 'sidecar down') : badge('good', 'sidecar up'))),
      !cordoned && meter(part, whole),
      note(`${number(part / unit.size)} ${use}`, health?.version && `, sidecar ${health.version}`),
      health?.problem && html.p({class: 'bad'}, sentence(health.problem)));
}

export function showHosts({cluster, chart, sidecars}) {
  const health = new Map(Object.entries(sidecars ?? {}));
  const rows = cluster.hosts.map((row) => ({...row, health: health.get(row.host)}));
  const rank = (row) => 2 * Boolean(row.health?.problem) + hasControl(cluster, 'cordon', row.host);
  rows.sort((a, b) => rank(b) - rank(a) || a.host.localeCompare(b.host, 'en', {numeric: true}));
  show(
      'hosts',
      html.ul(shorten(rows, 'hosts', HOSTS).map((row) => host(row, cluster, chart.resource))),
      !rows.length && note('The manager lists no live node.'),
      moreButton(rows.length, 'hosts', HOSTS),
      !sidecars &&
          note('To watch the sidecars, start with ', html.code('--sidecar-port 7338'), '.'));
}
