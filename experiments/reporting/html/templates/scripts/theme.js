// The button that switches between the light and dark themes. The default is the system's theme.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const currentTheme = () => document.documentElement.dataset.theme;

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light" : "Dark";
  dispatchEvent(new Event("themechange"));
}

/** Sandboxed frames forbid storage, so there the chosen theme is not saved. */
function themeStorage() {
  try {
    return sessionStorage;
  } catch {
    return {};
  }
}

const applyPreferredTheme = () => setTheme(themeStorage().theme ?? (systemIsDark.matches ? "dark" : "light"));

applyPreferredTheme();
systemIsDark.addEventListener("change", applyPreferredTheme);
byId("theme").hidden = false;
byId("theme").addEventListener("click", () => {
  setTheme(currentTheme() === "dark" ? "light" : "dark");
  themeStorage().theme = currentTheme();
});
