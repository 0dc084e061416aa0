// Builds and updates elements. Strings only ever become text nodes or attribute values.

function setAttribute(element, name, value) {
  // The content security policy forbids the attribute, but not the object behind it.
  if (name === 'style') {
    element.style.cssText = value;
  } else {
    element.setAttribute(name, value);
  }
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// html.td({class: 'number'}, 'text', ...). The attributes are optional, and a child that is false,
// null or empty is left out.
function tags(namespace) {
  const build = (tag, ...children) => {
    const element = document.createElementNS(namespace, tag);
    const attributes = children[0]?.constructor === Object ? children.shift() : {};
    for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, value);
    element.append(...present(children));
    return element;
  };
  return new Proxy({}, {get: (_, tag) => build.bind(null, tag)});
}

export const html = tags('http://www.w3.org/1999/xhtml');
export const svg = tags('http://www.w3.org/2000/svg');

// What makes a node the same one from one refresh to the next.
function keyOf(node) {
  const mark = ['data-key', 'href', 'data-choose'].map((name) => node.getAttribute?.(name));
  return `${node.nodeName} ${mark}`;
}

function patch(old, node) {
  if (old.isEqualNode(node)) return;
  if (!node.attributes) {
    // A selection in what stays of the text stays too.
    let same = 0;
    while (same < old.length && old.data[same] === node.data[same]) same++;
    return old.replaceData(same, old.length, node.data.slice(same));
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of node.attributes) setAttribute(old, name, value);
  patchChildren(old, [...node.childNodes]);
}

function patchChildren(parent, fresh) {
  const unused = groupBy(parent.childNodes, keyOf);
  const children = fresh.map((node) => {
    const old = unused.get(keyOf(node))?.shift();
    if (old) patch(old, node);
    return old ?? node;
  });
  for (const old of [...unused.values()].flat()) old.remove();
  // A node that is moved loses the focus and its selection, so the others move round it.
  const inUse = [document.activeElement, getSelection().anchorNode];
  const pinned = inUse.flatMap((used) => children.filter((child) => child.contains(used)));
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next || child === pinned[0]) {
      next = child.nextSibling;
    } else {
      parent.insertBefore(child, next);
    }
  }
}

// Changes only what differs, so that focus, selections and scrolling survive a refresh.
export function show(id, ...content) {
  patchChildren(document.getElementById(id), [...html.div(content).childNodes]);
}
