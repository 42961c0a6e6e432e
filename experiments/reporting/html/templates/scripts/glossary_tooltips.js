// A tooltip with the definition of each glossary term, where the term first appears in the page's prose.

/** A map from each term to its definition. */
const glossary = new Map(
  [...byId("terms").children].map((entry) => [...entry.children].map((part) => part.textContent)),
);
const termTooltip = element("div", { id: "explanation", role: "tooltip", hidden: "" });
document.body.append(termTooltip);

/** Shows the tooltip under `anchor`, at least 8 pixels from both sides of the window. */
function showDefinition(anchor, definition) {
  const box = anchor.getBoundingClientRect();
  termTooltip.textContent = definition;
  termTooltip.hidden = false;
  const maxLeft = document.documentElement.clientWidth - termTooltip.offsetWidth - 8;
  termTooltip.style.left = `${Math.max(8, Math.min(box.left, maxLeft))}px`;
  termTooltip.style.top = `${box.bottom + scrollY + 6}px`;
}

function hideDefinition() {
  termTooltip.hidden = true;
}

function* proseTextNodes() {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const notProse = "h1, h2, summary, pre, code, button, label, table, .failure, noscript, .keys, .term, #terms";
  while (walker.nextNode()) {
    if (!walker.currentNode.parentElement.closest(notProse)) yield walker.currentNode;
  }
}

/**
 * A term such as "lr=" matches before any value. Any other term matches as a whole word, singular or plural.
 * In "to test", the word is a verb and no term.
 * The terms come from this project's code, and none has a character that needs escaping.
 */
function termPattern(term) {
  const ending = term.endsWith("=") ? "" : "s?(?![\\w=])";
  return new RegExp(`(?<![\\w=])(?!(?<=\\bto )test)${term}${ending}`, "i");
}

function markFirstOccurrence(term, definition) {
  const pattern = termPattern(term);
  for (const node of proseTextNodes()) {
    const match = pattern.exec(node.data);
    if (!match) continue;
    const text = node.splitText(match.index);
    text.splitText(match[0].length); // `text` now holds the term alone
    const show = () => showDefinition(span, definition);
    const events = { onmouseenter: show, onfocus: show, onmouseleave: hideDefinition, onblur: hideDefinition };
    const span = element("span", { class: "term", tabindex: 0, "aria-description": definition, ...events }, text.data);
    text.replaceWith(span);
    return;
  }
}

for (const [term, definition] of glossary) markFirstOccurrence(term, definition);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") hideDefinition();
});
