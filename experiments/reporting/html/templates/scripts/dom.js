// Making elements. Strings become text nodes, so a user's text is never read as markup.

const byId = (id) => document.getElementById(id);

/** `element("a", { href, onclick }, "text", child)`. Attributes and children that are null or false are left out. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  const given = (value) => value != null && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (given(value)) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(given));
  return made;
}
