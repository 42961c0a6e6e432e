// Explains each term of the glossary where it first appears.

const glossary = new Map(
  [...byId("terms").children].map((entry) => [...entry.children].map((part) => part.textContent)),
);
const explanation = document.body.appendChild(element("div", { id: "explanation", role: "tooltip", hidden: "" }));

function explain(word, about) {
  const box = word.getBoundingClientRect();
  explanation.textContent = about;
  explanation.hidden = false;
  const furthest = document.documentElement.clientWidth - explanation.offsetWidth - 8;
  explanation.style.left = `${Math.max(8, Math.min(box.left, furthest))}px`;
  explanation.style.top = `${box.bottom + scrollY + 6}px`;
}

const stopExplaining = () => (explanation.hidden = true);

function* proseNodes() {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const elsewhere = "h1, h2, pre, code, button, label, table, details, noscript, .keys, .term, #terms";
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(elsewhere)) yield walker.currentNode;
}

function markFirst(term, about) {
  const ending = term.endsWith("=") ? "" : "s?(?![\\w=])"; // a key, or a word
  const pattern = new RegExp(`(?<![\\w=])${term}${ending}`, "i"); // terms are ours, so none needs escaping
  for (const node of proseNodes()) {
    const found = pattern.exec(node.data);
    if (!found) continue;
    const text = node.splitText(found.index);
    text.splitText(found[0].length);
    const show = () => explain(word, about);
    const events = { onmouseenter: show, onfocus: show, onmouseleave: stopExplaining, onblur: stopExplaining };
    const word = element("span", { class: "term", tabindex: 0, "aria-description": about, ...events }, text.data);
    return text.replaceWith(word);
  }
}

for (const [term, about] of glossary) markFirst(term, about);
addEventListener("keydown", (event) => event.key === "Escape" && stopExplaining());
