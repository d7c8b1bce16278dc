// Strings become text nodes and never markup, since names and messages come from the workload.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

export const element = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function show(id, nodes, ifEmpty) {
  const shown = nodes.length || !ifEmpty ? nodes : [element("p", { class: "muted" }, ifEmpty)];
  byId(id).replaceChildren(...shown);
}
