// Describes elements as plain objects and changes only what differs, so that tooltips, selections and
// scroll positions survive each update. Strings only ever become text nodes, never markup.

const SVG = "http://www.w3.org/2000/svg";
const shown = new WeakMap();

export function h(tag, attributes, ...children) {
  return { tag, attributes, children: tidy(children) };
}

export function render(id, ...children) {
  const element = document.getElementById(id);
  const wanted = tidy(children);
  patchChildren(element, shown.get(element) ?? [], wanted);
  shown.set(element, wanted);
}

function tidy(children) {
  return children
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== false)
    .map((child) => (typeof child === "object" ? child : String(child)));
}

function create(parent, wanted) {
  if (typeof wanted === "string") return document.createTextNode(wanted);
  const element = document.createElementNS(wanted.tag === "svg" ? SVG : parent.namespaceURI, wanted.tag);
  patch(element, { attributes: {}, children: [] }, wanted);
  return element;
}

function patch(element, before, wanted) {
  for (const name of Object.keys({ ...before.attributes, ...wanted.attributes })) {
    const value = wanted.attributes[name];
    if (value === before.attributes[name]) continue;
    if (value === undefined || value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  patchChildren(element, before.children, wanted.children);
}

function patchChildren(parent, before, wanted) {
  const nodes = [...parent.childNodes];
  wanted.forEach((child, i) => {
    if (!nodes[i]) parent.append(create(parent, child));
    else if (child.tag && child.tag === before[i]?.tag) patch(nodes[i], before[i], child);
    else if (child !== before[i]) nodes[i].replaceWith(create(parent, child));
  });
  nodes.slice(wanted.length).forEach((node) => node.remove());
}
