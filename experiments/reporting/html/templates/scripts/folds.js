// The sections that are folded under the short answer. A link to one opens it, and so does printing.

function openFoldOf(fragment) {
  const fold = byId(fragment.slice(1))?.closest(".fold");
  if (fold) fold.open = true;
}

for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", () => openFoldOf(link.hash));
}
addEventListener("hashchange", () => openFoldOf(location.hash));
openFoldOf(location.hash);

let openedForPrinting = [];

addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll(".fold:not([open], .on-request)")];
  for (const fold of closed) fold.open = true;
  openedForPrinting.push(...closed);
});
addEventListener("afterprint", () => {
  for (const fold of openedForPrinting) fold.open = false;
  openedForPrinting = [];
});
