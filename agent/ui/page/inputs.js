// Ties each input to the parameter of its name in the address.
import {choose, chosen} from './address.js';

// The server may be in another time zone, so the address has UTC.
function toAddress({type, value}) {
  if (type !== 'datetime-local' || !value) return value;
  const date = new Date(value);
  return isNaN(date) ? '' : date.toISOString().replace(/:\d\d\.\d+Z/, 'Z');
}

function fromAddress({type, name}) {
  const value = chosen(name);
  if (type !== 'datetime-local') return value;
  const date = new Date(/^\d+$/.test(value) ? Number(value) : /^\d{4}-/.test(value) ? value : NaN);
  if (isNaN(date)) return '';
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}

export function bindInputs() {
  for (const input of document.querySelectorAll('input')) {
    let [typing, begun] = [false, false];
    const follow = () => {
      if (typing) return;
      begun = false;
      input.value = fromAddress(input);
    };
    // Back undoes all that was typed at one go, not each letter.
    input.addEventListener('input', () => {
      typing = true;
      choose({[input.name]: toAddress(input)}, !begun);
      [typing, begun] = [false, true];
    });
    addEventListener('popstate', follow);
    follow();
  }
}
