// Numbers and times in words.

const DECIMALS =
    [0, 1, 2].map((most) => new Intl.NumberFormat('en', {maximumFractionDigits: most}));

// What is more than nothing never reads as 0.
export function number(value) {
  if (value > 0 && value < 0.01) return '<0.01';
  return DECIMALS[(value < 1) + (value < 100)].format(value);
}

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

// How to write a resource, where amounts go up to `most`: in what unit, and of what size that is.
export function unitOf(resource, most) {
  if (resource !== 'memory') return {name: resource, size: 1};
  const power = Math.max(0, Math.min(Math.floor(Math.log2(most / 2) / 10), 5));
  return {name: ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power], size: 1024 ** power};
}

export function amount(resource, value) {
  if (resource === 'cores') return count(value, 'core');
  const unit = unitOf(resource, 2 * value);
  return `${number(value / unit.size)} ${unit.name}`;
}

export function duration(ms) {
  const seconds = ms / 1000;
  if (seconds < 10) return `${ms ? seconds.toFixed(1) : 0} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return `${number(seconds / 3600)} h`;
}

const format = (options) => new Intl.DateTimeFormat('en-GB', options).format;

export const clock = format({timeStyle: 'medium'});
export const minute = format({timeStyle: 'short'});
export const day = format({day: 'numeric', month: 'short'});

const dayOfYear = format({dateStyle: 'medium'});
export const isToday = (ms) => dayOfYear(ms) === dayOfYear(Date.now());

export function dated(ms, time = clock) {
  const thisYear = new Date(ms).getFullYear() === new Date().getFullYear();
  return `${(thisYear ? day : dayOfYear)(ms)}, ${time(ms)}`;
}

export const moment = (ms, time = clock) => isToday(ms) ? time(ms) : dated(ms, time);

export const words = (name) => name.replaceAll('_', ' ');
