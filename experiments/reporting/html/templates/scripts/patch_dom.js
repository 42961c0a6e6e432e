// Makes a part of the page equal to a fresh copy of it, changing only what differs.
// Nodes that stay are never replaced, so they keep the focus, selected text, ticks, and whether they are open.

/** Nodes with the same key stand for each other. Among several, they do so in order. */
const keyOf = (node) => `${node.nodeName} ${node.id ?? ""} ${node.dataset?.key ?? ""}`;

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

function patchAttributes(old, fresh) {
  for (const attribute of old.getAttributeNames()) {
    if (attribute !== "open" && !fresh.hasAttribute(attribute)) old.removeAttribute(attribute);
  }
  for (const attribute of fresh.attributes) {
    if (old.getAttribute(attribute.name) !== attribute.value) old.setAttribute(attribute.name, attribute.value);
  }
}

/** Moving a node would lose its focus and its selected text, so the others are moved around it. */
function setChildren(container, wanted) {
  const staying = new Set(wanted);
  for (const child of [...container.childNodes]) if (!staying.has(child)) child.remove();
  let next = container.firstChild;
  for (const node of wanted) {
    if (node.parentNode === container && (node.contains(document.activeElement) || isSelected(node))) {
      while (next !== node) {
        const skipped = next;
        next = next.nextSibling;
        skipped.remove();
      }
    }
    if (node === next) next = next.nextSibling;
    else container.insertBefore(node, next);
  }
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return old;
  if (old.nodeType === Node.TEXT_NODE) {
    if (!isSelected(old)) old.data = fresh.data; // selected text stands still, so that it can be copied
    return old;
  }
  if (old.matches(".command")) return patchCommand(old, fresh);
  patchAttributes(old, fresh);
  const unused = Map.groupBy(old.childNodes, keyOf);
  const wanted = [...fresh.childNodes].map((child) => {
    const match = unused.get(keyOf(child))?.shift();
    return match ? patch(match, child) : child;
  });
  setChildren(old, wanted);
  return old;
}

/** The page has added a Copy button, which the fresh copy lacks. */
function patchCommand(old, fresh) {
  patch(old.firstChild, fresh.firstChild);
  return old;
}
