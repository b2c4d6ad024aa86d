// Small pieces that several views share.
import { h, svg } from './dom.js';
import { relative, words } from './format.js';
import { pipeline } from './pipeline.js';
import { itemHref } from './route.js';

const KINDS = {
  source: ['Source', 'M3 4c0-2.7 10-2.7 10 0s-10 2.7-10 0v8c0 2.7 10 2.7 10 0V4M3 8c0 2.7 10 2.7 10 0'],
  table: ['Table', 'M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13'],
  dynamic: ['Dynamic table', 'M9 1.5 3.5 9H8l-1 5.5L12.5 7H8z'],
  history: ['History table', 'M8 2a6 6 0 1 0 .01 0M8 4.5V8l2.5 1.5'],
  stream: ['Stream', 'M1.5 6c3-4 4.5 1.5 6.5 0s3.5-2.5 6.5-1M1.5 11c3-4 4.5 1.5 6.5 0s3.5-2.5 6.5-1'],
  task: ['Task', 'M4.5 2.5v11L13 8z'],
  test: ['Test', 'M8 1.5 2.5 3.5V8c0 3 2.5 5.5 5.5 6.5C11 13.5 13.5 11 13.5 8V3.5zM5.5 8l2 2 3-3.5'],
};

export const kindName = (kind) => KINDS[kind][0];

export const icon = (kind) =>
  svg('svg', { class: `icon ${kind}`, viewBox: '0 0 16 16', role: 'img', 'aria-label': kindName(kind) }, svg('path', { d: KINDS[kind][1] }));

export const link = (item) => h('a', { href: itemHref(item.id), class: 'item' }, icon(item.kind), item.name);

export const pill = (tone, text) => h('span', { class: `pill ${tone}` }, text);

export const toneOf = (alert) => (alert.severity === 'critical' ? 'bad' : 'warn');

/** How much of its target a lag has used. */
export const meter = (share, tone) =>
  share != null &&
  svg('svg', { class: `meter ${tone}`, 'aria-hidden': 'true' }, svg('rect', { width: `${Math.round(Math.min(1, share) * 100)}%`, height: '100%' }));

export const section = (title, ...children) => h('section', {}, h('h3', {}, title), children);

export const empty = (text) => h('p', { class: 'muted' }, text);

/** Pairs of a name and a value. A pair with no value is left out. */
export const facts = (...pairs) =>
  h('dl', { class: 'facts' }, pairs.filter(([, value]) => value || value === 0).map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]));

/** Columns are [heading, cell of a row, class]. */
export const grid = (columns, rows, isCurrent = () => false) =>
  h('div', { class: 'grid', tabindex: 0 },
    h('table', {},
      h('thead', {}, h('tr', {}, columns.map(([heading, , style]) => h('th', { scope: 'col', class: style }, heading)))),
      h('tbody', {}, rows.map((row) =>
        h('tr', { 'aria-current': isCurrent(row) }, columns.map(([, cell, style]) => h('td', { class: style }, cell(row))))))));

export function alertCard(alert) {
  const start = pipeline.firing.find((notice) => notice.alert === alert.name && notice.subject === alert.subject);
  return h('div', { class: `card ${toneOf(alert)}` },
    h('strong', {}, words(alert.name)),
    h('span', { class: 'muted' }, ` ${alert.severity}`, start && `, started ${relative(start.time, pipeline.now)}`),
    h('p', {}, alert.message));
}

const SQL_TOKEN = new RegExp([
  String.raw`(?<comment>--.*|/\*[^]*?\*/)`,
  String.raw`(?<text>'(?:\\.|[^'\\])*')`,
  String.raw`"[^"]*"`,
  String.raw`(?<keyword>\b(?:after|all|and|as|begin|by|case|create|delete|distinct|dynamic|else|end|from|group|having|history|in|insert|into|is|join|left|matched|merge|not|null|on|or|order|over|partition|qualify|schedule|select|set|stream|table|target_lag|task|test|then|track|union|update|using|values|when|where|with)\b)`,
  String.raw`\w+|[^]`,
].join('|'), 'gi');

export function sqlBlock(sql) {
  const block = h('pre', { tabindex: 0 }, [...sql.matchAll(SQL_TOKEN)].map((token) => {
    const style = Object.keys(token.groups).find((name) => token.groups[name]);
    return style ? h('span', { class: style }, token[0]) : token[0];
  }));
  block.normalize();
  return block;
}
