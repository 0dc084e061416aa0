// Names as links, and sentences that hold names. A name may be long, repeated or right-to-left.
import {address} from './address.js';
import {groupBy, html} from './dom.js';

let known = new Map();
let byName = new Map();

// The applications that the page is about to show, each with an id, a name and a user.
export function learnNames(applications) {
  known = new Map(applications.map((each) => [each.id, each]));
  byName = groupBy(known.values(), (each) => each.name);
}

export const name = (text) => html.bdi({class: 'name'}, text);

const link = (id, text) => html.a({href: address('application', {id})}, name(text));

export const userLink = (user) =>
    user ? html.a({href: address('user', {name: user})}, name(user)) : 'unknown';

// With its user and id if its name alone is unclear, unless `detailed` says otherwise.
export function applicationLink(id, {detailed} = {}) {
  const application = known.get(id);
  if (!application?.name) return link(id, id);
  return [
    link(id, application.name),
    (detailed ?? byName.get(application.name).length > 1) &&
        html.small({class: 'whose'}, ' ', userLink(application.user), ' · ', name(id)),
  ];
}

export function setTitle(text) {
  document.title = `\u2068${text}\u2069 · Giveway`;
}

const RIGHT_TO_LEFT = '[\\p{sc=Arab}\\p{sc=Hebr}\\p{sc=Nkoo}\\p{sc=Syrc}\\p{sc=Thaa}]';
const RUN = new RegExp(`(${RIGHT_TO_LEFT}(?:[^,;:()\\p{sc=Latn}]*${RIGHT_TO_LEFT})?)`, 'u');

// Left alone, such words would draw the numbers and commas beside them into their own direction.
const isolated = (text) => text.split(RUN).map((part, at) => at % 2 ? html.bdi(part) : part);

// One of the server's, in which each "etl (user alice, id app-7)" becomes a link.
export function sentence(text) {
  const parts = [];
  let done = 0;
  for (const {1: id, index} of text.matchAll(/(?<=\(id |, id )([^\s()]+)(?=\))/g)) {
    const title = known.get(id)?.name;
    const found = title ? text.lastIndexOf(`${title} (`, index) : -1;
    const [start, label] = found >= done ? [found, title] : [index, id];
    parts.push(isolated(text.slice(done, start)), link(id, label));
    done = start + label.length;
  }
  return [parts, isolated(text.slice(done))];
}

const MOST_LISTED = 5;

// A reason, and then those of `behind` that it does not name itself.
export function reason(text, behind = []) {
  const rest = behind.filter((id) => !text.includes(`id ${id})`));
  const links = rest.slice(0, MOST_LISTED).map((id, at) => [at > 0 && ', ', applicationLink(id)]);
  return [
    sentence(text || 'the reason is unknown'),
    !text.endsWith('.') && '.',
    rest.length > 0 &&
        [
          ' Behind ', links, rest.length > MOST_LISTED && ` and ${rest.length - MOST_LISTED} more`,
          '.'
        ],
  ];
}
