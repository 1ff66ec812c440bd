// Building pages from elements. Text is only ever added as text, so no name or log can become markup.
const SVG = "http://www.w3.org/2000/svg";
const DRAWN = ["svg", "line", "circle", "path", "text"];
const HANDLERS = ["onclick", "onchange", "oninput"];

const flatten = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("td.number.muted", {title}, "text")`. Attributes are optional; false and null children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = DRAWN.includes(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...flatten(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
}

/** Like `fill`, but changes only what differs, so that a live update keeps the focus and the selection. */
export function patch(element, ...children) {
  const wanted = flatten(children).map((child) => (child instanceof Node ? child : new Text(child)));
  wanted.forEach((fresh, index) => {
    const old = element.childNodes[index];
    if (!old) element.append(fresh);
    else if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else if (old instanceof Element) patchElement(old, fresh);
    else if (old.data !== fresh.data) old.data = fresh.data;
  });
  while (element.childNodes.length > wanted.length) element.lastChild.remove();
}

function patchElement(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  if (old.type === "checkbox") old.checked = fresh.checked;
  patch(old, [...fresh.childNodes]);
}
