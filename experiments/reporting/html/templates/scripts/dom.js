// Helpers that find and create DOM elements.

const byId = (id) => document.getElementById(id);

/**
 * Creates an element, as in `element("a", { href, onclick }, "text", child)`.
 * Attributes and children that are null, undefined or false are left out.
 * Strings become text nodes, so a user's text is never read as markup.
 */
function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  const isPresent = (value) => value != null && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isPresent(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(isPresent));
  return node;
}
