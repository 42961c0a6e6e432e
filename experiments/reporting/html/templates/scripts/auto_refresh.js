// Keeps a live page up to date, by fetching it again every second and replacing the sections that changed.

const REFRESH_DELAY_MS = 1000;
const offlineNotice = element(
  "p",
  { id: "offline", role: "status", hidden: "" },
  "The server has gone, so this page is out of date.",
);
document.body.append(offlineNotice);

const sectionsOf = (page) => [...page.querySelector("main").children];

/** Each section's HTML as the server last sent it. The page's own HTML differs, for example by its Copy buttons. */
let previousHtml = [];

/** Identifies a failed trial's log, or a link, across refreshes. */
const identify = (node) => node.closest("details")?.dataset.name ?? node.getAttribute("href");

/** Logs that were open stay open, and the keyboard focus stays on the same link or log. */
function replaceSection(old, fresh) {
  const openLogs = [...old.querySelectorAll("details[open]")].map(identify);
  const focused = old.contains(document.activeElement) && identify(document.activeElement);
  old.replaceWith(fresh);
  for (const log of fresh.querySelectorAll("details")) log.open = openLogs.includes(identify(log));
  const toFocus = [...fresh.querySelectorAll("a, summary")].find((node) => identify(node) === focused);
  toFocus?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.pathname, { redirect: "manual" });
  if (!response.ok) return location.reload(); // once a sweep has ended, the server redirects to its report
  const fresh = sectionsOf(new DOMParser().parseFromString(await response.text(), "text/html"));
  const current = sectionsOf(document);
  if (fresh.length !== current.length) return location.reload();

  const freshHtml = fresh.map((section) => section.outerHTML);
  fresh.forEach((section, index) => {
    if (freshHtml[index] !== previousHtml[index]) replaceSection(current[index], section);
  });
  previousHtml = freshHtml;
  addCopyButtons();
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
    offlineNotice.hidden = true;
  } catch {
    offlineNotice.hidden = false;
  }
  setTimeout(poll, REFRESH_DELAY_MS);
}

setTimeout(poll, REFRESH_DELAY_MS);
