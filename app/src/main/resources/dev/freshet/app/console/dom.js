// Builds and updates elements. Strings only ever become text or attribute values, never markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** Gives an element these children. What is already right stays, and so do focus, scrolling and selected text. */
export function patch(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName || node instanceof Text) old.isEqualNode(node) || old.replaceWith(node);
    else if (!old.isEqualNode(node)) update(old, node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(old, node) {
  // Whether a <details> is open is the reader's choice.
  old.getAttributeNames().filter((name) => name !== 'open' && !node.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patch(old, ...node.childNodes);
}
