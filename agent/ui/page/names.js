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

const ID = /(?<=\(id |, id )([^\s()]+)(?=\))/g;

// Where the link for the id at `index` begins, and its label: the name, if that stands before it.
function mention(text, id, index) {
  const {name: title, user} = known.get(id) ?? {};
  const leads = title ? [`${title} (user ${user}, id `, `${title} (id `] : [];
  const lead = leads.find((each) => text.endsWith(each, index));
  return lead ? [index - lead.length, title] : [index, id];
}

// One of the server's, in which each "etl (user alice, id app-7)" becomes a link. It is read from
// its end, so that what looks like an id within a name is passed over.
export function sentence(text) {
  const parts = [];
  let rest = text;
  for (const {1: id, index} of [...text.matchAll(ID)].reverse()) {
    if (index >= rest.length) continue;
    const [start, label] = mention(text, id, index);
    parts.unshift(link(id, label), isolated(rest.slice(start + label.length)));
    rest = rest.slice(0, start);
  }
  return [isolated(rest), parts];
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
