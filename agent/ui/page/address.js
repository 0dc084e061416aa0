// The reader's choices. They live in the address, so that it can be sent to someone and Back works.

function choices() {
  // The first release kept them after the "#", and bookmarks still do.
  const bookmarked = location.hash.includes('=') ? location.hash.slice(1) : '';
  return new URLSearchParams(location.search || bookmarked);
}

export const chosen = (key) => choices().get(key) ?? '';

// Without the values that are empty.
export function address(path, values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value !== ''));
  return `${query}` ? `${path}?${query}` : path;
}

function go(query, isNewStep) {
  const url = `${query}` ? `?${query}` : location.pathname;
  history[isNewStep ? 'pushState' : 'replaceState'](null, '', url);
  dispatchEvent(new Event('popstate'));
}

export function choose(values, isNewStep = true) {
  const query = choices();
  for (const [key, value] of Object.entries(values)) {
    if (value === '') {
      query.delete(key);
    } else {
      query.set(key, value);
    }
  }
  if (`${query}` !== `${choices()}`) go(query, isNewStep);
}

// The lists and branches that the reader has opened, or closed where they open by themselves.
export const flipped = () => new Set(choices().getAll('flip'));

export function flip(id) {
  const [query, ids] = [choices(), flipped()];
  if (!ids.delete(id)) ids.add(id);
  query.delete('flip');
  for (const each of ids) query.append('flip', each);
  go(query, false);
}
