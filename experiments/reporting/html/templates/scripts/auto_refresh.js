// Keeps the page up to date. The server draws it, and only the parts that have changed are put in.

const PAUSE = 1000; // milliseconds
const offline = element(
  "p",
  { id: "offline", role: "status", hidden: "" },
  "The server has gone, so this page is out of date.",
);
document.body.append(offline);

const partsOf = (page) => [...page.querySelector("main").children];
let lastSeen = [];

/** Logs that were open stay open, and the keyboard's focus stays on its link or log. */
function replacePart(old, fresh) {
  const identity = (part) => part.closest("details")?.dataset.name ?? part.getAttribute("href");
  const opened = [...old.querySelectorAll("details[open]")].map(identity);
  const focused = old.contains(document.activeElement) && identity(document.activeElement);
  old.replaceWith(fresh);
  for (const log of fresh.querySelectorAll("details")) log.open = opened.includes(identity(log));
  [...fresh.querySelectorAll("a, summary")].find((part) => identity(part) === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.pathname, { redirect: "manual" });
  if (!response.ok) return location.reload(); // the sweep has ended, and the server knows where to go
  const fresh = partsOf(new DOMParser().parseFromString(await response.text(), "text/html"));
  const [shown, seen] = [partsOf(document), fresh.map((part) => part.outerHTML)];
  if (fresh.length !== shown.length) return location.reload();
  fresh.forEach((part, at) => seen[at] !== lastSeen[at] && replacePart(shown[at], part));
  lastSeen = seen;
  addCopyButtons();
}

async function keepRefreshing() {
  try {
    if (!document.hidden) await refresh();
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
  setTimeout(keepRefreshing, PAUSE);
}

setTimeout(keepRefreshing, PAUSE);
