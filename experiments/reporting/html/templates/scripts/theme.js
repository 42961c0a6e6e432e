// Light or dark: as the system has it, until the reader chooses.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const currentTheme = () => document.documentElement.dataset.theme;

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light" : "Dark";
  dispatchEvent(new Event("themechange"));
}

// Storage is forbidden in sandboxed frames, where the choice lasts only as long as the page.
function themeStorage() {
  try {
    return sessionStorage;
  } catch {
    return {};
  }
}

const followPreference = () => setTheme(themeStorage().theme ?? (systemIsDark.matches ? "dark" : "light"));

followPreference();
systemIsDark.addEventListener("change", followPreference);
byId("theme").hidden = false;
byId("theme").addEventListener("click", () => {
  setTheme(currentTheme() === "dark" ? "light" : "dark");
  themeStorage().theme = currentTheme();
});
