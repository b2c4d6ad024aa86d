// Rows from the warehouse. A query on Snowflake costs credits, so there one runs only when the reader asks.
import { query } from './api.js';
import { h } from './dom.js';
import { counted } from './format.js';
import { empty, grid } from './parts.js';
import { pipeline } from './pipeline.js';

const LONGEST_CELL = 2000;
const MOST_ROWS = 200;
const FRESH_MILLIS = 5000;
const MOST_KEPT = 20;

/** By SQL: {result, failure, loading, at, epoch}. */
const answers = new Map();

const isFree = () => pipeline.status.warehouse.type === 'duckdb';

export function resultGrid({ columns, rows }) {
  const isNumber = (index) => rows.some((row) => /^[-\d]/.test(row[index]));
  return grid(columns.map((name, index) => [name, (row) => cell(row[index]), isNumber(index) ? 'number' : 'data']), rows);
}

function cell(json) {
  if (json === 'null') return h('i', { class: 'muted' }, 'NULL');
  const text = json.startsWith('"') ? JSON.parse(json) : json;
  return text.length > LONGEST_CELL ? [text.slice(0, LONGEST_CELL), h('i', { class: 'muted' }, ` and ${counted(text.length - LONGEST_CELL, 'more character')}`)] : text;
}

/** The last answer to a query. If it `follows`, and queries are free, it is asked again as epochs pass. */
export function rowsOf(sql, whenEmpty, follows) {
  const answer = answers.get(sql);
  const isStale = !answer || (follows && answer.epoch !== pipeline.status.epoch && Date.now() - answer.at > FRESH_MILLIS);
  if (isFree() && isStale && !document.hidden) loadRows(sql);
  const { result, failure, loading } = answers.get(sql) ?? {};
  return [
    failure && h('p', { class: 'card bad' }, failure),
    result && (result.rows.length ? resultGrid(result) : empty(whenEmpty)),
    h('p', { class: 'actions' },
      h('button', { 'data-action': 'load', value: sql, 'aria-busy': Boolean(loading) }, result || failure ? 'Refresh' : 'Load'),
      h('button', { 'data-action': 'edit', value: sql }, 'Open as a query'),
      !isFree() && h('span', { class: 'muted' }, 'This wakes the warehouse.')),
  ];
}

export async function loadRows(sql) {
  if (answers.get(sql)?.loading) return;
  const asked = { at: Date.now(), epoch: pipeline.status.epoch };
  answers.set(sql, { ...answers.get(sql), ...asked, loading: true });
  const outcome = await query(sql, MOST_ROWS).then((result) => ({ result }), (failure) => ({ failure: failure.message }));
  answers.delete(sql);
  answers.set(sql, { ...asked, ...outcome });
  [...answers.keys()].slice(0, -MOST_KEPT).forEach((oldest) => answers.delete(oldest));
  dispatchEvent(new Event('rowsloaded'));
}

/** Snowflake reads a backslash in a literal as an escape, and DuckDB does not. */
function literal(text) {
  const escaped = pipeline.status.warehouse.type === 'snowflake' ? text.replaceAll('\\', '\\\\') : text;
  return `'${escaped.replaceAll("'", "''")}'`;
}

/** The latest runs of one task, or of all. */
export const runsSql = (task) =>
  `select ${task ? '' : 'name, '}state, date_trunc('second', completed_time) as completed,\n` +
  '  rows_inserted as inserted, rows_updated as updated, rows_deleted as deleted, error_message as error\n' +
  `from freshet_task_history${task ? ` where name = ${literal(task.storedName)}` : ''}\n` +
  `order by completed_time desc limit ${task ? 10 : 50}`;
