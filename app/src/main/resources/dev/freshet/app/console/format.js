// Numbers and times for people, in the units that the command line uses.

const short = (value) => String(Math.round(value * 10) / 10);

export const count = (value) => Math.round(value).toLocaleString('en-US');

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export function seconds(value) {
  if (value < 1) return `${Math.round(value * 1000)} ms`;
  if (value < 120) return `${short(value)} s`;
  if (value < 7200) return `${short(value / 60)} min`;
  return value < 172800 ? `${short(value / 3600)} h` : `${short(value / 86400)} days`;
}

export function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${short(value / 1024 ** power)} ${['B', 'KB', 'MB', 'GB', 'TB'][power]}`;
}

/** An ISO time, as seen from `now`, in seconds since 1970. */
export function relative(time, now) {
  const ahead = Math.round(Date.parse(time) / 1000 - now);
  if (ahead === 0) return 'now';
  return ahead > 0 ? `in ${seconds(ahead)}` : `${seconds(-ahead)} ago`;
}

export const clock = (second) => new Date(second * 1000).toLocaleTimeString('en-GB');

export const words = (name) => name.replaceAll('_', ' ');
