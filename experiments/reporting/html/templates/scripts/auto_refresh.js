// Keeps a live page up to date, by fetching it again every second.

const REFRESH_DELAY_MS = 1000;
const offlineNotice = element(
  "p",
  { id: "offline", role: "status", hidden: "" },
  "The server has gone, so this page is out of date.",
);
document.body.append(offlineNotice);

const livePart = (page) => page.querySelector("[data-live]");
let latestRequest = 0;

async function fetchAndPatch() {
  const request = ++latestRequest;
  const response = await fetch(location.href, { redirect: "manual" });
  if (!response.ok) return location.reload(); // the server redirects once a sweep has ended or been resumed
  const fresh = livePart(new DOMParser().parseFromString(await response.text(), "text/html"));
  if (!fresh) return location.reload(); // the folder has its report now
  if (request !== latestRequest) return; // a newer answer is on its way, perhaps to another search
  patch(livePart(document), fresh);
  dispatchEvent(new Event("refreshed"));
}

async function refresh() {
  try {
    await fetchAndPatch();
    offlineNotice.hidden = true;
  } catch {
    offlineNotice.hidden = false;
  }
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, REFRESH_DELAY_MS);
}

setTimeout(poll, REFRESH_DELAY_MS);
