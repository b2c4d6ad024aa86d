// Places a graph in columns, from left to right, with few crossings and level edges.

const SWEEPS = 16;
const LANE_HEIGHT = 2;

/**
 * Items are {id, name, inputs}, and size is {width, height, columnGap, rowGap}. Gives each item's box by id, and each
 * edge with the points that it passes. An edge that closes a cycle, as tasks can, is marked `backward`.
 */
export function layout(items, size) {
  const boxes = new Map(items.map((item) => [item.id, slot(size.height, item.name)]));
  const edges = items.flatMap((item) => item.inputs.filter((from) => boxes.has(from)).map((from) => ({ from, to: item.id })));
  rank(items, boxes, edges);
  const columns = [];
  const lanes = route(edges, boxes);
  for (const each of [...boxes.values(), ...lanes]) (columns[each.column] ??= []).push(each);
  const filled = columns.filter(Boolean);
  order(filled);
  level(filled, size.rowGap);

  const slots = filled.flat();
  const top = Math.min(...slots.map((each) => each.y - each.height / 2));
  filled.forEach((column, index) => column.forEach((each) => Object.assign(each, { x: index * (size.width + size.columnGap), y: each.y - top })));
  return {
    boxes,
    edges,
    width: Math.max(0, ...slots.map((each) => each.x + size.width)),
    height: Math.max(0, ...slots.map((each) => each.y + each.height / 2)),
  };
}

/** A box, or a lane in which an edge crosses a column. Its y is its middle. */
const slot = (height, name) => ({ height, name, left: [], right: [], column: null, x: 0, y: 0 });

function rank(items, boxes, edges) {
  const path = new Set();
  const visit = (id) => {
    const box = boxes.get(id);
    if (box.column == null) {
      path.add(id);
      const into = edges.filter((edge) => edge.to === id);
      into.forEach((edge) => (edge.backward = path.has(edge.from)));
      box.column = Math.max(0, ...into.filter((edge) => !edge.backward).map((edge) => visit(edge.from) + 1));
      path.delete(id);
    }
    return box.column;
  };
  items.forEach((item) => visit(item.id));
  // What reads nothing moves up to its nearest reader.
  for (const [id, box] of boxes) {
    const readers = edges.filter((edge) => edge.from === id && !edge.backward).map((edge) => boxes.get(edge.to).column);
    if (box.column === 0 && readers.length) box.column = Math.min(...readers) - 1;
  }
}

/** Edges from one box share their lanes, so that a table with many readers draws one trunk. */
function route(edges, boxes) {
  const lanes = new Map();
  for (const edge of edges) {
    const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
    edge.slots = [from];
    for (let column = from.column + 1; column < to.column; column++) {
      const key = `${column} ${edge.from}`;
      if (!lanes.has(key)) lanes.set(key, { ...slot(LANE_HEIGHT, from.name), column });
      edge.slots.push(lanes.get(key));
    }
    edge.slots.push(to);
    edge.slots.slice(1).forEach((next, index) => {
      const previous = edge.slots[index];
      if (!edge.backward && !next.left.includes(previous)) {
        next.left.push(previous);
        previous.right.push(next);
      }
    });
  }
  return lanes.values();
}

const mean = (slots, fallback) => (slots.length ? slots.reduce((sum, each) => sum + each.y, 0) / slots.length : fallback);

/** Sorts each column by where its neighbours are, sweeping right and left in turn, and ending to the right. */
function order(columns) {
  const number = (column) => column.forEach((each, index) => (each.y = (index + 0.5) / column.length));
  columns.forEach((column) => number(column.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))));
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const side = sweep % 2 ? 'right' : 'left';
    for (const column of sweep % 2 ? columns.toReversed() : columns) {
      column.forEach((each) => (each.wish = mean(each[side], each.y)));
      number(column.sort((a, b) => a.wish - b.wish));
    }
  }
}

function level(columns, gap) {
  columns.forEach((column) => pack(column, gap, () => 0));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    (sweep % 2 ? columns.toReversed() : columns).forEach((column) => pack(column, gap, balance));
  }
  const inChain = (each) => each.left.length === 1 && each.left[0].right.length === 1;
  columns.forEach((column) => pack(column, gap, (each) => (inChain(each) ? each.left[0].y : each.y)));
}

/** Between its neighbours. One with many edges pulls little on each, or it would bunch them all. */
function balance(each) {
  const pulls = [...each.left.map((other) => [other, 1 / other.right.length]), ...each.right.map((other) => [other, 1 / other.left.length])];
  const total = pulls.reduce((sum, [, weight]) => sum + weight, 0);
  return total ? pulls.reduce((sum, [other, weight]) => sum + other.y * weight, 0) / total : each.y;
}

/** Puts slots as near to their wishes as their order allows: those that would overlap move as one block. */
function pack(column, gap, wish) {
  const blocks = [];
  let used = 0;
  for (const each of column) {
    each.offset = used + each.height / 2;
    used += each.height + gap;
    let block = { slots: [each], shift: wish(each) - each.offset };
    while (blocks.length && blocks.at(-1).shift > block.shift) {
      const above = blocks.pop();
      const slots = [...above.slots, ...block.slots];
      block = { slots, shift: (above.shift * above.slots.length + block.shift * block.slots.length) / slots.length };
    }
    blocks.push(block);
  }
  blocks.forEach((block) => block.slots.forEach((each) => (each.y = each.offset + block.shift)));
}
