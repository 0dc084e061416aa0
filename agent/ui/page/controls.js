// What an operator has paused, protected or cordoned, and what is amiss for the whole cluster.
import {html, show} from './dom.js';
import {applicationLink, sentence} from './names.js';
import {badge, moreButton, shorten} from './parts.js';

const CONTROLS = 4;
const MARKS = {
  pause: 'paused',
  protect: 'protected',
  cordon: 'cordoned'
};

export const hasControl = (cluster, kind, target = '') =>
    cluster?.controls.some((control) => control.kind === kind && control.target === target);

export const controlMark = (cluster, kind, target) =>
    hasControl(cluster, kind, target) && badge('warn', MARKS[kind]);

export function showControls(cluster) {
  const rows =
      [...cluster?.controls ?? []].sort((a, b) => (b.kind === 'pause') - (a.kind === 'pause'));
  const item = ({kind, target, sentence: text}) => html.li(
      {'data-key': `${kind} ${target}`}, badge('warn', MARKS[kind]), ' ', sentence(text),
      kind === 'protect' && !text.includes(`id ${target})`) && [' ', applicationLink(target)]);
  show(
      'controls', rows.length > 0 && html.ul(shorten(rows, 'controls', CONTROLS).map(item)),
      moreButton(rows.length, 'controls', CONTROLS),
      [cluster?.not_obeying, cluster?.config_error].map((text) => text && html.p(sentence(text))));
}
