// The graph view: boxes over edges, with zoom, dragging and the arrow keys.
import { $, h, patch, svg } from './dom.js';
import { layout } from './layout.js';
import { empty, icon, meter } from './parts.js';
import { lineage, matching, pipeline } from './pipeline.js';
import { href } from './route.js';

const ROOMY = { width: 204, height: 58, columnGap: 44, rowGap: 16 };
const DENSE = { width: 236, height: 24, columnGap: 56, rowGap: 4 };
const MOST_ROOMY = 30;
const MARGIN = 24;
/** Below this, names cannot be read, and scrolling is the better way. */
const LEAST_FIT = 0.72;

let drawn = { key: null, boxes: new Map(), edges: [], width: 0, height: 0 };
let chosenZoom = null;
let revealed = null;

export function renderGraph(selected, search) {
  const related = selected && lineage(selected.id);
  const found = search.trim() && matching(search);
  let ids = found ? new Set(found.flatMap((item) => [...lineage(item.id)])) : null;
  if (related && $('lineage').ariaPressed === 'true') ids = related;
  const items = [...pipeline.items.values()].filter((item) => !ids || ids.has(item.id));
  const key = JSON.stringify(items.map((item) => [item.id, item.inputs]));
  if (key !== drawn.key) draw(items, key);

  for (const item of items) {
    const { element } = drawn.boxes.get(item.id);
    const faint = related ? !related.has(item.id) : found && !found.includes(item);
    element.className = `box ${item.tone}${faint ? ' faint' : ''}`;
    element.ariaCurrent = item === selected;
    element.title = [item.name, item.line, item.figure].filter(Boolean).join('\n');
    patch(element, icon(item.kind), h('b', {}, item.name), h('span', { class: 'line' }, item.line),
      h('span', { class: 'figure' }, item.figure), meter(item.share, item.tone));
  }
  for (const edge of drawn.edges) {
    const lit = Boolean(related) && related.has(edge.from) && related.has(edge.to);
    edge.element.classList.toggle('lit', lit);
    edge.element.classList.toggle('faint', Boolean(related) && !lit);
  }
  $('lineage').disabled = !selected;
  if (selected?.id !== revealed) drawn.boxes.get(selected?.id)?.element.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  revealed = selected?.id;
}

function draw(items, key) {
  const size = items.length > MOST_ROOMY ? DENSE : ROOMY;
  const focused = focusedId();
  drawn = { ...layout(items, size), key };
  drawn.edges.forEach((edge) => (edge.element = svg('path', { d: curve(edge, size), class: edge.backward && 'backward' })));
  for (const [id, box] of drawn.boxes) {
    box.element = h('a', { href: href('graph', id) });
    Object.assign(box.element.style, { left: `${box.x}px`, top: `${box.y - size.height / 2}px`, width: `${size.width}px`, height: `${size.height}px` });
  }
  const inReadingOrder = [...drawn.boxes.values()].sort((a, b) => a.x - b.x || a.y - b.y);
  $('canvas').className = size === DENSE ? 'dense' : '';
  $('canvas').replaceChildren(
    items.length
      ? svg('svg', { class: 'edges', width: drawn.width, height: drawn.height, 'aria-hidden': 'true' }, drawn.edges.map((edge) => edge.element))
      : empty(pipeline.items.size ? 'Nothing has that name.' : 'No SQL is deployed yet.'),
    ...inReadingOrder.map((box) => box.element));
  drawn.boxes.get(focused)?.element.focus();
  revealed = null;
  zoom(null);
}

function curve(edge, size) {
  const bend = size.columnGap / 2;
  return edge.slots.map((slot, index) => {
    const previous = edge.slots[index - 1];
    if (!previous) return `M${slot.x + size.width} ${slot.y}`;
    const dip = edge.backward ? 1.5 * size.height : 0;
    const arrival = `C${previous.x + size.width + bend} ${previous.y + dip} ${slot.x - bend} ${slot.y + dip} ${slot.x} ${slot.y}`;
    return index < edge.slots.length - 1 ? `${arrival}h${size.width}` : arrival;
  }).join('');
}

function fit() {
  const { offsetWidth, offsetHeight } = $('viewport');
  const room = (length) => length - 2 * MARGIN - 16;
  const [across, down] = [room(offsetWidth) / drawn.width, room(offsetHeight) / drawn.height];
  // What must scroll up and down anyway may as well fill the width.
  return Math.max(LEAST_FIT, Math.min(1.1, across, down < LEAST_FIT ? 1 : down));
}

/** By a factor, or with null to fit the window. */
export function zoom(factor) {
  chosenZoom = factor && Math.min(2, Math.max(0.2, (chosenZoom ?? fit()) * factor));
  $('canvas').style.zoom = chosenZoom ?? fit();
}

const focusedId = () => [...drawn.boxes].find(([, box]) => box.element === document.activeElement)?.[0];

/** Selects the nearest box in a direction. Sideways, it follows an edge if there is one. */
export function move(selectedId, key) {
  const id = focusedId() ?? selectedId;
  const from = drawn.boxes.get(id) ?? { x: -1, y: drawn.height / 2 };
  const [axis, sign] = drawn.boxes.has(id) ? { ArrowLeft: ['x', -1], ArrowRight: ['x', 1], ArrowUp: ['y', -1], ArrowDown: ['y', 1] }[key] : ['x', 1];
  const ahead = [...drawn.boxes].filter(([, box]) => sign * (box[axis] - from[axis]) > 0 && (axis === 'x' || box.x === from.x));
  const item = pipeline.items.get(id);
  const joined = ahead.filter(([other]) => item?.inputs.includes(other) || item?.outputs.includes(other));
  const nearer = ([, a], [, b]) => Math.abs(a.x - from.x) - Math.abs(b.x - from.x) || Math.abs(a.y - from.y) - Math.abs(b.y - from.y);
  const [next] = (joined.length ? joined : ahead).sort(nearer);
  if (next) {
    next[1].element.focus();
    location.replace(href('graph', next[0]));
  }
}

export function startGraph(render) {
  const viewport = $('viewport');
  $('zoom-in').onclick = () => zoom(1.25);
  $('zoom-out').onclick = () => zoom(0.8);
  $('zoom-fit').onclick = () => zoom(null);
  $('lineage').onclick = () => {
    $('lineage').ariaPressed = $('lineage').ariaPressed !== 'true';
    render();
  };
  new ResizeObserver(() => chosenZoom ?? zoom(null)).observe($('graph'));
  let dragged = 0;
  viewport.onpointerdown = () => (dragged = 0);
  viewport.onpointermove = (event) => {
    if (event.buttons === 1 && event.pointerType === 'mouse') {
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      viewport.scrollBy(-event.movementX, -event.movementY);
    }
  };
  viewport.onclick = (event) => {
    if (dragged < 4 && !event.target.closest('a')) location.hash = href('graph');
  };
}
