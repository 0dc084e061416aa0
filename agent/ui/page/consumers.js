// The consumer tree, with users as its leaves.
import {flipped} from './address.js';
import {html, show} from './dom.js';
import {number, unitOf} from './format.js';
import {name, userLink} from './names.js';
import {meter, moreButton, note, shorten, table} from './parts.js';

const BRANCHES = 10;

// In a large tree, the users of a consumer are folded away until asked for.
function flatten(branches, isOpen, parent = {
  id: 'tree',
  depth: -1
}) {
  return branches.flatMap((branch) => {
    const id = `${parent.id}/${branch.is_user ? '~' : ''}${branch.name}`;
    const row = {...branch, id, depth: parent.depth + 1};
    row.open = row.children.length > 0 && isOpen(row);
    return [row, ...(row.open ? flatten(row.children, isOpen, row) : [])];
  });
}

function label(row) {
  const title = [(row.is_user ? userLink : name)(row.name), row.terms && html.small(row.terms)];
  const attributes = {
    class: row.is_user ? 'branch' : 'branch consumer',
    style: `padding-left: ${Math.min(row.depth, 8) * 16}px`,
  };
  if (!row.children.length) return html.div(attributes, title);
  return html.button({...attributes, 'data-flip': row.id, 'aria-expanded': row.open}, title);
}

export function showConsumers({cluster, chart}) {
  const opened = flipped();
  const small = flatten(cluster.tree, () => true).length <= BRANCHES;
  const opensByItself = (row) => small || row.children.some((child) => !child.is_user);
  const rows = flatten(cluster.tree, (row) => opensByItself(row) !== opened.has(row.id));
  const [held, share] = ['holds', 'due'].map((key) => (row) => row[key][chart.resource] ?? 0);
  const most = Math.max(...cluster.tree.flatMap((row) => [held(row), share(row)]));
  const unit = unitOf(chart.resource, cluster.capacity[chart.resource] ?? 0);
  const columns = [
    {title: 'Consumer or user', class: 'main', cell: label},
    {title: 'Apps', class: 'number', cell: (row) => row.applications},
    {title: '', class: 'bar', cell: (row) => meter(held(row), most, share(row))},
    {title: `${unit.name} held`, class: 'number', cell: (row) => number(held(row) / unit.size)},
    {title: 'Share', class: 'number', cell: (row) => number(share(row) / unit.size)},
  ];
  // What the reader has opened is never cut off.
  const limit = [...opened].some((id) => id.startsWith('tree/')) ? Infinity : BRANCHES;
  show(
      'consumers',
      rows.length > 0 && table(columns, shorten(rows, 'consumers', limit), (row) => row.id),
      moreButton(rows.length, 'consumers', limit),
      cluster.tree.every((row) => row.is_user) && note('The configuration names no consumers.'));
}
