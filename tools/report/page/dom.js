// Elements are built from nodes and never parsed from text, so whatever the store holds stays text.

const byId = (id) => document.getElementById(id);

// Attributes and children that are null, undefined or false are left out. `onclick` and its like take functions.
function fill(node, attributes, children) {
  const present = (value) => value !== null && value !== undefined && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (present(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(present));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setChildren(node, ...children) {
  node.replaceChildren();
  fill(node, {}, children);
}

const span = (className, ...children) => html("span", { class: className }, children);

const empty = (text) => html("p", { class: "empty" }, text);

// A bar filled to `share`, from 0 to 1.
function meter(share, className = "") {
  const bar = html("i");
  bar.style.width = `${100 * Math.min(1, Math.max(0, share))}%`;
  return html("span", { class: `meter ${className}`, "aria-hidden": "true" }, bar);
}

// An entry of a <dl class="figures">.
const figure = (label, value, note) =>
  html("div", {}, html("dt", {}, label), html("dd", {}, value, note ? html("small", {}, note) : null));
